#include "dense/harness.hpp"

#include <cstdlib>

#include "comm/gpu.hpp"
#include "dense/late_backend.hpp"

namespace corbel::test {
namespace {

using cyclic::Type;

/// What surrounds a dealt matrix.
constexpr double moat = -777;

bool on_gpu() { return target == Target::emulator || target == Target::gpu; }

int setting(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::atoi(text) : otherwise;
}

void with_grid(int rows, int columns, const std::function<void(dense::Grid&)>& body) {
  const Device device = on_gpu() ? Device::gpu : Device::cpu;
  const auto order = columns == 3 ? dense::GridOrder::column_major : dense::GridOrder::row_major;
  const auto run = [&](const Communicator& communicator) {
    dense::Grid grid =
        target == Target::late
            ? cyclic::Mesh::into_grid(std::make_unique<cyclic::Mesh>(
                  communicator, rows, columns, order, make_late_backend(communicator.rank())))
            : dense::Grid(communicator, rows, columns, {order, device});
    body(grid);
  };
  if (!launched) return run_on_threads(rows * columns, run, {device});
  if (launched->size() == rows * columns) run(*launched);
}

std::vector<Index> indices_held(Offset size, Offset block, int source, int place, int places) {
  std::vector<Index> held;
  for (Index i = 0; i < size; ++i) {
    if ((i / block + source) % places == place) held.push_back(i);
  }
  return held;
}

}  // namespace

void sweep(const std::function<void(Case&)>& body) {
  const int cases = (target == Target::emulator ? 1
                     : launched                 ? 4
                                                : 10) *
                    setting("CORBEL_DENSE_ROUNDS", 1);
  const Index largest = setting("CORBEL_DENSE_SIZE", target == Target::emulator ? 12 : 28);
  const std::pair<int, int> shapes[] = {{1, 1}, {1, 2}, {2, 1}, {2, 2}, {2, 3}};
  int first_seed = 0;
  for (const std::pair<int, int>& shape : shapes) {
    with_grid(shape.first, shape.second, [&](dense::Grid& grid) {
      for (int i = 0; i < cases; ++i) {
        const int seed = first_seed + i;
        SCOPED_TRACE(testing::Message()
                     << "grid " << grid.rows() << "x" << grid.columns() << ", seed " << seed);
        Case c{grid, static_cast<Type>(seed % 4), Random(seed), cases > 4 && i < 2 ? i : largest};
        body(c);
      }
    });
    first_seed += cases;
  }
}

void on_grid(int rows, int columns, Type type, const std::function<void(Case&)>& body) {
  with_grid(rows, columns, [&](dense::Grid& grid) {
    Case c{grid, type, Random(1), 20};
    body(c);
  });
}

double Case::epsilon() const { return real_type(type) == Type::real_single ? 0x1p-24 : 0x1p-53; }

Index Case::size() {
  if (largest <= 1) return random.below(4) == 0 ? 1 : largest;
  return random.below(8) == 0 ? random.below(4) : largest - random.below(largest * 3 / 4);
}

Number Case::number() {
  const auto x = random.scalar<std::complex<float>>();
  return {x.real(), is_complex() ? x.imag() : 0};
}

Plain Case::matrix(Index rows, Index columns) {
  Plain a{rows, columns};
  for (Number& x : a.values) x = number();
  return a;
}

Plain Case::positive_definite(Index n) {
  const Plain lower = matrix(n, n).only(cyclic::Diagonals::strictly_lower());
  return lower + lower.op(cyclic::adjoint) + (n + 2.0) * Plain::identity(n, n);
}

testing::AssertionResult Case::is_small(const Plain& difference, double scale, Index order) const {
  constexpr double threshold = 30;
  const double error = difference.norm();
  const double unit = std::max(order, 1) * scale * epsilon();
  if (error <= threshold * unit) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the scaled error is " << error / unit << ", in "
                                     << difference.rows << " x " << difference.columns;
}

Memory::Memory(Case& c, std::size_t bytes) : host_(bytes / sizeof(Number) + 1) {
  if (c.random.below(4) != 0 && on_gpu())
    device_ = comm::gpu::allocate(host_.size() * sizeof(Number));
}

void* Memory::data() {
  if (!device_) return host_.data();
  if (!std::exchange(lent_, true)) {
    comm::gpu::copy_and_finish(device_.get(), host_.data(), host_.size() * sizeof(Number), nullptr);
  }
  return device_.get();
}

void Memory::fetch() {
  if (!std::exchange(lent_, false)) return;
  comm::gpu::copy_and_finish(host_.data(), device_.get(), host_.size() * sizeof(Number), nullptr);
}

Dealt::Placement Dealt::place(Case& c, const Plain& a) {
  const bool plain = c.random.below(3) == 0;
  const auto block = [&] { return c.one_of<Index>({1, 2, 3, 4, 4, 5, 7, 16, 1000}); };
  const auto margin = [&] { return plain ? 0 : c.random.below(6); };
  const Index row = margin();
  const Index column = margin();
  dense::Layout layout{row + a.rows + margin(), column + a.columns + margin(), plain ? 4 : block()};
  if (!plain) {
    layout.column_block = block();
    layout.row_source = c.random.below(c.grid.rows());
    layout.column_source = c.random.below(c.grid.columns());
  }
  return {layout, row, column};
}

Dealt::Dealt(Case& c, const Plain& a) : Dealt(place(c, a), c, a) {}

Dealt::Dealt(Case& c, const Plain& a, dense::Layout layout, Index row, Index column)
    : Dealt({layout, row, column}, c, a) {}

Dealt::Dealt(Placement at, Case& c, const Plain& a)
    : local_rows(indices_held(at.layout.rows, at.layout.row_block, at.layout.row_source,
                              c.grid.row(), c.grid.rows())),
      local_columns(indices_held(at.layout.columns, at.layout.column_block, at.layout.column_source,
                                 c.grid.column(), c.grid.columns())),
      case_(c),
      view_{{nullptr, static_cast<dense::ScalarType>(c.type)},
            at.layout,
            at.row,
            at.column,
            a.rows,
            a.columns},
      memory_(c, (local_rows.size() + 1) * local_columns.size() * size_of(c.type)) {
  view_.layout.stride = std::ssize(local_rows) + 1;
  Offset next = 0;
  for (const Index column : local_columns) {
    for (const Index row : local_rows) {
      const Index i = row - at.row;
      const Index j = column - at.column;
      const bool inside = i >= 0 && i < a.rows && j >= 0 && j < a.columns;
      store(c.type, memory_.host<void>(), next++, inside ? a(i, j) : moat);
    }
    store(c.type, memory_.host<void>(), next++, moat);
  }
}

dense::View Dealt::view() {
  view_.local.data = local_rows.empty() || local_columns.empty() ? nullptr : memory_.data();
  return view_;
}

Plain Dealt::collect() {
  Plain a{static_cast<Index>(view_.rows), static_cast<Index>(view_.columns)};
  Offset next = 0;
  int changed = 0;
  for (const Index column : local_columns) {
    for (const Index row : local_rows) {
      const auto i = static_cast<Index>(row - view_.first_row);
      const auto j = static_cast<Index>(column - view_.first_column);
      const Number x = load(case_.type, memory_.host<void>(), next++);
      if (i >= 0 && i < a.rows && j >= 0 && j < a.columns) {
        a(i, j) = x;
      } else if (x != moat) {
        ++changed;
      }
    }
    if (load(case_.type, memory_.host<void>(), next++) != moat) ++changed;
  }
  EXPECT_EQ(changed, 0) << "entries outside the matrix";
  comm::together(case_.mesh().communicator(),
                 [&] { case_.mesh().all().group().sum(a.values.data(), a.values.size()); });
  return a;
}

Number load(Type type, const void* data, Offset i) {
  return visit(type, [&]<class T>(T) { return Number(static_cast<const T*>(data)[i]); });
}

void store(Type type, void* data, Offset i, Number value) {
  visit(type, [&]<class T>(T) { static_cast<T*>(data)[i] = cyclic::as_scalar<T>(value); });
}

testing::AssertionResult fails(Status status, const char* words,
                               const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    if (error.status() == status &&
        std::string_view(error.what()).find(words) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << to_string(error.status()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace corbel::test
