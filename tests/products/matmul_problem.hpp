// A random matrix product, with poison around and inside its output, and its answer in long double.
#pragma once

#include "products/places.hpp"

namespace corbel::test {

struct MatmulRecipe {
  std::int64_t m = 1;
  std::int64_t n = 1;
  std::int64_t k = 1;
  Element input = Element::f16;
  Element second_input = input;
  Element output = input == Element::f64 ? input : Element::f32;
  /// Bits 0 to 3 make A, B, D and C row-major.
  unsigned layouts = 0;
  std::int64_t batch = 1;
  bool shares_b = false;
  /// 0 aligns every array and stride to 16 bytes. Otherwise this many elements come before each
  /// array, and after each of its rows or columns.
  int padding = 0;
  double alpha = 1;
  double beta = 0;
  bool in_place = false;
  enum { no_bias, row_bias, column_bias } bias = no_bias;
  Activation activation = Activation::identity;
  bool scaled = false;
  bool tf32 = false;
};

/// The value of a narrow format's bits, by its definition.
double decode(Element type, unsigned bits);

class MatmulProblem {
 public:
  /// A batch of matrices among NaN.
  struct Array {
    MatmulOutput layout;  ///< without data
    std::int64_t offset = 0;
    std::vector<char> bytes;

    [[nodiscard]] std::size_t byte_of(std::int64_t l, std::int64_t i, std::int64_t j) const;
    [[nodiscard]] double value(const std::vector<char>& from, std::size_t byte) const;
  };

  explicit MatmulProblem(const MatmulRecipe& given);

  /// Fails unless these bytes of D hold the answer, and are unchanged around it.
  void expect_result(const std::vector<char>& bytes) const;

  MatmulRecipe recipe;
  std::string name;
  Array a;
  Array b;
  Array c;
  Array d;
  Array bias;
  std::vector<float> scales{0.5F, 3, 0.25F};

 private:
  std::vector<double> expected_;
  std::vector<double> allowed_;
};

struct PlacedMatmul {
  PlacedMatmul(const Place& place, const MatmulProblem& problem);

  Placed a;
  Placed b;
  Placed c;
  Placed d;
  Placed bias;
  Placed scales;
  Matmul product;
};

}  // namespace corbel::test
