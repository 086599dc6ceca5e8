/* The layer libraries, found by name in the folder that is the argument, on two ranks. */
#include <stdio.h>

#include <cudss.h>
#include <dlfcn.h>
#include <mpi.h>

static int failures;

#define EXPECT(condition) (void)((condition) || (++failures, printf("failed: %s\n", #condition)))

static const char* path_of(const char* folder, const char* layer) {
  static char path[4096];
  snprintf(path, sizeof path, "%s/libcudss_%s.so", folder, layer);
  return path;
}

static void square(int task, void* results) { ((int*)results)[task] = task * task; }

static void check_threads(const cudssThreadingInterface_t* layer) {
  int squares[4] = {0};
  layer->cudssParallelFor(layer->cudssGetMaxThreads(), 4, squares, square);
  EXPECT(squares[1] == 1 && squares[2] == 4 && squares[3] == 9);
}

static void check_messages(const cudssDistributedInterface_t* layer, MPI_Comm* world, int rank) {
  int number = rank + 5, result = 0;
  EXPECT(layer->cudssAllreduceHost(&number, &result, 1, CUDA_R_32I, CUDSS_SUM, world, NULL) == 0);
  EXPECT(result == 11);
  EXPECT(layer->cudssReduceDevice(&number, &result, 1, CUDA_R_32I, CUDSS_MIN, 1, world, NULL) == 0);
  EXPECT(result == (rank == 1 ? 5 : 11));
  EXPECT(layer->cudssBcastDevice(&number, 1, CUDA_R_32I, 1, world, NULL) == 0 && number == 6);
  EXPECT(layer->cudssBcastDevice(&number, 1, CUDSS_DATA_TYPE_UNSET, 1, world, NULL) != 0);

  const double whole[] = {1, 2, 3};
  const int counts[] = {1, 2}, starts[] = {2, 0};
  double part[2] = {0};
  EXPECT(layer->cudssScattervHost(rank == 0 ? whole : NULL, counts, starts, CUDA_R_64F, part,
                                  counts[rank], CUDA_R_64F, 0, world, NULL) == 0);
  EXPECT(rank == 0 ? part[0] == 3 : part[0] == 1 && part[1] == 2);
  EXPECT((rank == 0 ? layer->cudssSendHost(part, 1, CUDA_R_64F, 1, 9, world, NULL)
                    : layer->cudssRecvHost(part, 1, CUDA_R_64F, 0, 9, world, NULL)) == 0);
  EXPECT(part[0] == 3);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  check_threads(
      dlsym(dlopen(path_of(argv[1], "mtlayer_gomp"), RTLD_NOW), "cudssThreadingInterface"));
  const char* path = path_of(argv[1], "commlayer_openmpi");
  const cudssDistributedInterface_t* layer =
      dlsym(dlopen(path, RTLD_NOW), "cudssDistributedInterface");
  MPI_Comm world = MPI_COMM_WORLD, alone;
  int rank = -1;
  EXPECT(layer->cudssCommRankHost(&world, &rank) == 0);
  check_messages(layer, &world, rank);

  int size = 0;
  EXPECT(layer->cudssCommSplitHost(&world, rank, 0, &alone) == 0);
  EXPECT(layer->cudssCommSizeHost(&alone, &size) == 0 && size == 1);
  EXPECT(layer->cudssCommFreeHost(&alone) == 0);
  MPI_Finalize();
  return failures;
}
