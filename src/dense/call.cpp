#include "dense/call.hpp"

#include <bit>
#include <cmath>

#include <fmt/core.h>

#include "dense/algorithms.hpp"

namespace corbel::cyclic {
namespace {

constexpr Offset most_indices = std::numeric_limits<Index>::max() - 1;
/// Workspace up to this size is kept for the next call. Beside the work that needs more, getting
/// it anew costs little.
constexpr Offset kept_bytes = Offset{64} << 20;

Index block_size(std::int64_t block) { return static_cast<Index>(std::min(block, most_indices)); }

Axis with_source(Axis axis, int source) {
  axis.source = source;
  return axis;
}

class Entered {
 public:
  explicit Entered(Mesh& mesh) : mesh_(mesh) { mesh.backend().enter(mesh.stream); }
  Entered(const Entered&) = delete;
  Entered& operator=(const Entered&) = delete;
  ~Entered() {
    if (mesh_.pool().held_bytes() > kept_bytes) mesh_.pool().release_idle();
    mesh_.backend().leave();
  }

 private:
  Mesh& mesh_;
};

}  // namespace

void Call::run(dense::Grid& grid, std::string_view name, const std::function<void(Call&)>& body) {
  Mesh& mesh = Mesh::of(grid);
  comm::together(mesh.communicator(), [&] {
    const Entered entered(mesh);
    Call call(mesh, name);
    body(call);
    for (const auto& [device, host] : call.results_) mesh.queue().download(device, host);
    mesh.queue().finish();
  });
}

void Call::check_layout(const char* name, const dense::ConstView& view, const Mesh& grid) const {
  const auto check = [&](const char* line, Offset size, Offset block, int source, int places,
                         Offset first, Offset count) {
    if (size < 0 || size > most_indices) {
      refuse(
          fmt::format("{} has {} {}s; it must have from 0 to {}", name, size, line, most_indices));
    }
    if (block < 1)
      refuse(fmt::format("the {} block of {} is {}; it must be at least 1", line, name, block));
    if (source < 0 || source >= places) {
      refuse(fmt::format("the {0} source of {1} is {2}, but the grid's {0}s are 0 to {3}", line,
                         name, source, places - 1));
    }
    if (first < 0 || count < 0 || first > size || count > size - first) {
      refuse(fmt::format("{0} {1}s from {1} {2} do not lie within the {3} of {4}", count, line,
                         first, size, name));
    }
  };
  const dense::Layout& layout = view.layout;
  check("row", layout.rows, layout.row_block, layout.row_source, grid.row_axis(0, 1).ranks,
        view.first_row, view.rows);
  check("column", layout.columns, layout.column_block, layout.column_source,
        grid.column_axis(0, 1).ranks, view.first_column, view.columns);
}

Matrix Call::matrix(const char* name, dense::ConstView view, Access access, const Mesh* grid) {
  if (grid == nullptr) grid = &mesh_;
  if (type_ == Type::index) {
    choice("the scalar type", view.local.type, dense::ScalarType::complex_double);
    type_ = static_cast<Type>(view.local.type);
  }
  require_type(name, view.local.type);
  check_layout(name, view, *grid);
  const dense::Layout& layout = view.layout;
  const Axis rows =
      with_source(grid->row_axis(static_cast<Index>(layout.rows), block_size(layout.row_block)),
                  layout.row_source);
  const Axis columns = with_source(
      grid->column_axis(static_cast<Index>(layout.columns), block_size(layout.column_block)),
      layout.column_source);
  Block local{const_cast<void*>(view.local.data), type_, rows.local_size(), columns.local_size()};
  if (layout.stride != 0 && !local.empty()) {
    if (layout.stride < local.rows || layout.stride > most_indices) {
      refuse(fmt::format("the stride of {} is {}; it must be from this rank's {} rows to {}", name,
                         layout.stride, local.rows, most_indices));
    }
    local.stride = layout.stride;
  }

  Matrix part = Matrix{local, rows, columns}.part(
      static_cast<Index>(view.first_row), static_cast<Index>(view.first_column),
      static_cast<Index>(view.rows), static_cast<Index>(view.columns));
  const std::pair<const char*, std::int64_t> shape[] = {{"rows", view.rows},
                                                        {"columns", view.columns},
                                                        {"first row", view.first_row},
                                                        {"first column", view.first_column},
                                                        {"row block", layout.row_block},
                                                        {"column block", layout.column_block},
                                                        {"row source", layout.row_source},
                                                        {"column source", layout.column_source},
                                                        {"grid rows", rows.ranks},
                                                        {"grid order", rows.step}};
  for (const auto& [what, value] : shape)
    numbers_.emplace_back(fmt::format("the {} of {}", what, name), value);
  part.local = operand(name, part.local, access);
  return part;
}

Block Call::operand(const char* name, Block block, Access access) {
  if (block.empty()) return block;
  if (block.data == nullptr)
    refuse(fmt::format("{} is null on a rank that holds part of it", name));
  // Kernels move a complex number in one access, which the host's alignment does not allow.
  const bool on_cpu = mesh_.backend().device() == Device::cpu;
  const bool aligned =
      on_cpu || std::bit_cast<std::uintptr_t>(block.data) % size_of(block.type) == 0;
  if (aligned && mesh_.backend().can_address(block.data)) return block;
  const Block copy = workspace_.block(block.type, block.rows, block.columns);
  if (access != Access::write) mesh_.queue().upload(block, copy);
  if (access != Access::read) results_.push_back({copy, block});
  return copy;
}

void Call::same(const char* name, std::int64_t value) { numbers_.emplace_back(name, value); }

void Call::choice_among(const char* name, int value, int last) {
  if (value < 0 || value > last)
    refuse(fmt::format("{} is {}, which names no choice", name, value));
  same(name, value);
}

void Call::triangle(Triangle triangle) {
  if (triangle != Triangle::lower && triangle != Triangle::upper)
    refuse("the triangle must be lower or upper");
  same("the triangle", static_cast<int>(triangle));
}

void Call::factor(const char* name, Number value) {
  if (!is_complex_type(type_) && value.imag() != 0) {
    refuse(fmt::format("{} has an imaginary part, but the matrices are real", name));
  }
  for (const double part : {value.real(), value.imag()}) {
    numbers_.emplace_back(fmt::format("the bits of {}", name),
                          std::bit_cast<std::int64_t>(part + 0.0));
  }
}

void Call::refuse(const std::string& reason) const {
  throw InputError(fmt::format("{}: {}", name_, reason));
}

void Call::require_square(const char* name, const Matrix& a) const {
  if (a.rows.size == a.columns.size) return;
  refuse(fmt::format("{} is {} x {}; it must be square", name, a.rows.size, a.columns.size));
}

void Call::require_equal(const char* name, Offset value, const char* other_name,
                         Offset other) const {
  if (value != other)
    refuse(fmt::format("{} ({}) must equal {} ({})", name, value, other_name, other));
}

void Call::require_type(const char* name, dense::ScalarType type) const {
  if (static_cast<Type>(type) == type_) return;
  refuse(fmt::format("{} has another scalar type than the first matrix; all must have one", name));
}

void Call::begin() {
  const comm::Group& group = mesh_.all().group();
  // Apart, because another routine has another count of numbers.
  const auto routine = static_cast<std::int64_t>(std::hash<std::string_view>()(name_) >> 1);
  group.require_same(name_, {{"the hash of the routine's name", routine}});
  std::vector<comm::Named> numbers;
  for (const auto& [name, value] : numbers_) numbers.push_back({name, value});
  group.require_same(name_, numbers);
}

double Call::require_finite(const char* name, const Matrix& a, Diagonals where) {
  const double largest = largest_entry(mesh_, a, where);
  if (std::isinf(largest)) refuse(fmt::format("{} holds NaN or infinity", name));
  return largest;
}

}  // namespace corbel::cyclic
