// Marks the functions that both the CPU's loops and the GPU's kernels call.
#pragma once

#ifdef __CUDACC__
#define CORBEL_ON_BOTH __host__ __device__
#else
#define CORBEL_ON_BOTH
#endif
