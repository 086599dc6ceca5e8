// GEMV, SpMV and SpMM against sums in long double, with the output poisoned first.
#include <cmath>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "products/places.hpp"
#include "support/random.hpp"

namespace corbel::test {
namespace {

using Number = std::complex<double>;

/// Entries in the order of their rows. They are exact in single precision.
struct Entries {
  Offset rows = 0;
  Offset columns = 0;
  std::vector<Offset> offsets{0};
  std::vector<Index> indices{};
  std::vector<Number> values{};
};

struct Call {
  Operation operation = Operation::none;
  Offset columns = 1;
  /// The gap is in the rows of column-major X and Y, or the columns of row-major ones.
  bool row_major = false;
  int gap = 0;
  double beta = 0;
  double alpha = -2;
};

Entries random_entries(const std::vector<Index>& lengths, Index columns, bool dense) {
  Random random(lengths.size() + columns);
  Entries a{std::ssize(lengths), columns};
  for (const Index length : lengths) {
    for (Index k = 0; k < length; ++k) {
      a.indices.push_back(dense ? k : k == 0 ? columns / 2 : random.below(columns));
      a.values.emplace_back(random.scalar<std::complex<float>>());
    }
    a.offsets.push_back(std::ssize(a.indices));
  }
  return a;
}

/// Numbers in any of the four types, so that only the calls are templates.
struct Kind {
  Element real;
  int parts;

  [[nodiscard]] Number keep(Number z) const { return parts == 2 ? z : z.real(); }
  [[nodiscard]] std::size_t bytes() const { return parts * (real == Element::f64 ? 8U : 4U); }

  [[nodiscard]] std::vector<char> pack(const std::vector<Number>& numbers) const {
    std::vector<char> packed(numbers.size() * bytes());
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      convert_elements(&numbers[k], Element::f64, &packed[k * bytes()], real, parts);
    }
    return packed;
  }
  [[nodiscard]] Number unpack(const std::vector<char>& packed, Offset k) const {
    Number z;
    convert_elements(&packed[k * bytes()], real, &z, Element::f64, parts);
    return z;
  }

  template <class Body>
  void visit(Body body) const {
    if (parts == 1) return real == Element::f64 ? body(0.0) : body(0.0F);
    return real == Element::f64 ? body(Number{}) : body(std::complex<float>{});
  }
};
constexpr Kind kinds[] = {
    {Element::f32, 1}, {Element::f64, 1}, {Element::f32, 2}, {Element::f64, 2}};

template <class T>
StridedView<T> as(const StridedView<void>& view) {
  return {static_cast<T*>(view.data), view.rows, view.columns, view.row_stride, view.column_stride};
}

struct Operands {
  StridedView<void> x;
  StridedView<void> y;
  Call call;

  template <class T>
  [[nodiscard]] VectorProduct<T> typed() const {
    return {as<T>(x), as<T>(y), call.operation, T(call.alpha), T(call.beta)};
  }
};

void check(const Place& place, Kind kind, const Entries& a, const Call& call,
           const std::function<void(const Operands&)>& multiply) {
  const std::string name =
      fmt::format("{} x {}, {} bytes in {} parts, operation {}, {} columns, gap {}, beta {}",
                  a.rows, a.columns, kind.bytes(), kind.parts, static_cast<int>(call.operation),
                  call.columns, call.gap, call.beta);
  SCOPED_TRACE(name);
  const bool plain = call.operation == Operation::none;
  const auto view = [&](Offset rows) -> StridedView<void> {
    if (call.row_major) return {nullptr, rows, call.columns, call.columns + call.gap, 1};
    return {nullptr, rows, call.columns, 1 + call.gap};
  };
  Operands operands{view(plain ? a.columns : a.rows), view(plain ? a.rows : a.columns), call};
  Random random(7);
  const auto fill = [&](const StridedView<void>& v, bool read) {
    std::vector<Number> numbers(v.rows * v.row_stride * (call.row_major ? 1 : v.columns), NAN);
    for (Offset e = 0; read && e < v.rows * v.columns; ++e) {
      numbers[e % v.rows * v.row_stride + e / v.rows * v.column_stride] =
          kind.keep(random.scalar<std::complex<float>>());
    }
    return numbers;
  };
  const std::vector<Number> x = fill(operands.x, true);
  const std::vector<Number> y = fill(operands.y, call.beta != 0);
  const Placed placed_x(place, kind.pack(x));
  const Placed placed_y(place, kind.pack(y));
  operands.x.data = placed_x.data();
  operands.y.data = placed_y.data();
  multiply(operands);
  const std::vector<char> result = placed_y.read();
  expect_same_bits(place, name, result.data(), result.size());

  const double epsilon = kind.real == Element::f64 ? 0x1p-53 : 0x1p-24;
  for (Offset j = 0; j < call.columns; ++j) {
    std::vector<std::complex<long double>> sums(operands.y.rows);
    std::vector<double> sizes(operands.y.rows, 1);
    for (Offset i = 0; i < a.rows; ++i) {
      for (Offset k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
        const Number entry = kind.keep(a.values[k]);
        const Number term =
            (call.operation == Operation::conjugate_transpose ? std::conj(entry) : entry) *
            x[(plain ? a.indices[k] : i) * operands.x.row_stride + j * operands.x.column_stride];
        sums[plain ? i : a.indices[k]] += term;
        sizes[plain ? i : a.indices[k]] += std::abs(term.real()) + std::abs(term.imag());
      }
    }
    for (Offset i = 0; i < operands.y.rows; ++i) {
      const Offset at = i * operands.y.row_stride + j * operands.y.column_stride;
      const Number expected =
          call.alpha * Number(sums[i]) + (call.beta != 0 ? call.beta * y[at] : 0);
      ASSERT_LE(std::abs(kind.unpack(result, at) - expected), 16 * epsilon * sizes[i])
          << "row " << i << ", column " << j;
      if (call.gap > 0 && !call.row_major) {
        ASSERT_TRUE(std::isnan(kind.unpack(result, at + 1).real()));
      }
    }
  }
}

constexpr Call calls[] = {{},
                          {.operation = Operation::transpose, .gap = 1, .beta = 0.5},
                          {.operation = Operation::conjugate_transpose, .columns = 2},
                          {.columns = 9, .row_major = true, .gap = 2, .beta = -1},
                          {.beta = 3, .alpha = 0}};

TEST(Gemv, SquareTallAndWideInEveryLayoutAndAlignment) {
  const std::pair<Index, Index> shapes[] = {{1, 1},    {70, 132}, {1031, 3},
                                            {4, 4400}, {3, 0},    {1, 40}};
  int turn = 0;
  for (const auto& [rows, columns] : shapes) {
    const Entries a = random_entries(std::vector<Index>(rows, columns), columns, true);
    for (const Kind kind : kinds) {
      for (const Call& call : calls) {
        const int padding = ++turn % 3 == 0 ? 1 : 0;
        const bool row_major = turn % 2 == 0;
        StridedView<void> view{nullptr, rows, columns, row_major ? columns + padding : 1,
                               row_major ? 1 : rows + padding};
        std::vector<Number> stored(Offset{rows + padding} * (columns + padding), NAN);
        for (Index e = 0; e < rows * columns; ++e) {
          stored[e / columns * view.row_stride + e % columns * view.column_stride] = a.values[e];
        }
        for_each_place([&](const Place& place) {
          if (!place.leads && turn % 7 != 0) return;
          const Placed placed(place, kind.pack(stored));
          view.data = placed.data();
          check(place, kind, a, call, [&](const Operands& operands) {
            kind.visit([&]<class T>(T /*type*/) {
              if (turn % 11 == 0)
                return ResidentMatrix<T>(as<const T>(view), place.options)
                    .multiply(operands.typed<T>());
              Multiplier(place.options).gemv<T>(as<T>(view), operands.typed<T>());
            });
          });
        });
      }
    }
  }
}

void check_sparse(const Place& place, Kind kind, const Entries& a, std::span<const Call> wanted) {
  const Placed values(place, kind.pack(a.values));
  const Placed indices(place, a.indices);
  std::function<void(const Operands&)> multiply;
  kind.visit([&]<class T>(T /*type*/) {
    const CsrView<T> view{a.rows,
                          a.columns,
                          a.offsets,
                          {indices.data<Index>(), std::ssize(a.indices)},
                          {values.data<T>(), a.values.size()}};
    multiply = [matrix = std::make_shared<ResidentMatrix<T>>(view, place.options)](
                   const Operands& operands) { matrix->multiply(operands.typed<T>()); };
  });
  for (const Call& call : wanted) check(place, kind, a, call, multiply);
}

TEST(Sparse, SkewedRowsAndADenseColumn) {
  std::vector<Index> lengths{0, 1, 16, 17, 32, 33, 511, 512, 513, 1025, 0};
  lengths.resize(560, 3);
  const Entries a = random_entries(lengths, 300, false);
  for_each_place([&](const Place& place) {
    for (const Kind kind : kinds) {
      if (place.leads || kind.bytes() == 16) check_sparse(place, kind, a, calls);
    }
  });
}

TEST(Sparse, LongRowsManyColumnsAndEmptyMatrices) {
  const Entries long_rows = random_entries({5, 70000, 40000, 2}, 50, false);
  const Entries full = random_entries(std::vector<Index>(20, 600), 90, false);
  const Call wide[] = {{.columns = 33},
                       {.operation = Operation::transpose, .columns = 6, .row_major = true}};
  for_each_place([&](const Place& place) {
    check_sparse(place, kinds[1], long_rows, {calls, 1});
    if (!place.leads) return;
    check_sparse(place, kinds[0], full, wide);
    check_sparse(place, kinds[1], random_entries({0, 0, 0}, 0, false), calls);
    check_sparse(place, kinds[1], random_entries({}, 4, false), calls);
  });
}

TEST(Sparse, NewValuesReachTheTransposeAndAnInfinityStaysOne) {
  for_each_place([&](const Place& place) {
    const std::vector<int> offsets{1, 3, 4};
    const std::vector<std::int64_t> indices{3, 1, 2};
    const std::vector<double> values{1, 2, 3};
    ResidentMatrix<double> a(CsrView<double>{2, 3, offsets, indices, values, 1}, place.options);
    EXPECT_EQ(a.device(), place.options.device);
    EXPECT_EQ(a.multiply(std::vector{1.0, 1.0, HUGE_VAL}), (std::vector{HUGE_VAL, 3.0}));
    EXPECT_EQ(a.multiply(std::vector{1.0, 10.0}, Operation::transpose),
              (std::vector{2.0, 30.0, 1.0}));
    a.set_values(std::vector{4.0, 5.0, 6.0});
    EXPECT_EQ(a.multiply(std::vector{1.0, 10.0}, Operation::transpose),
              (std::vector{5.0, 60.0, 4.0}));
  });
}

}  // namespace
}  // namespace corbel::test
