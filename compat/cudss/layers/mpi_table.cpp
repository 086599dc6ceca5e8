#include "mpi_table.hpp"

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <vector>

#include <mpi.h>

#include "device.hpp"
#include "property.hpp"

namespace corbel::cudss {
namespace {

MPI_Comm communicator(const void* address) { return *static_cast<const MPI_Comm*>(address); }

MPI_Datatype mpi_type(cudaDataType_t type) {
  switch (type) {
    case CUDA_R_32F:
      return MPI_FLOAT;
    case CUDA_R_64F:
      return MPI_DOUBLE;
    case CUDA_C_32F:
      return MPI_C_FLOAT_COMPLEX;
    case CUDA_C_64F:
      return MPI_C_DOUBLE_COMPLEX;
    case CUDA_R_32I:
      return MPI_INT32_T;
    case CUDA_R_64I:
      return MPI_INT64_T;
    default:
      throw std::invalid_argument("the data type is unknown");
  }
}

MPI_Op mpi_operation(cudssOpType_t operation) {
  return operation == CUDSS_SUM ? MPI_SUM : operation == CUDSS_MAX ? MPI_MAX : MPI_MIN;
}

/// An array's image in host memory.
class Staged {
 public:
  Staged(int count, cudaDataType_t type, cudaStream_t stream) : stream_(usable_stream(stream)) {
    int size = 0;
    MPI_Type_size(mpi_type(type), &size);
    bytes_.resize(static_cast<std::size_t>(count) * size);
  }

  [[nodiscard]] void* data() { return bytes_.data(); }
  void* load(const void* from) {
    copy_bytes(data(), from, bytes_.size(), stream_);
    return data();
  }
  /// Passes on the status of the call that filled the image.
  int store(void* to, int status) {
    if (status == MPI_SUCCESS) copy_bytes(to, data(), bytes_.size(), stream_);
    return status;
  }

 private:
  std::vector<std::byte> bytes_;
  cudaStream_t stream_;
};

int rank(void* comm, int* result) { return MPI_Comm_rank(communicator(comm), result); }
int size(void* comm, int* result) { return MPI_Comm_size(communicator(comm), result); }

bool is_rank(void* comm, int root) {
  int own = -1;
  rank(comm, &own);
  return own == root;
}

int send(const void* from, int count, cudaDataType_t type, int target, int tag, void* comm,
         cudaStream_t stream) {
  Staged data(count, type, stream);
  return MPI_Send(data.load(from), count, mpi_type(type), target, tag, communicator(comm));
}

int receive(void* to, int count, cudaDataType_t type, int source, int tag, void* comm,
            cudaStream_t stream) {
  Staged data(count, type, stream);
  return data.store(to, MPI_Recv(data.load(to), count, mpi_type(type), source, tag,
                                 communicator(comm), MPI_STATUS_IGNORE));
}

int broadcast(void* array, int count, cudaDataType_t type, int root, void* comm,
              cudaStream_t stream) {
  Staged data(count, type, stream);
  if (is_rank(comm, root)) data.load(array);
  return data.store(array, MPI_Bcast(data.data(), count, mpi_type(type), root, communicator(comm)));
}

int reduce(const void* from, void* to, int count, cudaDataType_t type, cudssOpType_t operation,
           int root, void* comm, cudaStream_t stream) {
  Staged terms(count, type, stream);
  Staged result(is_rank(comm, root) ? count : 0, type, stream);
  return result.store(to, MPI_Reduce(terms.load(from), result.data(), count, mpi_type(type),
                                     mpi_operation(operation), root, communicator(comm)));
}

int reduce_to_all(const void* from, void* to, int count, cudaDataType_t type,
                  cudssOpType_t operation, void* comm, cudaStream_t stream) {
  Staged data(count, type, stream);
  return data.store(to, MPI_Allreduce(MPI_IN_PLACE, data.load(from), count, mpi_type(type),
                                      mpi_operation(operation), communicator(comm)));
}

int scatter(const void* from, const int* counts, const int* starts, cudaDataType_t from_type,
            void* to, int count, cudaDataType_t to_type, int root, void* comm,
            cudaStream_t stream) {
  int ranks = 0;
  if (is_rank(comm, root)) size(comm, &ranks);
  int extent = 0;
  for (int r = 0; r < ranks; ++r) extent = std::max(extent, starts[r] + counts[r]);
  Staged whole(extent, from_type, stream);
  Staged part(count, to_type, stream);
  return part.store(
      to, MPI_Scatterv(whole.load(from), counts, starts, mpi_type(from_type), part.data(), count,
                       mpi_type(to_type), root, communicator(comm)));
}

int split(const void* comm, int color, int key, void* part) {
  return MPI_Comm_split(communicator(comm), color, key, static_cast<MPI_Comm*>(part));
}

int release(void* comm) { return MPI_Comm_free(static_cast<MPI_Comm*>(comm)); }

}  // namespace

cudssDistributedInterface_t mpi_table() noexcept {
  // clang-format off
  return {rank, size, guarded<send>, guarded<receive>, guarded<broadcast>, guarded<reduce>,
          guarded<reduce_to_all>, guarded<scatter>, split, release,
          rank, size, guarded<send>, guarded<receive>, guarded<broadcast>, guarded<reduce>,
          guarded<reduce_to_all>, guarded<scatter>, split, release,
          layer_property};
  // clang-format on
}

int mpi_handle(const void* comm) { return static_cast<int>(MPI_Comm_c2f(communicator(comm))); }

}  // namespace corbel::cudss
