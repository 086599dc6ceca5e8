/* The sparse direct solver on several ranks. A function corbel_distributed_NAME is
 * DistributedSolver::NAME of <corbel/distributed_solver.hpp>, and keeps its promises.
 *
 * All ranks make the same calls and get the same status, but for the setters and the functions that
 * take a const solver. Arrays and results are as in <corbel/c/sparse.h>. */
#ifndef CORBEL_C_DISTRIBUTED_H
#define CORBEL_C_DISTRIBUTED_H

#include <corbel/c/communicator.h>
#include <corbel/c/sparse.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What it means if several ranks give the same row of A or of b. */
typedef int corbel_overlap;
enum { CORBEL_OVERLAP_REFUSED = 0, CORBEL_OVERLAP_SUMMED = 1 };

typedef struct corbel_distributed corbel_distributed;

corbel_status corbel_distributed_create(const corbel_communicator* communicator,
                                        corbel_scalar scalar, const corbel_options* options,
                                        corbel_overlap overlap, corbel_distributed** solver);
/* Each rank destroys its own, whenever it likes. */
void corbel_distributed_destroy(corbel_distributed* solver);
corbel_status corbel_distributed_set_stream(corbel_distributed* solver, struct CUstream_st* stream);
corbel_status corbel_distributed_set_tolerance(corbel_distributed* solver, double tolerance);

/* The pattern has the n and the indices of the whole matrix, and the entries of `rows` rows from
 * `first_row`, which counts from 0. For CSR it has `rows + 1` offsets. With no rows it may be null.
 */
corbel_status corbel_distributed_analyse(corbel_distributed* solver, const corbel_pattern* pattern,
                                         int64_t first_row, int64_t rows, const void* values);
corbel_status corbel_distributed_factor(corbel_distributed* solver, const void* values);
corbel_status corbel_distributed_refactor(corbel_distributed* solver, const void* values);
/* This rank gives `b_rows` rows of b from `b_first`, and takes `x_rows` of x from `x_first`. */
corbel_status corbel_distributed_solve(corbel_distributed* solver, corbel_operation operation,
                                       int64_t columns, int64_t b_first, int64_t b_rows,
                                       const void* b, int64_t b_stride, int64_t x_first,
                                       int64_t x_rows, void* x, int64_t x_stride);

corbel_status corbel_distributed_inertia(corbel_distributed* solver, int64_t* positive,
                                         int64_t* negative, int64_t* zero);
corbel_status corbel_distributed_log_determinant(corbel_distributed* solver, void* sign,
                                                 double* log_magnitude);
corbel_status corbel_distributed_condition_estimate(corbel_distributed* solver, double* condition);

corbel_status corbel_distributed_report(const corbel_distributed* solver, corbel_report** report);
corbel_status corbel_distributed_memory_estimate(const corbel_distributed* solver,
                                                 int64_t* device_permanent, int64_t* device_peak,
                                                 int64_t* host_permanent, int64_t* host_peak);
corbel_status corbel_distributed_device_minimum(const corbel_distributed* solver, int64_t* bytes);
corbel_status corbel_distributed_elimination_order(const corbel_distributed* solver, int32_t* rows,
                                                   int32_t* columns);

#ifdef __cplusplus
}
#endif

#endif
