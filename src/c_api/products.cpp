// The C API of the products and the dense solve.
#include <corbel/c/products.h>
#include <corbel/dense_solve.hpp>
#include <corbel/products.hpp>

#include <variant>

#include "c_api/handles.hpp"

using namespace corbel;
using namespace corbel::c_api;

// NOLINTBEGIN(readability-identifier-naming)
struct corbel_matmul : Matmul {};
struct corbel_multiplier : Multiplier {
  using Multiplier::Multiplier;
};
struct corbel_resident {
  std::variant<ResidentMatrix<float>, ResidentMatrix<double>, ResidentMatrix<std::complex<float>>,
               ResidentMatrix<std::complex<double>>>
      matrix;
};
// NOLINTEND(readability-identifier-naming)

namespace {

Element to_element(corbel_element type) {
  return enumerator(type, Element::e5m2, "the element type");
}

corbel_matmul_configuration to_c(const MatmulConfiguration& given) {
  return {static_cast<int>(given.kernel), given.tile_rows, given.tile_columns, given.splits,
          given.cluster};
}

template <class T>
StridedView<T> to_view(corbel_view view) {
  return {static_cast<T*>(const_cast<void*>(view.data)), view.rows, view.columns, view.row_stride,
          view.column_stride};
}

template <class T>
VectorProduct<T> to_product(corbel_operation operation, const void* alpha, corbel_view x,
                            const void* beta, corbel_view y) {
  return {to_view<const T>(x), to_view<T>(y), to_operation(operation),
          required(static_cast<const T*>(alpha), "alpha"),
          required(static_cast<const T*>(beta), "beta")};
}

}  // namespace

corbel_status corbel_convert_elements(const void* from, corbel_element from_type, void* to,
                                      corbel_element to_type, int64_t count) {
  return guard(__func__, [&] {
    convert_elements(from, to_element(from_type), to, to_element(to_type), count);
  });
}

corbel_status corbel_matmul_create(corbel_matmul** product) {
  return create(__func__, product, [] { return corbel_matmul{}; });
}

void corbel_matmul_destroy(corbel_matmul* product) { delete product; }

corbel_status corbel_matmul_set_operand(corbel_matmul* product, corbel_operand operand,
                                        corbel_element type, corbel_view view,
                                        int64_t batch_stride) {
  return guard(__func__, [&] {
    Matmul& p = required(product, "product");
    const MatmulOutput matrix{
        const_cast<void*>(view.data), to_element(type), view.rows, view.columns, view.row_stride,
        view.column_stride,           batch_stride};
    if (enumerator(operand, int{CORBEL_OPERAND_D}, "the operand") == CORBEL_OPERAND_D) {
      p.d = matrix;
    } else {
      (operand == CORBEL_OPERAND_A ? p.a : operand == CORBEL_OPERAND_B ? p.b : p.c) = matrix;
    }
  });
}

corbel_status corbel_matmul_set_batch(corbel_matmul* product, int64_t batch) {
  return guard(__func__, [&] { required(product, "product").batch = batch; });
}

corbel_status corbel_matmul_set_coefficients(corbel_matmul* product, double alpha, double beta) {
  return guard(__func__, [&] {
    required(product, "product").alpha = alpha;
    product->beta = beta;
  });
}

corbel_status corbel_matmul_set_bias(corbel_matmul* product, corbel_element type, const void* bias,
                                     int per_column) {
  return guard(__func__, [&] {
    required(product, "product").bias = {bias, to_element(type), per_column != 0};
  });
}

corbel_status corbel_matmul_set_scales(corbel_matmul* product, const float* scale_a,
                                       const float* scale_b, const float* scale_d) {
  return guard(__func__, [&] {
    required(product, "product").scale_a = scale_a;
    product->scale_b = scale_b;
    product->scale_d = scale_d;
  });
}

corbel_status corbel_matmul_set_activation(corbel_matmul* product, corbel_activation activation) {
  return guard(__func__, [&] {
    required(product, "product").activation =
        enumerator(activation, Activation::gelu, "the activation");
  });
}

corbel_status corbel_matmul_set_tf32(corbel_matmul* product, int allowed) {
  return guard(__func__, [&] { required(product, "product").tf32 = allowed != 0; });
}

corbel_status corbel_matmul_set_verify(corbel_matmul* product, int verify) {
  return guard(__func__, [&] { required(product, "product").verify = verify != 0; });
}

corbel_status corbel_matmul_pin(corbel_matmul* product,
                                const corbel_matmul_configuration* configuration) {
  return guard(__func__, [&] {
    auto& pinned = required(product, "product").configuration;
    if (configuration == nullptr) return pinned.reset();
    const auto [kernel, rows, columns, splits, cluster] = *configuration;
    pinned = {enumerator(kernel, MatmulKernel::hopper, "the kernel"), rows, columns, splits,
              cluster};
  });
}

corbel_status corbel_multiplier_create(corbel_device device, int threads, CUstream_st* stream,
                                       int largest_cluster, corbel_multiplier** multiplier) {
  return create(__func__, multiplier, [&] {
    return ProductOptions{to_device(device), threads, stream, largest_cluster};
  });
}

void corbel_multiplier_destroy(corbel_multiplier* multiplier) { delete multiplier; }

corbel_status corbel_multiplier_matmul(corbel_multiplier* multiplier, const corbel_matmul* product,
                                       corbel_matmul_configuration* ran) {
  return guard(__func__, [&] {
    const auto configuration =
        required(multiplier, "multiplier").matmul(required(product, "product"));
    give(ran, to_c(configuration));
  });
}

corbel_status corbel_multiplier_candidates(corbel_multiplier* multiplier,
                                           const corbel_matmul* product, int capacity,
                                           corbel_matmul_configuration* candidates, int* count) {
  return guard(__func__, [&] {
    if (capacity < 0) refuse_value("the capacity", capacity, "at least 0");
    if (capacity > 0) required(candidates, "candidates");
    const auto list = required(multiplier, "multiplier").candidates(required(product, "product"));
    required(count, "count") = static_cast<int>(list.size());
    for (int k = 0; k < capacity && k < *count; ++k) candidates[k] = to_c(list[k]);
  });
}

corbel_status corbel_multiplier_time(corbel_multiplier* multiplier, const corbel_matmul* product,
                                     int repeats, double* seconds) {
  return guard(__func__, [&] {
    double& result = required(seconds, "seconds");
    result = required(multiplier, "multiplier").time(required(product, "product"), repeats);
  });
}

corbel_status corbel_multiplier_verify(corbel_multiplier* multiplier,
                                       const corbel_matmul* product) {
  return guard(__func__,
               [&] { required(multiplier, "multiplier").verify(required(product, "product")); });
}

corbel_status corbel_multiplier_gemv(corbel_multiplier* multiplier, corbel_scalar scalar,
                                     corbel_operation operation, const void* alpha, corbel_view a,
                                     corbel_view x, const void* beta, corbel_view y) {
  return guard(__func__, [&] {
    with_scalar(scalar, [&]<class T>(T /*type*/) {
      required(multiplier, "multiplier")
          .gemv<T>(to_view<const T>(a), to_product<T>(operation, alpha, x, beta, y));
    });
  });
}

corbel_status corbel_resident_create_csr(corbel_scalar scalar, int64_t rows, int64_t columns,
                                         int64_t entries, corbel_index offset_type,
                                         const void* offsets, corbel_index index_type,
                                         const void* indices, const void* values, int base,
                                         corbel_device device, int threads, CUstream_st* stream,
                                         corbel_resident** matrix) {
  return create(__func__, matrix, [&] {
    if (rows == INT64_MAX) refuse_value("the number of rows", rows, "less than 2^31");
    return with_scalar(scalar, [&]<class T>(T /*type*/) {
      const CsrView<T> a{rows,
                         columns,
                         to_indices(offsets, rows + 1, offset_type),
                         to_indices(indices, entries, index_type),
                         array_of<T>(values, entries, "values"),
                         base};
      return corbel_resident{ResidentMatrix<T>(a, {to_device(device), threads, stream})};
    });
  });
}

corbel_status corbel_resident_create_dense(corbel_scalar scalar, corbel_view a,
                                           corbel_device device, int threads, CUstream_st* stream,
                                           corbel_resident** matrix) {
  return create(__func__, matrix, [&] {
    return with_scalar(scalar, [&]<class T>(T /*type*/) {
      return corbel_resident{
          ResidentMatrix<T>(to_view<const T>(a), {to_device(device), threads, stream})};
    });
  });
}

void corbel_resident_destroy(corbel_resident* matrix) { delete matrix; }

corbel_status corbel_resident_set_values(corbel_resident* matrix, int64_t entries,
                                         const void* values) {
  return guard(__func__, [&] {
    std::visit([&]<class T>(
                   ResidentMatrix<T>& a) { a.set_values(array_of<T>(values, entries, "values")); },
               required(matrix, "matrix").matrix);
  });
}

corbel_status corbel_resident_multiply(corbel_resident* matrix, corbel_operation operation,
                                       const void* alpha, corbel_view x, const void* beta,
                                       corbel_view y) {
  return guard(__func__, [&] {
    std::visit(
        [&]<class T>(ResidentMatrix<T>& a) {
          a.multiply(to_product<T>(operation, alpha, x, beta, y));
        },
        required(matrix, "matrix").matrix);
  });
}

corbel_status corbel_solve_dense(int64_t n, int64_t columns, const double* a, int64_t a_stride,
                                 const double* b, int64_t b_stride, double* x, int64_t x_stride,
                                 corbel_precision precision, double tolerance, corbel_device device,
                                 int threads, CUstream_st* stream, double* backward_error,
                                 corbel_precision* used) {
  return guard(__func__, [&] {
    DenseSolveOptions options{.device = to_device(device),
                              .precision = enumerator(precision, Precision::mixed, "the precision"),
                              .threads = threads,
                              .stream = stream};
    if (tolerance != 0) options.tolerance = tolerance;
    const DenseSolveReport report = solve_dense({a, n, n, a_stride}, {b, n, columns, b_stride},
                                                {x, n, columns, x_stride}, options);
    give(backward_error, report.backward_error);
    give(used, static_cast<corbel_precision>(report.precision));
  });
}
