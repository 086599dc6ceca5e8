/* The types and constants of the cuDSS interface. Corbel's docs/cudss.md says what each does. */
#ifndef CORBEL_CUDSS_DATA_TYPES_H
#define CORBEL_CUDSS_DATA_TYPES_H

#include <stddef.h>
#include <stdint.h>

#include "cudss_version.h"

#if __has_include(<cuda_runtime.h>) && __has_include(<library_types.h>)
#include <cuda_runtime.h>
#include <library_types.h>
#else
/* Without a CUDA toolkit: the little of it that the interface names. */
typedef struct CUstream_st* cudaStream_t;
typedef enum cudaDataType_t {
  CUDA_R_32F = 0,
  CUDA_R_64F = 1,
  CUDA_C_32F = 4,
  CUDA_C_64F = 5,
  CUDA_R_32I = 10,
  CUDA_R_64I = 24
} cudaDataType_t;
typedef enum libraryPropertyType_t {
  MAJOR_VERSION,
  MINOR_VERSION,
  PATCH_LEVEL
} libraryPropertyType;
#endif

typedef struct cudssContext* cudssHandle_t;
typedef struct cudssConfig* cudssConfig_t;
typedef struct cudssData* cudssData_t;
typedef struct cudssMatrix* cudssMatrix_t;

typedef enum cudssStatus_t {
  CUDSS_STATUS_SUCCESS,
  CUDSS_STATUS_NOT_INITIALIZED,
  CUDSS_STATUS_ALLOC_FAILED,
  CUDSS_STATUS_INVALID_VALUE,
  CUDSS_STATUS_NOT_SUPPORTED,
  CUDSS_STATUS_EXECUTION_FAILED,
  CUDSS_STATUS_INTERNAL_ERROR,
#if CUDSS_VERSION >= 800
  CUDSS_STATUS_IR_FAILED,
#endif
} cudssStatus_t;

/* Bits, which one call of cudssExecute may combine. */
typedef enum cudssPhase_t {
  CUDSS_PHASE_REORDERING = 0x1,
  CUDSS_PHASE_SYMBOLIC_FACTORIZATION = 0x2,
  CUDSS_PHASE_ANALYSIS = 0x3,
  CUDSS_PHASE_FACTORIZATION = 0x4,
  CUDSS_PHASE_REFACTORIZATION = 0x8,
  CUDSS_PHASE_SOLVE_FWD_PERM = 0x10,
  CUDSS_PHASE_SOLVE_FWD = 0x20,
  CUDSS_PHASE_SOLVE_DIAG = 0x40,
  CUDSS_PHASE_SOLVE_BWD = 0x80,
  CUDSS_PHASE_SOLVE_BWD_PERM = 0x100,
  CUDSS_PHASE_SOLVE_REFINEMENT = 0x200,
  CUDSS_PHASE_SOLVE = 0x3f0
} cudssPhase_t;

typedef enum cudssMatrixType_t {
  CUDSS_MTYPE_GENERAL,
  CUDSS_MTYPE_SYMMETRIC,
  CUDSS_MTYPE_HERMITIAN,
  CUDSS_MTYPE_SPD,
  CUDSS_MTYPE_HPD
} cudssMatrixType_t;

typedef enum cudssMatrixViewType_t {
  CUDSS_MVIEW_FULL,
  CUDSS_MVIEW_LOWER,
  CUDSS_MVIEW_UPPER
} cudssMatrixViewType_t;

typedef enum cudssIndexBase_t { CUDSS_BASE_ZERO, CUDSS_BASE_ONE } cudssIndexBase_t;

typedef enum cudssLayout_t { CUDSS_LAYOUT_COL_MAJOR, CUDSS_LAYOUT_ROW_MAJOR } cudssLayout_t;

/* Bits. */
typedef enum cudssMatrixFormat_t {
  CUDSS_MFORMAT_DENSE = 0x1,
  CUDSS_MFORMAT_CSR = 0x2,
  CUDSS_MFORMAT_BATCH = 0x4,
  CUDSS_MFORMAT_DISTRIBUTED = 0x8
} cudssMatrixFormat_t;

/* The parameters are numbered in turn, so 0.7 and 1.0 give most of them different numbers. */
typedef enum cudssConfigParam_t {
  CUDSS_CONFIG_REORDERING_ALG,
  CUDSS_CONFIG_FACTORIZATION_ALG,
  CUDSS_CONFIG_SOLVE_ALG,
#if CUDSS_VERSION < 800
  CUDSS_CONFIG_USE_MATCHING,
#endif
  CUDSS_CONFIG_MATCHING_ALG,
  CUDSS_CONFIG_SOLVE_MODE,
  CUDSS_CONFIG_IR_N_STEPS,
  CUDSS_CONFIG_IR_TOL,
  CUDSS_CONFIG_PIVOT_TYPE,
  CUDSS_CONFIG_PIVOT_THRESHOLD,
  CUDSS_CONFIG_PIVOT_EPSILON,
  CUDSS_CONFIG_MAX_LU_NNZ,
#if CUDSS_VERSION < 800
  CUDSS_CONFIG_HYBRID_MODE,
#else
  CUDSS_CONFIG_HYBRID_MEMORY_MODE,
#endif
  CUDSS_CONFIG_HYBRID_DEVICE_MEMORY_LIMIT,
  CUDSS_CONFIG_USE_CUDA_REGISTER_MEMORY,
  CUDSS_CONFIG_HOST_NTHREADS,
  CUDSS_CONFIG_HYBRID_EXECUTE_MODE,
  CUDSS_CONFIG_PIVOT_EPSILON_ALG,
  CUDSS_CONFIG_ND_NLEVELS,
  CUDSS_CONFIG_UBATCH_SIZE,
  CUDSS_CONFIG_UBATCH_INDEX,
  CUDSS_CONFIG_USE_SUPERPANELS,
  CUDSS_CONFIG_DEVICE_COUNT,
  CUDSS_CONFIG_DEVICE_INDICES,
  CUDSS_CONFIG_SCHUR_MODE,
  CUDSS_CONFIG_DETERMINISTIC_MODE,
#if CUDSS_VERSION >= 800
  CUDSS_CONFIG_ND_UBFACTOR,
  CUDSS_CONFIG_EMULATION_MANTISSA_BIT_COUNT,
  CUDSS_CONFIG_FORCE_NONSYMMETRIC_MATCHING,
  CUDSS_CONFIG_DOWNCAST_FACTORS,
  CUDSS_CONFIG_MEMORY_OPTIMIZATION_SETTING,
#endif
} cudssConfigParam_t;

typedef enum cudssDataParam_t {
  CUDSS_DATA_INFO,
  CUDSS_DATA_LU_NNZ,
  CUDSS_DATA_NPIVOTS,
  CUDSS_DATA_INERTIA,
  CUDSS_DATA_PERM_REORDER_ROW,
  CUDSS_DATA_PERM_REORDER_COL,
  CUDSS_DATA_PERM_ROW,
  CUDSS_DATA_PERM_COL,
  CUDSS_DATA_DIAG,
  CUDSS_DATA_USER_PERM,
  CUDSS_DATA_HYBRID_DEVICE_MEMORY_MIN,
#if CUDSS_VERSION < 800
  CUDSS_DATA_COMM,
#else
  CUDSS_DATA_COMM_DEVICE,
  CUDSS_DATA_COMM_HOST,
#endif
  CUDSS_DATA_MEMORY_ESTIMATES,
  CUDSS_DATA_PERM_MATCHING,
  CUDSS_DATA_SCALE_ROW,
  CUDSS_DATA_SCALE_COL,
  CUDSS_DATA_NSUPERPANELS,
  CUDSS_DATA_USER_SCHUR_INDICES,
  CUDSS_DATA_SCHUR_SHAPE,
  CUDSS_DATA_SCHUR_MATRIX,
#if CUDSS_VERSION < 800
  CUDSS_DATA_USER_ELIMINATION_TREE,
  CUDSS_DATA_ELIMINATION_TREE,
  CUDSS_DATA_USER_HOST_INTERRUPT
#else
  CUDSS_DATA_USER_ND_PARTITION_TREE,
  CUDSS_DATA_ND_PARTITION_TREE,
  CUDSS_DATA_USER_HOST_INTERRUPT,
  CUDSS_DATA_IR_N_STEPS,
  CUDSS_DATA_UBATCH_MASK,
  CUDSS_DATA_FLOPS
#endif
} cudssDataParam_t;

#define CUDSS_ALLOCATOR_NAME_LEN 64

/* Both functions return 0 for success. */
typedef struct cudssDeviceMemHandler_t {
  void* ctx;
  int (*device_alloc)(void* context, void** memory, size_t bytes, cudaStream_t stream);
  int (*device_free)(void* context, void* memory, size_t bytes, cudaStream_t stream);
  char name[CUDSS_ALLOCATOR_NAME_LEN];
} cudssDeviceMemHandler_t;

#if CUDSS_VERSION < 800

typedef enum cudssAlgType_t {
  CUDSS_ALG_DEFAULT,
  CUDSS_ALG_1,
  CUDSS_ALG_2,
  CUDSS_ALG_3,
  CUDSS_ALG_4,
  CUDSS_ALG_5
} cudssAlgType_t;

typedef enum cudssPivotType_t {
  CUDSS_PIVOT_COL,
  CUDSS_PIVOT_ROW,
  CUDSS_PIVOT_NONE
} cudssPivotType_t;

#else

typedef struct cudssPinnedMemHandler_t {
  void* ctx;
  int (*pinned_alloc)(void* context, void** memory, size_t bytes, cudaStream_t stream);
  int (*pinned_free)(void* context, void* memory, size_t bytes, cudaStream_t stream);
  char name[CUDSS_ALLOCATOR_NAME_LEN];
} cudssPinnedMemHandler_t;

typedef void (*cudssLoggerCallback_t)(int level, const char* function, const char* message);

/* The names that 0.8 gave to CUDA's data types. */
typedef cudaDataType_t cudssDataType_t;
#define CUDSS_R_32F CUDA_R_32F
#define CUDSS_R_64F CUDA_R_64F
#define CUDSS_C_32F CUDA_C_32F
#define CUDSS_C_64F CUDA_C_64F
#define CUDSS_R_32I CUDA_R_32I
#define CUDSS_R_64I CUDA_R_64I
#define CUDSS_R_64F_MP2 ((cudaDataType_t)62)
#define CUDSS_R_64F_64F CUDSS_R_64F_MP2
#define CUDSS_DATA_TYPE_UNSET ((cudaDataType_t)63)

typedef enum cudssReorderingAlg_t {
  CUDSS_REORDERING_ALG_DEFAULT,
  CUDSS_REORDERING_ALG_BTF_COLAMD,
  CUDSS_REORDERING_ALG_COLAMD,
  CUDSS_REORDERING_ALG_AMD,
  CUDSS_REORDERING_ALG_NESTED_DISSECTION,
  CUDSS_REORDERING_ALG_NONE
} cudssReorderingAlg_t;

typedef enum cudssFactorizationAlg_t {
  CUDSS_FACTORIZATION_ALG_DEFAULT,
  CUDSS_FACTORIZATION_ALG_MULTIBLOCK,
  CUDSS_FACTORIZATION_ALG_GENERAL
} cudssFactorizationAlg_t;

typedef enum cudssSolveAlg_t { CUDSS_SOLVE_ALG_DEFAULT, CUDSS_SOLVE_ALG_GENERAL } cudssSolveAlg_t;

typedef enum cudssMatchingAlg_t {
  CUDSS_MATCHING_ALG_NONE,
  CUDSS_MATCHING_ALG_MAX_DIAG_COUNT,
  CUDSS_MATCHING_ALG_MAX_MIN_DIAG,
  CUDSS_MATCHING_ALG_MAX_MIN_DIAG_ALT,
  CUDSS_MATCHING_ALG_MAX_DIAG_SUM,
  CUDSS_MATCHING_ALG_MAX_DIAG_PRODUCT,
  CUDSS_MATCHING_ALG_AUTO
} cudssMatchingAlg_t;

typedef enum cudssPivotType_t {
  CUDSS_PIVOT_AUTO,
  CUDSS_PIVOT_NONE,
  CUDSS_PIVOT_GLOBAL_COL,
  CUDSS_PIVOT_GLOBAL_ROW,
  CUDSS_PIVOT_DIAGONAL,
  CUDSS_PIVOT_LOCAL_BLOCK,
  CUDSS_PIVOT_BUNCH_KAUFMAN
} cudssPivotType_t;

typedef enum cudssPivotEpsilonAlg_t {
  CUDSS_PIVOT_EPSILON_ALG_DEFAULT,
  CUDSS_PIVOT_EPSILON_ALG_SCALED,
  CUDSS_PIVOT_EPSILON_ALG_STATIC
} cudssPivotEpsilonAlg_t;

typedef enum cudssSolveMode_t {
  CUDSS_SOLVE_MODE_NORMAL,
  CUDSS_SOLVE_MODE_TRANSPOSE,
  CUDSS_SOLVE_MODE_CONJUGATE_TRANSPOSE
} cudssSolveMode_t;

typedef enum cudssDowncastFactorsMode_t {
  CUDSS_DOWNCAST_FACTORS_MODE_DISABLED,
  CUDSS_DOWNCAST_FACTORS_MODE_KEEP_BLOCK_DIAGONAL,
  CUDSS_DOWNCAST_FACTORS_MODE_KEEP_STRICT_DIAGONAL
} cudssDowncastFactorsMode_t;

typedef enum cudssMemoryOptimizationFlags_t {
  CUDSS_MEMORY_OPTIMIZATION_DEFAULT,
  CUDSS_MEMORY_OPTIMIZATION_SOLVE_ONLY
} cudssMemoryOptimizationFlags_t;

typedef enum cudssMemoryEstimateState_t {
  CUDSS_MEMORY_ESTIMATE_STATE_NONE,
  CUDSS_MEMORY_ESTIMATE_STATE_FILL_KNOWN,
  CUDSS_MEMORY_ESTIMATE_STATE_FINAL
} cudssMemoryEstimateState_t;

#endif

#endif
