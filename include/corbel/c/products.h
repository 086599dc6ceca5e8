/* Matrix products and the dense solve. The functions are those of <corbel/products.hpp> and
 * <corbel/dense_solve.hpp>, and keep their promises.
 *
 * Arrays may be in host or device memory, and strides count elements. 0 threads is the default. */
#ifndef CORBEL_C_PRODUCTS_H
#define CORBEL_C_PRODUCTS_H

#include <corbel/c/common.h>
#include <corbel/c/options.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int corbel_element;
enum {
  CORBEL_F64 = 0,
  CORBEL_F32 = 1,
  CORBEL_F16 = 2,
  CORBEL_BF16 = 3,
  CORBEL_E4M3 = 4,
  CORBEL_E5M2 = 5
};

/* In host memory. */
corbel_status corbel_convert_elements(const void* from, corbel_element from_type, void* to,
                                      corbel_element to_type, int64_t count);

/* Entry (i, j) is element i * row_stride + j * column_stride. Only outputs are written. */
typedef struct {
  const void* data;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
} corbel_view;

typedef int corbel_operand;
enum { CORBEL_OPERAND_A = 0, CORBEL_OPERAND_B = 1, CORBEL_OPERAND_C = 2, CORBEL_OPERAND_D = 3 };

typedef int corbel_activation;
enum { CORBEL_IDENTITY = 0, CORBEL_RELU = 1, CORBEL_GELU = 2 };

typedef int corbel_matmul_kernel;
enum { CORBEL_KERNEL_CPU = 0, CORBEL_KERNEL_PORTABLE = 1, CORBEL_KERNEL_HOPPER = 2 };

typedef struct {
  corbel_matmul_kernel kernel;
  int tile_rows;
  int tile_columns;
  int splits;
  int cluster;
} corbel_matmul_configuration;

/* D = scale_d * activation(alpha * scale_a * scale_b * A B + beta C + bias). It points to the
 * caller's arrays, and is checked when it is used. At first it is a single D = A B. */
typedef struct corbel_matmul corbel_matmul;

corbel_status corbel_matmul_create(corbel_matmul** product);
void corbel_matmul_destroy(corbel_matmul* product);
corbel_status corbel_matmul_set_operand(corbel_matmul* product, corbel_operand operand,
                                        corbel_element type, corbel_view view,
                                        int64_t batch_stride);
corbel_status corbel_matmul_set_batch(corbel_matmul* product, int64_t batch);
corbel_status corbel_matmul_set_coefficients(corbel_matmul* product, double alpha, double beta);
/* A null bias is none, and a null scale is 1. */
corbel_status corbel_matmul_set_bias(corbel_matmul* product, corbel_element type, const void* bias,
                                     int per_column);
corbel_status corbel_matmul_set_scales(corbel_matmul* product, const float* scale_a,
                                       const float* scale_b, const float* scale_d);
corbel_status corbel_matmul_set_activation(corbel_matmul* product, corbel_activation activation);
corbel_status corbel_matmul_set_tf32(corbel_matmul* product, int allowed);
corbel_status corbel_matmul_set_verify(corbel_matmul* product, int verify);
/* Null leaves the choice to the heuristic again. */
corbel_status corbel_matmul_pin(corbel_matmul* product,
                                const corbel_matmul_configuration* configuration);

typedef struct corbel_multiplier corbel_multiplier;

/* A `largest_cluster` of 0 is no limit. */
corbel_status corbel_multiplier_create(corbel_device device, int threads,
                                       struct CUstream_st* stream, int largest_cluster,
                                       corbel_multiplier** multiplier);
void corbel_multiplier_destroy(corbel_multiplier* multiplier);
/* `ran` may be null. */
corbel_status corbel_multiplier_matmul(corbel_multiplier* multiplier, const corbel_matmul* product,
                                       corbel_matmul_configuration* ran);
/* Stores the first `capacity` candidates, and the number of all of them. */
corbel_status corbel_multiplier_candidates(corbel_multiplier* multiplier,
                                           const corbel_matmul* product, int capacity,
                                           corbel_matmul_configuration* candidates, int* count);
corbel_status corbel_multiplier_time(corbel_multiplier* multiplier, const corbel_matmul* product,
                                     int repeats, double* seconds);
corbel_status corbel_multiplier_verify(corbel_multiplier* multiplier, const corbel_matmul* product);
/* Y = alpha op(A) X + beta Y. `alpha` and `beta` are one value each, in host memory. */
corbel_status corbel_multiplier_gemv(corbel_multiplier* multiplier, corbel_scalar scalar,
                                     corbel_operation operation, const void* alpha, corbel_view a,
                                     corbel_view x, const void* beta, corbel_view y);

/* A copy of a sparse or dense matrix, prepared for repeated products. */
typedef struct corbel_resident corbel_resident;

corbel_status corbel_resident_create_csr(corbel_scalar scalar, int64_t rows, int64_t columns,
                                         int64_t entries, corbel_index offset_type,
                                         const void* offsets, corbel_index index_type,
                                         const void* indices, const void* values, int base,
                                         corbel_device device, int threads,
                                         struct CUstream_st* stream, corbel_resident** matrix);
corbel_status corbel_resident_create_dense(corbel_scalar scalar, corbel_view a,
                                           corbel_device device, int threads,
                                           struct CUstream_st* stream, corbel_resident** matrix);
void corbel_resident_destroy(corbel_resident* matrix);
corbel_status corbel_resident_set_values(corbel_resident* matrix, int64_t entries,
                                         const void* values);
/* As corbel_multiplier_gemv. */
corbel_status corbel_resident_multiply(corbel_resident* matrix, corbel_operation operation,
                                       const void* alpha, corbel_view x, const void* beta,
                                       corbel_view y);

/* Solves A X = B for column-major matrices of doubles. A tolerance of 0 is the default. Either
 * result may be left out as null; `used` is the precision of the factors that gave the answer. */
corbel_status corbel_solve_dense(int64_t n, int64_t columns, const double* a, int64_t a_stride,
                                 const double* b, int64_t b_stride, double* x, int64_t x_stride,
                                 corbel_precision precision, double tolerance, corbel_device device,
                                 int threads, struct CUstream_st* stream, double* backward_error,
                                 corbel_precision* used);

#ifdef __cplusplus
}
#endif

#endif
