#include "thread_layer.hpp"

#include <cstring>

#include <cudss_distributed_interface.h>

namespace corbel::test {
namespace {

int rank_of(void* comm, int* rank) {
  *rank = static_cast<ThreadRank*>(comm)->rank;
  return 0;
}

int size_of(void* comm, int* size) {
  *size = static_cast<int>(static_cast<ThreadRank*>(comm)->world->terms.size());
  return 0;
}

int sum_on_host(const void* from, void* to, int count, cudaDataType_t type, cudssOpType_t operation,
                void* comm, cudaStream_t /*stream*/) {
  if (type != CUDA_R_32I || operation != CUDSS_SUM) return 1;
  const ThreadRank& own = *static_cast<ThreadRank*>(comm);
  const auto* first = static_cast<const std::int32_t*>(from);
  own.world->terms[own.rank].assign(first, first + count);
  if (own.corrupts) own.world->terms[own.rank].back() ^= 1;
  own.world->meeting.arrive_and_wait();
  std::vector<std::uint32_t> sums(count);
  for (const std::vector<std::int32_t>& terms : own.world->terms) {
    for (int k = 0; k < count; ++k) sums[k] += terms.at(k);
  }
  own.world->meeting.arrive_and_wait();
  std::memcpy(to, sums.data(), count * sizeof(std::int32_t));
  return 0;
}

int sum_on_device(const void* from, void* to, int count, cudaDataType_t type,
                  cudssOpType_t operation, void* comm, cudaStream_t stream) {
  const auto copy = static_cast<ThreadRank*>(comm)->copy;
  std::vector<std::int32_t> numbers(count);
  copy(numbers.data(), from, count * sizeof(std::int32_t));
  const int status =
      sum_on_host(numbers.data(), numbers.data(), count, type, operation, comm, stream);
  copy(to, numbers.data(), count * sizeof(std::int32_t));
  return status;
}

constexpr cudssDistributedInterface_t table() {
  cudssDistributedInterface_t functions{};
  functions.cudssCommRankHost = functions.cudssCommRankDevice = rank_of;
  functions.cudssCommSizeHost = functions.cudssCommSizeDevice = size_of;
  functions.cudssAllreduceHost = sum_on_host;
  functions.cudssAllreduceDevice = sum_on_device;
  return functions;
}

}  // namespace

const char* thread_layer() { return "libcorbel_thread_layer.so"; }

}  // namespace corbel::test

// NOLINTNEXTLINE(readability-identifier-naming)
cudssDistributedInterface_t cudssDistributedInterface = corbel::test::table();
