/* What a threading layer exports under the name cudssThreadingInterface. */
#ifndef CORBEL_CUDSS_THREADING_INTERFACE_H
#define CORBEL_CUDSS_THREADING_INTERFACE_H

#include "cudss_data_types.h"

typedef void (*cudss_thr_func_t)(int task, void* context);

typedef struct cudssThreadingInterface_t {
  int (*cudssGetMaxThreads)(void);
  void (*cudssParallelFor)(int threads, int tasks, void* context, cudss_thr_func_t work);
#if CUDSS_VERSION >= 800
  int (*cudssThreadingGetProperty)(libraryPropertyType property, int* value);
#endif
} cudssThreadingInterface_t;

#endif
