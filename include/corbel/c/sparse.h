/* The sparse direct solver. A function corbel_sparse_NAME is SparseSolver::NAME of
 * <corbel/sparse_solver.hpp>, and keeps its promises.
 *
 * Values are of the solver's scalar type. They and the indices may be in host or device memory.
 * Dense operands are column-major, with `stride` elements from one column to the next. */
#ifndef CORBEL_C_SPARSE_H
#define CORBEL_C_SPARSE_H

#include <corbel/c/common.h>
#include <corbel/c/options.h>
#include <corbel/c/results.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Where the entries of an n x n matrix are. It points to the caller's arrays, which an analysis
 * reads. At first it has base 0 and both triangles. */
typedef struct corbel_pattern corbel_pattern;

/* For CSR `rows` has n + 1 offsets, and for CSC `columns` has. The rest have an index an entry. */
corbel_status corbel_pattern_create(corbel_format format, int64_t n, int64_t entries,
                                    corbel_index row_type, const void* rows,
                                    corbel_index column_type, const void* columns,
                                    corbel_pattern** pattern);
corbel_status corbel_pattern_set_base(corbel_pattern* pattern, int base);
corbel_status corbel_pattern_set_triangle(corbel_pattern* pattern, corbel_triangle triangle);
void corbel_pattern_destroy(corbel_pattern* pattern);

typedef struct corbel_sparse corbel_sparse;

/* Null options are the defaults. */
corbel_status corbel_sparse_create(corbel_scalar scalar, const corbel_options* options,
                                   corbel_sparse** solver);
void corbel_sparse_destroy(corbel_sparse* solver);
corbel_status corbel_sparse_set_stream(corbel_sparse* solver, struct CUstream_st* stream);
corbel_status corbel_sparse_set_tolerance(corbel_sparse* solver, double tolerance);

/* The phases. There is a value for each entry of the pattern; an analysis may get null. */
corbel_status corbel_sparse_analyse(corbel_sparse* solver, const corbel_pattern* pattern,
                                    const void* values);
corbel_status corbel_sparse_analyse_like(corbel_sparse* solver, const corbel_sparse* other);
corbel_status corbel_sparse_factor(corbel_sparse* solver, const void* values);
corbel_status corbel_sparse_refactor(corbel_sparse* solver, const void* values);
corbel_status corbel_sparse_solve(corbel_sparse* solver, corbel_operation operation,
                                  int64_t columns, const void* b, int64_t b_stride, void* x,
                                  int64_t x_stride);

/* What the solver knows. Where there are several results, any may be left out as null. */
corbel_status corbel_sparse_report(const corbel_sparse* solver, corbel_report** report);
corbel_status corbel_sparse_memory_estimate(const corbel_sparse* solver, int64_t* device_permanent,
                                            int64_t* device_peak, int64_t* host_permanent,
                                            int64_t* host_peak);
corbel_status corbel_sparse_device_minimum(const corbel_sparse* solver, int64_t* bytes);
/* Into host arrays of `ranks`. */
corbel_status corbel_sparse_estimate_ranks(const corbel_sparse* solver, int ranks,
                                           int64_t* peak_bytes, int64_t* host_bytes, double* flops,
                                           int64_t* sent_bytes);
/* Into host arrays of n. */
corbel_status corbel_sparse_elimination_order(const corbel_sparse* solver, int32_t* rows,
                                              int32_t* columns);
corbel_status corbel_sparse_inertia(corbel_sparse* solver, int64_t* positive, int64_t* negative,
                                    int64_t* zero);
/* The sign is one value in host memory. */
corbel_status corbel_sparse_log_determinant(corbel_sparse* solver, void* sign,
                                            double* log_magnitude);
corbel_status corbel_sparse_condition_estimate(corbel_sparse* solver, double* condition);

/* The Schur complement. S, g and x2 have as many rows as there are Schur rows. */
corbel_status corbel_sparse_schur_complement(corbel_sparse* solver, void* s, int64_t stride);
corbel_status corbel_sparse_schur_complement_csr(corbel_sparse* solver, corbel_csr** s);
corbel_status corbel_sparse_schur_pattern(const corbel_sparse* solver, corbel_csr** s);
corbel_status corbel_sparse_condense(corbel_sparse* solver, corbel_operation operation,
                                     int64_t columns, const void* b, int64_t b_stride, void* g,
                                     int64_t g_stride);
corbel_status corbel_sparse_expand(corbel_sparse* solver, corbel_operation operation,
                                   int64_t columns, const void* b, int64_t b_stride, const void* x2,
                                   int64_t x2_stride, void* x, int64_t x_stride);

/* The factors, and the steps of a solve. */
typedef int corbel_factor_parts;
enum { CORBEL_FACTOR_ALL = 0, CORBEL_FACTOR_PIVOTS = 1 };

typedef int corbel_solve_step;
enum {
  CORBEL_STEP_PERMUTE = 0,
  CORBEL_STEP_FORWARD = 1,
  CORBEL_STEP_DIAGONAL = 2,
  CORBEL_STEP_BACKWARD = 3,
  CORBEL_STEP_UNPERMUTE = 4
};

corbel_status corbel_sparse_factorization(corbel_sparse* solver, corbel_factor_parts parts,
                                          corbel_factors** factors);
corbel_status corbel_sparse_solve_steps(corbel_sparse* solver, corbel_solve_step first,
                                        corbel_solve_step last, corbel_operation operation,
                                        int64_t columns, const void* b, int64_t b_stride, void* x,
                                        int64_t x_stride);

/* Asynchronous work, whose answers count only once corbel_sparse_async_status returns CORBEL_OK. */
corbel_status corbel_sparse_refactor_async(corbel_sparse* solver, const void* values);
corbel_status corbel_sparse_solve_async(corbel_sparse* solver, corbel_operation operation,
                                        int64_t columns, const void* b, int64_t b_stride, void* x,
                                        int64_t x_stride);
/* CORBEL_ACCURACY_NOT_REACHED means that corbel_sparse_solve must take over. Unless `report` is
 * null, it gets the errors and counts of that work, whatever its outcome. */
corbel_status corbel_sparse_async_status(corbel_sparse* solver, corbel_report** report);
corbel_status corbel_sparse_generation(const corbel_sparse* solver, int64_t* generation);

#ifdef __cplusplus
}
#endif

#endif
