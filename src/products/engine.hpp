// A back end with the workspace that products need around its kernels.
#pragma once

#include <optional>
#include <tuple>

#include "products/region.hpp"

namespace corbel::products {

/// Checks the options, and fills in the number of threads.
ProductOptions settled(ProductOptions options);

/// A product of vectors as the caller gave it, with its scalar type erased.
struct GivenVectors {
  template <class T>
  explicit GivenVectors(const VectorProduct<T>& product)
      : type(scalar_type_of<T>),
        x(region_of(product.x)),
        y(region_of(product.y)),
        operation(product.operation),
        alpha(product.alpha),
        beta(product.beta) {}

  /// Throws InputError unless the product suits an A of this shape.
  void check(Offset rows, Offset columns) const;

  ScalarType type;
  Region x;
  Region y;
  Operation operation;
  std::complex<double> alpha;
  std::complex<double> beta;
};

class Engine {
 public:
  /// The options are settled, and `device` is not `automatic`.
  Engine(Device device, const ProductOptions& options);
  explicit Engine(std::unique_ptr<Backend> backend);

  [[nodiscard]] Backend& backend() { return *backend_; }
  [[nodiscard]] Staging& staging() { return staging_; }

  /// As choose_configuration, which takes as long as a launch. So the last choice is kept.
  [[nodiscard]] MatmulConfiguration choose(const Gemm& gemm, int largest_cluster);
  /// Computes a product, and returns the size of cluster that ran. Unless `verified_rows` is null,
  /// D is written only once left · rightᵀ has passed `verify`.
  int multiply(const Gemm& gemm, MatmulConfiguration configuration,
               const char* verified_rows = nullptr);
  /// By the heuristic's choice.
  void multiply(const Gemm& gemm);
  /// As verify_checksums.
  void verify(const Gemm& gemm, const char* rows);

  /// Stages X and Y.
  [[nodiscard]] VectorTask stage(const GivenVectors& given);
  /// Y = alpha A X + beta Y. Many real columns make it a matrix product.
  void multiply(StridedView<const void> a, VectorTask task);

 private:
  /// False if the cluster cannot launch.
  bool try_to_multiply(const Gemm& gemm, const MatmulConfiguration& configuration,
                       const char* verified_rows);

  std::unique_ptr<Backend> backend_;
  Staging staging_{*backend_};
  Workspace parts_{*backend_};
  Workspace checksums_{*backend_};
  std::optional<std::tuple<Offset, Offset, Offset, Offset, Element, Element, Arithmetic, int, int>>
      last_question_;
  MatmulConfiguration last_choice_;
};

/// Makes D's rows the ones without gaps, by transposing the whole product if they are not.
Gemm with_row_major_result(Gemm gemm);

/// op(A), but for the conjugation.
StridedView<const void> operated(const Region& a, Operation operation);

}  // namespace corbel::products
