/* What a sparse solver hands out. Each is a copy in host memory that outlives the solver, and that
 * the caller destroys. Pointers into one last as long as it does. */
#ifndef CORBEL_C_RESULTS_H
#define CORBEL_C_RESULTS_H

#include <corbel/c/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a solver found and did. <corbel/report.hpp> says what each field means. */
typedef struct corbel_report corbel_report;

typedef int corbel_report_field;
enum {
  /* Integers. */
  CORBEL_REPORT_N = 0,
  CORBEL_REPORT_NONZEROS = 1,
  CORBEL_REPORT_KIND = 2,
  CORBEL_REPORT_ORDERING = 3,
  CORBEL_REPORT_DEVICE = 4,
  CORBEL_REPORT_FACTOR_NONZEROS = 5,
  CORBEL_REPORT_FRONTS = 6,
  CORBEL_REPORT_PREDICTED_BYTES = 7,
  CORBEL_REPORT_PRECISION = 8,
  CORBEL_REPORT_PERTURBED_PIVOTS = 9,
  CORBEL_REPORT_DELAYED_PIVOTS = 10,
  CORBEL_REPORT_RANK_DEFICIENCY = 11,
  CORBEL_REPORT_PEAK_BYTES = 12,
  CORBEL_REPORT_REFINEMENT_STEPS = 13,
  CORBEL_REPORT_KRYLOV_STEPS = 14,
  CORBEL_REPORT_STATUS = 15,
  CORBEL_REPORT_FAILED_ROW = 16,
  CORBEL_REPORT_FAILED_POSITION = 17,
  CORBEL_REPORT_ASYNC_FACTORIZATIONS = 18, /* from corbel_sparse_async_status, like the next */
  CORBEL_REPORT_ASYNC_RIGHT_HAND_SIDES = 19,
  CORBEL_REPORT_HOST_FACTOR_BYTES = 20,
  /* Real numbers. */
  CORBEL_REPORT_FACTOR_FLOPS = 100,
  CORBEL_REPORT_BACKWARD_ERROR = 101,
  CORBEL_REPORT_COMPONENTWISE_ERROR = 102,
  CORBEL_REPORT_SCHUR_ERROR = 103,
  CORBEL_REPORT_ANALYSIS_SECONDS = 104,
  CORBEL_REPORT_FACTOR_SECONDS = 105,
  CORBEL_REPORT_SOLVE_SECONDS = 106,
  /* Texts. The steps and the warnings have a line each. */
  CORBEL_REPORT_DEVICE_NAME = 200,
  CORBEL_REPORT_DEVICE_REASON = 201,
  CORBEL_REPORT_STATUS_MESSAGE = 202,
  CORBEL_REPORT_STEPS = 203,
  CORBEL_REPORT_WARNINGS = 204
};

corbel_status corbel_report_integer(const corbel_report* report, corbel_report_field field,
                                    int64_t* value);
corbel_status corbel_report_real(const corbel_report* report, corbel_report_field field,
                                 double* value);
corbel_status corbel_report_text(const corbel_report* report, corbel_report_field field,
                                 const char** value);
/* One number for each rank or device, and none from a solver on one. Either may be left out. */
corbel_status corbel_report_rank_peak_bytes(const corbel_report* report, int* ranks,
                                            const int64_t** bytes);
void corbel_report_destroy(corbel_report* report);

/* A square CSR matrix with base 0 and both triangles, of the solver's scalar type. */
typedef struct corbel_csr corbel_csr;

/* There are offsets[n] entries. Any result may be left out as null, here and below. */
corbel_status corbel_csr_arrays(const corbel_csr* matrix, int64_t* n, const int64_t** offsets,
                                const int32_t** indices, const void** values);
void corbel_csr_destroy(corbel_csr* matrix);

/* P R A C Q = L D U, as <corbel/factorization.hpp> defines it. Each array has n elements. */
typedef struct corbel_factors corbel_factors;

corbel_status corbel_factors_order(const corbel_factors* factors, const int32_t** rows,
                                   const int32_t** columns);
corbel_status corbel_factors_scales(const corbel_factors* factors, const double** rows,
                                    const double** columns);
corbel_status corbel_factors_diagonal(const corbel_factors* factors, const void** diagonal);
/* These three belong to the factors. They have no rows if only the pivots were asked for. */
corbel_status corbel_factors_matrices(const corbel_factors* factors, const corbel_csr** l,
                                      const corbel_csr** d, const corbel_csr** u);
void corbel_factors_destroy(corbel_factors* factors);

#ifdef __cplusplus
}
#endif

#endif
