// The communication layer whose device communicator is NCCL's, and whose host one is MPI's.
#include <cstddef>
#include <stdexcept>

#include <nccl.h>

#include "mpi_table.hpp"
#include "own_layer.hpp"

namespace corbel::cudss {
namespace {

ncclComm_t communicator(const void* address) { return *static_cast<const ncclComm_t*>(address); }

/// Some numbers as NCCL counts them: a complex one is two.
struct Numbers {
  Numbers(int given, cudaDataType_t given_type) : count(given) {
    if (given_type == CUDA_C_32F || given_type == CUDA_C_64F) count *= 2;
    if (given_type == CUDA_R_32F || given_type == CUDA_C_32F) {
      type = ncclFloat32;
    } else if (given_type == CUDA_R_32I) {
      type = ncclInt32;
    } else if (given_type == CUDA_R_64I) {
      type = ncclInt64;
    } else if (given_type != CUDA_R_64F && given_type != CUDA_C_64F) {
      throw std::invalid_argument("the data type is unknown");
    }
  }

  [[nodiscard]] std::size_t bytes() const {
    return count * (type == ncclFloat32 || type == ncclInt32 ? 4 : 8);
  }

  std::size_t count;
  ncclDataType_t type = ncclFloat64;
};

ncclRedOp_t nccl_operation(cudssOpType_t operation) {
  return operation == CUDSS_SUM ? ncclSum : operation == CUDSS_MAX ? ncclMax : ncclMin;
}

int rank(void* comm, int* result) { return ncclCommUserRank(communicator(comm), result); }
int size(void* comm, int* result) { return ncclCommCount(communicator(comm), result); }

int send(const void* from, int count, cudaDataType_t type, int target, int /*tag*/, void* comm,
         cudaStream_t stream) {
  const Numbers numbers(count, type);
  return ncclSend(from, numbers.count, numbers.type, target, communicator(comm), stream);
}

int receive(void* to, int count, cudaDataType_t type, int source, int /*tag*/, void* comm,
            cudaStream_t stream) {
  const Numbers numbers(count, type);
  return ncclRecv(to, numbers.count, numbers.type, source, communicator(comm), stream);
}

int broadcast(void* array, int count, cudaDataType_t type, int root, void* comm,
              cudaStream_t stream) {
  const Numbers numbers(count, type);
  return ncclBroadcast(array, array, numbers.count, numbers.type, root, communicator(comm), stream);
}

int reduce(const void* from, void* to, int count, cudaDataType_t type, cudssOpType_t operation,
           int root, void* comm, cudaStream_t stream) {
  const Numbers numbers(count, type);
  return ncclReduce(from, to, numbers.count, numbers.type, nccl_operation(operation), root,
                    communicator(comm), stream);
}

int reduce_to_all(const void* from, void* to, int count, cudaDataType_t type,
                  cudssOpType_t operation, void* comm, cudaStream_t stream) {
  const Numbers numbers(count, type);
  return ncclAllReduce(from, to, numbers.count, numbers.type, nccl_operation(operation),
                       communicator(comm), stream);
}

int scatter(const void* from, const int* counts, const int* starts, cudaDataType_t from_type,
            void* to, int count, cudaDataType_t to_type, int root, void* comm,
            cudaStream_t stream) {
  int own = 0;
  int ranks = 0;
  if (rank(comm, &own) != 0 || size(comm, &ranks) != 0) return ncclInvalidArgument;
  // Nothing may throw inside the group.
  const std::size_t from_bytes = Numbers(1, from_type).bytes();
  const std::size_t to_bytes = Numbers(count, to_type).bytes();
  int failure = ncclGroupStart();
  for (int r = 0; own == root && r < ranks && failure == 0; ++r) {
    failure = ncclSend(static_cast<const std::byte*>(from) + starts[r] * from_bytes,
                       counts[r] * from_bytes, ncclInt8, r, communicator(comm), stream);
  }
  if (failure == 0) failure = ncclRecv(to, to_bytes, ncclInt8, root, communicator(comm), stream);
  const int ending = ncclGroupEnd();
  return failure != 0 ? failure : ending;
}

int split(const void* comm, int color, int key, void* part) {
  return ncclCommSplit(communicator(comm), color, key, static_cast<ncclComm_t*>(part), nullptr);
}

int release(void* comm) { return ncclCommDestroy(communicator(comm)); }

cudssDistributedInterface_t nccl_table() noexcept {
  cudssDistributedInterface_t table = mpi_table();
  table.cudssCommRankDevice = rank;
  table.cudssCommSizeDevice = size;
  table.cudssSendDevice = guarded<send>;
  table.cudssRecvDevice = guarded<receive>;
  table.cudssBcastDevice = guarded<broadcast>;
  table.cudssReduceDevice = guarded<reduce>;
  table.cudssAllreduceDevice = guarded<reduce_to_all>;
  table.cudssScattervDevice = guarded<scatter>;
  table.cudssCommSplitDevice = split;
  table.cudssCommFreeDevice = release;
  return table;
}

}  // namespace
}  // namespace corbel::cudss

// NOLINTBEGIN(readability-identifier-naming)
cudssDistributedInterface_t cudssDistributedInterface = corbel::cudss::nccl_table();
corbel::cudss::OwnLayer cudssOwnLayer{corbel::cudss::mpi_handle, true};
// NOLINTEND(readability-identifier-naming)
