/* MGMN and MG mode under mpirun, for either interface, through the layer library that is the
 * argument. Each process has some rows of a second difference, with two right-hand sides, and gets
 * all of x. CORBEL_CUDSS_DEVICE=gpu takes the work to a card. */
#include <math.h>
#include <stdio.h>

#include <cudss.h>
#include <mpi.h>

enum { own_rows = 100, most_rows = 16 * own_rows };

static int failures;

#define EXPECT(condition) (void)((condition) || (++failures, printf("failed: %s\n", #condition)))
#define CALL(call) EXPECT((call) == CUDSS_STATUS_SUCCESS)

#if CUDSS_VERSION >= 800
#define COMMUNICATOR CUDSS_DATA_COMM_HOST
#define INDEX_TYPES CUDA_R_32I, CUDA_R_32I
#else
#define COMMUNICATOR CUDSS_DATA_COMM
#define INDEX_TYPES CUDA_R_32I
#define CUDSS_CONFIG_HYBRID_MEMORY_MODE CUDSS_CONFIG_HYBRID_MODE
#endif

/* As MFEM does, this gives whole rows with the view UPPER, and n as the leading dimension. */
static void solve_on(cudssHandle_t handle, MPI_Comm communicator, int gpus) {
  int rank, size;
  MPI_Comm_rank(communicator, &rank);
  MPI_Comm_size(communicator, &size);
  const int n = own_rows * size, first = own_rows * rank;
  int offsets[own_rows + 1] = {0}, indices[3 * own_rows], count = 0;
  double values[3 * own_rows], right_sides[2 * most_rows] = {0}, solutions[2 * most_rows] = {0};
  for (int i = first; i < first + own_rows; ++i) {
    for (int j = i > 0 ? i - 1 : 0; j <= i + 1 && j < n; ++j, ++count) {
      indices[count] = j;
      values[count] = i == j ? 2 : -1;
      right_sides[i - first] += values[count] * j;
      right_sides[i - first + n] += values[count] * (j + n);
    }
    offsets[i - first + 1] = count;
  }

  cudssConfig_t config;
  cudssData_t data;
  cudssMatrix_t a, x, b;
  CALL(cudssConfigCreate(&config));
  const int on = 1;
  CALL(cudssConfigSet(config, CUDSS_CONFIG_HYBRID_MEMORY_MODE, &on, sizeof on));
  CALL(cudssConfigSet(config, CUDSS_CONFIG_DEVICE_COUNT, &gpus, sizeof gpus));
  CALL(cudssDataCreate(handle, &data));
  CALL(cudssDataSet(handle, data, COMMUNICATOR, &communicator, sizeof(MPI_Comm*)));
  CALL(cudssMatrixCreateCsr(&a, n, n, 3 * n - 2, offsets, NULL, indices, values, INDEX_TYPES,
                            CUDA_R_64F, CUDSS_MTYPE_SPD, CUDSS_MVIEW_UPPER, CUDSS_BASE_ZERO));
  CALL(cudssMatrixCreateDn(&b, n, 2, n, right_sides, CUDA_R_64F, CUDSS_LAYOUT_COL_MAJOR));
  CALL(cudssMatrixCreateDn(&x, n, 2, n, solutions, CUDA_R_64F, CUDSS_LAYOUT_COL_MAJOR));
  CALL(cudssMatrixSetDistributionRow1d(a, first, first + own_rows - 1));
  CALL(cudssMatrixSetDistributionRow1d(b, first, first + own_rows - 1));
  CALL(cudssMatrixSetDistributionRow1d(x, 0, n - 1));
  CALL(cudssExecute(handle, CUDSS_PHASE_ANALYSIS, config, data, a, x, b));
  int64_t bytes[16] = {0}, least = -1;
  CALL(cudssDataGet(handle, data, CUDSS_DATA_MEMORY_ESTIMATES, bytes, sizeof bytes, NULL));
  CALL(cudssDataGet(handle, data, CUDSS_DATA_HYBRID_DEVICE_MEMORY_MIN, &least, sizeof least, NULL));
  EXPECT(bytes[3] > 0 && bytes[4] == least);
  CALL(cudssConfigSet(config, CUDSS_CONFIG_HYBRID_DEVICE_MEMORY_LIMIT, &least, sizeof least));
  CALL(cudssExecute(handle, CUDSS_PHASE_FACTORIZATION | CUDSS_PHASE_SOLVE, config, data, a, x, b));
  for (int k = 0; k < 2 * n; ++k) EXPECT(fabs(solutions[k] - k) < 1e-7);
  CALL(cudssMatrixDestroy(a));
  CALL(cudssMatrixDestroy(b));
  CALL(cudssMatrixDestroy(x));
  CALL(cudssDataDestroy(handle, data));
  CALL(cudssConfigDestroy(config));
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  cudssHandle_t handle;
  const int gpus[] = {0, 0};
  CALL(cudssCreateMg(&handle, 2, gpus));
  CALL(cudssSetCommLayer(handle, argv[1]));
  solve_on(handle, MPI_COMM_WORLD, 1);
  solve_on(handle, MPI_COMM_SELF, 2);
  CALL(cudssDestroy(handle));
  MPI_Finalize();
  return failures;
}
