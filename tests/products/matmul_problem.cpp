#include "products/matmul_problem.hpp"

#include <cmath>
#include <cstring>
#include <numbers>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "support/random.hpp"

namespace corbel::test {
namespace {

struct Format {
  int bytes;
  int exponent_bits;
  int mantissa_bits;
};

Format format_of(Element type) {
  constexpr Format formats[] = {{8, 11, 52}, {4, 8, 23}, {2, 5, 10},
                                {2, 8, 7},   {1, 4, 3},  {1, 5, 2}};
  return formats[static_cast<int>(type)];
}

/// Half the distance between neighbouring numbers near x.
double rounding_near(Element type, double x) {
  const Format format = format_of(type);
  const double smallest_normal = std::ldexp(1, 2 - (1 << (format.exponent_bits - 1)));
  return std::ldexp(std::max(std::abs(x), smallest_normal), -format.mantissa_bits - 1);
}

MatmulProblem::Array make_array(Element type, Offset rows, Offset columns, bool row_major,
                                Offset batch, int padding, Random* random) {
  const Offset inner = row_major ? columns : rows;
  const Offset stride = padding == 0 ? (inner + 15) / 16 * 16 : inner + padding;
  const Offset size = stride * (row_major ? rows : columns) + padding;
  MatmulProblem::Array array{{nullptr, type, rows, columns, row_major ? stride : 1,
                              row_major ? 1 : stride, batch > 1 ? size : 0},
                             padding,
                             {}};
  array.bytes.assign((padding + batch * size) * format_of(type).bytes, '\xff');
  for (Offset e = 0; random != nullptr && e < batch * rows * columns; ++e) {
    const double value = random->uniform();
    const std::size_t byte = array.byte_of(e / rows / columns, e / columns % rows, e % columns);
    convert_elements(&value, Element::f64, &array.bytes[byte], type, 1);
  }
  return array;
}

/// The entries of one matrix, row by row or column by column.
std::vector<double> values_of(const MatmulProblem::Array& array, Offset l, bool by_rows) {
  const Offset inner = by_rows ? array.layout.columns : array.layout.rows;
  std::vector<double> values(array.layout.rows * array.layout.columns);
  for (Offset e = 0; e < std::ssize(values); ++e) {
    values[e] = array.value(array.bytes, by_rows ? array.byte_of(l, e / inner, e % inner)
                                                 : array.byte_of(l, e % inner, e / inner));
  }
  return values;
}

long double activate(Activation activation, long double x) {
  if (activation == Activation::relu) return std::max(x, 0.0L);
  if (activation == Activation::identity) return x;
  return x / 2 *
         (1 +
          std::tanh(std::sqrt(2 / std::numbers::pi_v<long double>) * (x + 0.044715L * x * x * x)));
}

}  // namespace

double decode(Element type, unsigned bits) {
  const auto [bytes, exponent_bits, mantissa_bits] = format_of(type);
  const int top = (1 << exponent_bits) - 1;
  const int exponent = static_cast<int>(bits >> mantissa_bits) & top;
  const unsigned mantissa = bits & ((1U << mantissa_bits) - 1);
  const double sign = bits >> (8 * bytes - 1) != 0 ? -1 : 1;
  if (exponent == top && type != Element::e4m3) return mantissa == 0 ? sign * HUGE_VAL : NAN;
  if (exponent == top && mantissa == 7) return NAN;
  return sign * std::ldexp(mantissa + (exponent == 0 ? 0 : 1U << mantissa_bits),
                           std::max(exponent, 1) - top / 2 - mantissa_bits);
}

std::size_t MatmulProblem::Array::byte_of(Offset l, Offset i, Offset j) const {
  return (offset + l * layout.batch_stride + i * layout.row_stride + j * layout.column_stride) *
         format_of(layout.type).bytes;
}

double MatmulProblem::Array::value(const std::vector<char>& from, std::size_t byte) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &from[byte], format_of(layout.type).bytes);
  if (layout.type == Element::f64) return std::bit_cast<double>(bits);
  const auto word = static_cast<unsigned>(bits);
  return layout.type == Element::f32 ? std::bit_cast<float>(word) : decode(layout.type, word);
}

MatmulProblem::MatmulProblem(const MatmulRecipe& given) : recipe(given) {
  const MatmulRecipe& r = recipe;
  name =
      fmt::format("{} x {} x {}, {} {} to {}{}, layouts {}, batch {}, padding {}, bias {}, beta {}",
                  r.m, r.n, r.k, to_string(r.input), to_string(r.second_input), to_string(r.output),
                  r.tf32 ? " by TF32" : "", r.layouts, r.batch, r.padding, int{r.bias}, r.beta);
  Random random(r.m * 31 + r.n * 17 + r.k);
  const auto row_major = [&](int bit) { return (r.layouts >> bit & 1) != 0; };
  a = make_array(r.input, r.m, r.k, row_major(0), r.batch, r.padding, &random);
  b = make_array(r.second_input, r.k, r.n, row_major(1), r.shares_b ? 1 : r.batch, r.padding,
                 &random);
  c = make_array(r.output, r.m, r.n, row_major(r.in_place ? 2 : 3), r.batch, r.padding,
                 r.beta != 0 ? &random : nullptr);
  d = r.in_place ? c : make_array(r.output, r.m, r.n, row_major(2), r.batch, r.padding, nullptr);
  bias = make_array(r.output, r.bias == r.row_bias ? r.m : r.n, 1, false, 1, r.padding, &random);

  const double alpha = r.alpha * (r.scaled ? scales[0] * scales[1] : 1);
  const double scale = r.scaled ? scales[2] : 1;
  // Rounding errors add up like a random walk, except where tensor cores truncate.
  double error =
      rounding_near(r.input == Element::f64 ? r.input : Element::f32, 1) * (8 + 2 * std::sqrt(r.k));
  if (r.tf32 || format_of(r.input).bytes == 1)
    error += 0x1p-10 * std::min(1.0, 8 / std::sqrt(r.k + 1));
  expected_.resize(r.batch * r.m * r.n);
  allowed_.resize(expected_.size());
  for (Offset l = 0; l < r.batch; ++l) {
    const std::vector<double> rows = values_of(a, l, true);
    const std::vector<double> columns = values_of(b, l, false);
#pragma omp parallel for if (r.m * r.n * r.k > 1 << 24)
    for (Offset e = 0; e < r.m * r.n; ++e) {
      const Offset i = e / r.n;
      const Offset j = e % r.n;
      long double sum = 0;
      double size = 0;
      for (Offset k = 0; k < r.k; ++k) {
        sum += static_cast<long double>(rows[i * r.k + k]) * columns[j * r.k + k];
        size += std::abs(rows[i * r.k + k] * columns[j * r.k + k]);
      }
      sum *= alpha;
      if (r.beta != 0) sum += r.beta * c.value(c.bytes, c.byte_of(l, i, j));
      if (r.bias != r.no_bias)
        sum += bias.value(bias.bytes, bias.byte_of(0, r.bias == r.row_bias ? i : j, 0));
      const auto value = static_cast<double>(scale * activate(r.activation, sum));
      const double slack = scale * error * (std::abs(alpha) * size + std::abs(r.beta) + 1);
      expected_[l * r.m * r.n + e] = value;
      allowed_[l * r.m * r.n + e] = slack + rounding_near(r.output, std::abs(value) + slack);
    }
  }
}

void MatmulProblem::expect_result(const std::vector<char>& bytes) const {
  std::vector<char> outside = bytes;
  const Offset n = recipe.n;
  for (Offset e = 0; e < std::ssize(expected_); ++e) {
    const std::size_t byte = d.byte_of(e / n / recipe.m, e / n % recipe.m, e % n);
    const double value = d.value(bytes, byte);
    if (!(std::abs(value - expected_[e]) <= allowed_[e])) {
      FAIL() << name << ": row " << e / n << ", column " << e % n << " is " << value << ", not "
             << expected_[e] << " ± " << allowed_[e];
    }
    std::memcpy(&outside[byte], &d.bytes[byte], format_of(recipe.output).bytes);
  }
  EXPECT_TRUE(outside == d.bytes) << name << ": something outside D was written";
}

PlacedMatmul::PlacedMatmul(const Place& place, const MatmulProblem& problem)
    : a(place, problem.a.bytes),
      b(place, problem.b.bytes),
      c(place, problem.c.bytes),
      d(place, problem.d.bytes),
      bias(place, problem.bias.bytes),
      scales(place, problem.scales) {
  const auto operand = [](const MatmulProblem::Array& array, const Placed& placed) {
    MatmulOutput result = array.layout;
    result.data = placed.data() + array.byte_of(0, 0, 0);
    return result;
  };
  const MatmulRecipe& r = problem.recipe;
  product = {.a = operand(problem.a, a),
             .b = operand(problem.b, b),
             .c = operand(problem.c, r.in_place ? d : c),
             .d = operand(problem.d, d),
             .alpha = r.alpha,
             .beta = r.beta,
             .activation = r.activation,
             .batch = r.batch,
             .tf32 = r.tf32};
  if (r.bias != r.no_bias)
    product.bias = {operand(problem.bias, bias).data, r.output, r.bias == r.column_bias};
  if (r.scaled) {
    product.scale_a = scales.data<float>();
    product.scale_b = scales.data<float>() + 1;
    product.scale_d = scales.data<float>() + 2;
  }
}

}  // namespace corbel::test
