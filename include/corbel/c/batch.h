/* Many sparse systems, factored and solved together: BatchSolver of <corbel/batch_solver.hpp>.
 *
 * A call in which members fail finishes all the others, and returns the status of the first. Arrays
 * with an element for each member are in host memory. What they point to may be anywhere. */
#ifndef CORBEL_C_BATCH_H
#define CORBEL_C_BATCH_H

#include <corbel/c/sparse.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct corbel_batch corbel_batch;

/* Null options are the defaults. */
corbel_status corbel_batch_create(corbel_scalar scalar, const corbel_options* options,
                                  corbel_batch** batch);
void corbel_batch_destroy(corbel_batch* batch);
corbel_status corbel_batch_set_stream(corbel_batch* batch, struct CUstream_st* stream);
corbel_status corbel_batch_set_tolerance(corbel_batch* batch, double tolerance);

/* A uniform batch, with the values of one typical member, or null. */
corbel_status corbel_batch_analyse(corbel_batch* batch, int64_t members,
                                   const corbel_pattern* pattern, const void* values);
/* A non-uniform batch. `values`, or any of them, may be null. */
corbel_status corbel_batch_analyse_each(corbel_batch* batch, int64_t members,
                                        const corbel_pattern* const* patterns,
                                        const void* const* values);

/* Later calls pass over the members whose byte is 0. Null makes all active. */
corbel_status corbel_batch_set_active(corbel_batch* batch, const uint8_t* mask);

/* The values of one member after another; or, with _each, an array for each. */
corbel_status corbel_batch_factor(corbel_batch* batch, const void* values);
corbel_status corbel_batch_refactor(corbel_batch* batch, const void* values);
corbel_status corbel_batch_factor_each(corbel_batch* batch, const void* const* values);
corbel_status corbel_batch_refactor_each(corbel_batch* batch, const void* const* values);

/* For members of one size. Each has `columns` right-hand sides, after those of the one before. */
corbel_status corbel_batch_solve(corbel_batch* batch, corbel_operation operation, int64_t columns,
                                 const void* b, int64_t b_stride, void* x, int64_t x_stride);
/* For members of any sizes. b and x have the rows of one member after another. */
corbel_status corbel_batch_solve_stacked(corbel_batch* batch, corbel_operation operation,
                                         int64_t columns, const void* b, int64_t b_stride, void* x,
                                         int64_t x_stride);
corbel_status corbel_batch_solve_each(corbel_batch* batch, corbel_operation operation,
                                      const int64_t* columns, const void* const* b,
                                      const int64_t* b_strides, void* const* x,
                                      const int64_t* x_strides);

/* Of the whole batch: sums of the members' counts, and the largest of their errors. */
corbel_status corbel_batch_report(const corbel_batch* batch, corbel_report** report);
corbel_status corbel_batch_memory_estimate(const corbel_batch* batch, int64_t* device_permanent,
                                           int64_t* device_peak, int64_t* host_permanent,
                                           int64_t* host_peak);
/* Its CORBEL_REPORT_STATUS and CORBEL_REPORT_STATUS_MESSAGE tell how the member fared. */
corbel_status corbel_batch_member_report(const corbel_batch* batch, int64_t member,
                                         corbel_report** report);
/* Fills an array with the status of each member in the last call that it took part in. */
corbel_status corbel_batch_outcomes(const corbel_batch* batch, corbel_status* outcomes);
corbel_status corbel_batch_inertia(corbel_batch* batch, int64_t member, int64_t* positive,
                                   int64_t* negative, int64_t* zero);
/* A solver for whatever else one can tell of a member, with the values that the batch last gave it.
 * It takes no pattern or values itself. Destroy it, and do not use it once the batch is gone. */
corbel_status corbel_batch_solver(corbel_batch* batch, int64_t member, corbel_sparse** solver);

/* Asynchronous work, as in <corbel/c/sparse.h>. The status is the worst of any member. */
corbel_status corbel_batch_refactor_async(corbel_batch* batch, const void* values);
corbel_status corbel_batch_solve_async(corbel_batch* batch, corbel_operation operation,
                                       int64_t columns, const void* b, int64_t b_stride, void* x,
                                       int64_t x_stride);
corbel_status corbel_batch_solve_stacked_async(corbel_batch* batch, corbel_operation operation,
                                               int64_t columns, const void* b, int64_t b_stride,
                                               void* x, int64_t x_stride);
corbel_status corbel_batch_async_status(corbel_batch* batch, corbel_report** report);
corbel_status corbel_batch_generation(const corbel_batch* batch, int64_t* generation);

#ifdef __cplusplus
}
#endif

#endif
