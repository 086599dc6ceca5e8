/* What a caller may choose about a sparse solve. <corbel/options.hpp> says what each means. */
#ifndef CORBEL_C_OPTIONS_H
#define CORBEL_C_OPTIONS_H

#include <corbel/c/common.h>

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int corbel_kind;
enum {
  CORBEL_KIND_AUTOMATIC = 0,
  CORBEL_KIND_SPD = 1,
  CORBEL_KIND_SYMMETRIC = 2,
  CORBEL_KIND_HERMITIAN = 3,
  CORBEL_KIND_GENERAL = 4
};

typedef int corbel_precision;
enum { CORBEL_PRECISION_FULL = 0, CORBEL_PRECISION_MIXED = 1 };

typedef int corbel_ordering;
enum {
  CORBEL_ORDERING_AUTOMATIC = 0,
  CORBEL_ORDERING_MINIMUM_DEGREE = 1,
  CORBEL_ORDERING_NESTED_DISSECTION = 2,
  CORBEL_ORDERING_GIVEN = 3
};

/* A solver copies its options when it is created, and checks their values then. */
typedef struct corbel_options corbel_options;

corbel_status corbel_options_create(corbel_options** options);
/* Like every destroy function, this one accepts null. */
void corbel_options_destroy(corbel_options* options);

corbel_status corbel_options_set_kind(corbel_options* options, corbel_kind kind);
corbel_status corbel_options_set_device(corbel_options* options, corbel_device device);
corbel_status corbel_options_set_precision(corbel_options* options, corbel_precision precision);
corbel_status corbel_options_set_ordering(corbel_options* options, corbel_ordering ordering);
corbel_status corbel_options_set_tolerance(corbel_options* options, double tolerance);
corbel_status corbel_options_set_check(corbel_options* options, int check);
corbel_status corbel_options_set_best_effort(corbel_options* options, int best_effort);
corbel_status corbel_options_set_delay_pivots(corbel_options* options, int delay);
corbel_status corbel_options_set_pivot_threshold(corbel_options* options, double threshold);
corbel_status corbel_options_set_singularity_threshold(corbel_options* options, double threshold);
corbel_status corbel_options_set_threads(corbel_options* options, int threads);
corbel_status corbel_options_set_memory_limit(corbel_options* options, int64_t bytes);
corbel_status corbel_options_set_stream(corbel_options* options, struct CUstream_st* stream);
corbel_status corbel_options_set_async_refinement_steps(corbel_options* options, int steps);

/* These arrays are in host memory and are copied. Rows count from 0. A count of 0 withdraws one. */
corbel_status corbel_options_set_permutation(corbel_options* options, int64_t count,
                                             const int32_t* rows);
corbel_status corbel_options_set_schur_rows(corbel_options* options, int64_t count,
                                            const int32_t* rows);
corbel_status corbel_options_set_devices(corbel_options* options, int64_t count,
                                         const int* devices);
corbel_status corbel_options_set_regularization(corbel_options* options, int64_t count,
                                                const int8_t* signs, double size);

/* Callbacks get the context that they were set with. A null one withdraws the last. */
typedef void (*corbel_progress_callback)(void* context, const char* step);
/* Not 0 ends the call with CORBEL_INTERRUPTED. */
typedef int (*corbel_interrupt_callback)(void* context);
/* Device memory aligned to 256 bytes, or null if there is none. Both are ordered on the stream. */
typedef void* (*corbel_allocate_callback)(void* context, size_t bytes, struct CUstream_st* stream);
typedef void (*corbel_release_callback)(void* context, void* memory, size_t bytes,
                                        struct CUstream_st* stream);

corbel_status corbel_options_set_progress(corbel_options* options,
                                          corbel_progress_callback progress, void* context);
corbel_status corbel_options_set_interrupt(corbel_options* options,
                                           corbel_interrupt_callback interrupt, void* context);
corbel_status corbel_options_set_allocator(corbel_options* options,
                                           corbel_allocate_callback allocate,
                                           corbel_release_callback release, void* context);

#ifdef __cplusplus
}
#endif

#endif
