/* A client that prints statuses, shapes, inertia and solutions. It compiles against either version
 * of Corbel's or NVIDIA's header and runs on either library, and should print comparison.txt.
 * With -DON_GPU its arrays are in device memory. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cudss.h>
#ifdef ON_GPU
#include <cuda_runtime.h>
#endif

#if CUDSS_VERSION < 800
#define INDEX_TYPES CUDA_R_32I
#define CUDSS_CONFIG_HYBRID_MEMORY_MODE CUDSS_CONFIG_HYBRID_MODE
#else
#define INDEX_TYPES CUDA_R_32I, CUDA_R_32I
#endif

enum { n = 4, entries = 10, most_members = 2, skipped = 77 };

/* The arrays of the client, in one block. */
typedef struct Arrays {
  double values[most_members * entries], b[most_members * n], x[most_members * n], schur[4];
  int offsets[n + 1], indices[entries];
} Arrays;

static Arrays host = {.offsets = {0, 2, 5, 8, 10}, .indices = {0, 1, 0, 1, 2, 1, 2, 3, 2, 3}};
static Arrays* arrays = &host;
static cudssHandle_t handle;
static cudssConfig_t config;
static cudssData_t data;
static cudssMatrix_t a, x, b;

static void transfer(Arrays* to, const Arrays* from) {
#ifdef ON_GPU
  cudaMemcpy(to, from, sizeof *to, cudaMemcpyDefault);
#else
  memmove(to, from, sizeof *to);
#endif
}

/* Makes a member tridiagonal, with this diagonal and 1 below it, and the solution 1, 2, 3, 4. */
static void load(int member, const double* diagonal, double above) {
  for (int i = 0; i < n; ++i) {
    host.b[member * n + i] = 0;
    for (int p = host.offsets[i]; p < host.offsets[i + 1]; ++p) {
      const int j = host.indices[p];
      host.values[member * entries + p] = j == i ? diagonal[i] : j > i ? above : 1;
      host.b[member * n + i] += host.values[member * entries + p] * (j + 1);
    }
  }
  memset(host.x, 0, sizeof host.x);
  transfer(arrays, &host);
}

static void begin(const char* title, cudssMatrixType_t type, cudssMatrixViewType_t view) {
  int status = cudssConfigCreate(&config);
  status |= cudssDataCreate(handle, &data);
  status |=
      cudssMatrixCreateCsr(&a, n, n, entries, arrays->offsets, NULL, arrays->indices,
                           arrays->values, INDEX_TYPES, CUDA_R_64F, type, view, CUDSS_BASE_ZERO);
  status |= cudssMatrixCreateDn(&x, n, 1, n, arrays->x, CUDA_R_64F, CUDSS_LAYOUT_COL_MAJOR);
  status |= cudssMatrixCreateDn(&b, n, 1, n, arrays->b, CUDA_R_64F, CUDSS_LAYOUT_COL_MAJOR);
  printf("%s: %d\n", title, status);
}

static void end(void) {
  cudssMatrixDestroy(a);
  cudssMatrixDestroy(x);
  cudssMatrixDestroy(b);
  cudssDataDestroy(handle, data);
  cudssConfigDestroy(config);
}

static void set(cudssConfigParam_t parameter, int value) {
  printf("  set: %d\n", cudssConfigSet(config, parameter, &value, sizeof value));
}

static void run(const char* name, int phases) {
  printf("  %s: %d\n", name, cudssExecute(handle, phases, config, data, a, x, b));
}

static void factor(void) {
  run("analysis", CUDSS_PHASE_ANALYSIS);
  run("factorization", CUDSS_PHASE_FACTORIZATION);
}

static void show(const char* name, const double* numbers, int count) {
  transfer(&host, arrays);
  printf("  %s:", name);
  for (int i = 0; i < count; ++i) printf(" %.8f", numbers[i]);
  printf("\n");
}

static void solve(int members) {
  run("solve", CUDSS_PHASE_SOLVE);
  show("x", host.x, members * n);
}

static void get(const char* name, cudssDataParam_t parameter, void* value, size_t bytes) {
  size_t written = 0;
  const int status = cudssDataGet(handle, data, parameter, value, bytes, &written);
  printf("  %s: %d, %zu bytes\n", name, status, written);
}

static void show_info(void) {
  int info = -1;
  get("info", CUDSS_DATA_INFO, &info, sizeof info);
  printf("  %s\n", info > 0 ? "trouble" : info == 0 ? "no trouble" : "unwritten");
}

static const double definite[n] = {2, 4, 4, 2}, indefinite[n] = {3, -4, 5, 6};

static void definite_matrices(void) {
  load(0, definite, 1);
  begin("definite", CUDSS_MTYPE_SPD, CUDSS_MVIEW_UPPER);
  factor();
  show_info();
  solve(1);
  int64_t room[16];
  get("nonzeros", CUDSS_DATA_LU_NNZ, room, sizeof(int64_t));
  get("estimates", CUDSS_DATA_MEMORY_ESTIMATES, room, sizeof room);
  get("order", CUDSS_DATA_PERM_REORDER_ROW, room, n * sizeof(int));
  get("diagonal", CUDSS_DATA_DIAG, arrays->x, n * sizeof(double));
  load(0, indefinite, 1);
  run("factorization", CUDSS_PHASE_FACTORIZATION);
  show_info();
  end();
}

static void other_matrices(void) {
  load(0, indefinite, 1);
  begin("indefinite", CUDSS_MTYPE_SYMMETRIC, CUDSS_MVIEW_LOWER);
  factor();
  int inertia[2] = {-1, -1};
  get("inertia", CUDSS_DATA_INERTIA, inertia, sizeof inertia);
  printf("  %d positive, %d negative\n", inertia[0], inertia[1]);
  solve(1);
  end();

  load(0, definite, -2);
  begin("general", CUDSS_MTYPE_GENERAL, CUDSS_MVIEW_FULL);
  set(CUDSS_CONFIG_IR_N_STEPS, 1);
  factor();
  load(0, indefinite, 0.5);
  run("refactorization", CUDSS_PHASE_REFACTORIZATION);
  solve(1);
  end();
}

static void uniform_batch(void) {
  load(0, definite, -2);
  load(1, indefinite, 0.5);
  begin("uniform batch", CUDSS_MTYPE_GENERAL, CUDSS_MVIEW_FULL);
  set(CUDSS_CONFIG_MATCHING_ALG, 0);
  set(CUDSS_CONFIG_UBATCH_SIZE, most_members);
  factor();
  solve(most_members);
  end();
}

static void schur_complement(void) {
  load(0, definite, 1);
  begin("Schur complement", CUDSS_MTYPE_SYMMETRIC, CUDSS_MVIEW_UPPER);
  set(CUDSS_CONFIG_MATCHING_ALG, 0);
  set(CUDSS_CONFIG_SCHUR_MODE, 1);
  int mask[n] = {0, 1, 1, 0};
  printf("  mask: %d\n",
         cudssDataSet(handle, data, CUDSS_DATA_USER_SCHUR_INDICES, mask, sizeof mask));
  factor();
  int64_t shape[3] = {0};
  get("shape", CUDSS_DATA_SCHUR_SHAPE, shape, sizeof shape);
  printf("  %d x %d, %d entries\n", (int)shape[0], (int)shape[1], (int)shape[2]);
  cudssMatrix_t s;
  cudssMatrixCreateDn(&s, 2, 2, 2, arrays->schur, CUDA_R_64F, CUDSS_LAYOUT_COL_MAJOR);
  get("matrix", CUDSS_DATA_SCHUR_MATRIX, &s, sizeof s);
  show("S", host.schur, 4);
  cudssMatrixDestroy(s);
  run("forward", CUDSS_PHASE_SOLVE_FWD_PERM | CUDSS_PHASE_SOLVE_FWD);
  show("its right-hand side", host.x + 2, 2);
  end();
}

static void hybrid_modes(void) {
  load(0, definite, 1);
  begin("hybrid memory", CUDSS_MTYPE_SPD, CUDSS_MVIEW_UPPER);
  set(CUDSS_CONFIG_HYBRID_MEMORY_MODE, 1);
  run("analysis", CUDSS_PHASE_ANALYSIS);
  int64_t least = 0;
  get("minimum", CUDSS_DATA_HYBRID_DEVICE_MEMORY_MIN, &least, sizeof least);
  printf("  limit: %d\n",
         cudssConfigSet(config, CUDSS_CONFIG_HYBRID_DEVICE_MEMORY_LIMIT, &least, sizeof least));
  run("factorization", CUDSS_PHASE_FACTORIZATION);
  solve(1);
  end();

  load(0, indefinite, 1);
  begin("hybrid execution", CUDSS_MTYPE_SYMMETRIC, CUDSS_MVIEW_UPPER);
  set(CUDSS_CONFIG_HYBRID_EXECUTE_MODE, 1);
  factor();
  solve(1);
  end();
}

int main(void) {
#ifdef ON_GPU
  if (cudaMalloc((void**)&arrays, sizeof *arrays) != cudaSuccess) return skipped;
#endif
  int major = -1;
  cudssGetProperty(MAJOR_VERSION, &major);
  printf("the library %s the header\n", major == CUDSS_VERSION_MAJOR ? "matches" : "belies");
  if (cudssCreate(&handle) != CUDSS_STATUS_SUCCESS) return EXIT_FAILURE;
  definite_matrices();
  other_matrices();
  uniform_batch();
  schur_complement();
  hybrid_modes();
  return cudssDestroy(handle);
}
