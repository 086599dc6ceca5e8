// CAL's communicator, over the caller's allgather.
#include <mutex>
#include <set>

#include "boundary.hpp"
#include "comm/gpu.hpp"

struct cal_comm {  // NOLINT(readability-identifier-naming)
  corbel::Communicator ranks;
};

namespace corbel::cusolvermp {
namespace {

/// A grid takes these and NCCL's communicators through one pointer.
std::mutex mutex;
std::set<const void*> living;

void check(calError_t result, const char* callback) {
  if (result == CAL_OK) return;
  throw CommunicationError(std::string(callback) + " returned " + std::to_string(result));
}

Allgather allgather_of(const cal_comm_create_params_t& callbacks) {
  return [callbacks](const void* mine, void* all, std::size_t bytes) {
    void* request = nullptr;
    check(callbacks.allgather(const_cast<void*>(mine), all, bytes, callbacks.data, &request),
          "allgather");
    return [callbacks, request] {
      const calError_t result = callbacks.req_test(request);
      if (result == CAL_ERROR_INPROGRESS) return false;
      check(result, "req_test");
      check(callbacks.req_free(request), "req_free");
      return true;
    };
  };
}

calError_t guard_cal(const char* function, const std::function<void()>& body) {
  switch (guard(function, body)) {
    case CUSOLVER_STATUS_SUCCESS:
      return CAL_OK;
    case CUSOLVER_STATUS_INVALID_VALUE:
      return CAL_ERROR_INVALID_PARAMETER;
    case CUSOLVER_STATUS_EXECUTION_FAILED:
      return CAL_ERROR_CUDA;
    default:
      return CAL_ERROR;
  }
}

const Communicator& ranks_of(cal_comm_t comm) {
  if (const Communicator* ranks = find_cal(comm)) return *ranks;
  throw InputError("the communicator is null, or has been destroyed");
}

}  // namespace

const Communicator* find_cal(const void* comm) {
  const std::lock_guard lock(mutex);
  return living.contains(comm) ? &static_cast<const cal_comm*>(comm)->ranks : nullptr;
}

}  // namespace corbel::cusolvermp

using namespace corbel;
using namespace corbel::cusolvermp;

calError_t cal_comm_create(cal_comm_create_params_t params, cal_comm_t* comm) {
  return guard_cal(__func__, [&] {
    required(comm, "comm") = nullptr;
    if (!params.allgather || !params.req_test || !params.req_free) {
      throw InputError("a callback is null");
    }
    const OnDevice device(params.local_device);
    auto made = std::make_unique<cal_comm>(
        cal_comm{Communicator::from_allgather(params.rank, params.nranks, allgather_of(params))});
    const std::lock_guard lock(mutex);
    living.insert(made.get());
    *comm = made.release();
  });
}

calError_t cal_comm_destroy(cal_comm_t comm) {
  return guard_cal(__func__, [&] {
    ranks_of(comm);
    const std::unique_ptr<cal_comm> last(comm);
    const std::lock_guard lock(mutex);
    living.erase(comm);
  });
}

calError_t cal_stream_sync(cal_comm_t comm, cudaStream_t stream) {
  return guard_cal(__func__, [&] {
    ranks_of(comm);
    if (has_gpu()) comm::gpu::finish(stream);
  });
}

calError_t cal_comm_barrier(cal_comm_t comm, cudaStream_t stream) {
  return guard_cal(__func__, [&] {
    ranks_of(comm).together([&] {
      if (has_gpu()) comm::gpu::finish(stream);
    });
  });
}

calError_t cal_comm_get_rank(cal_comm_t comm, int* rank) {
  return guard_cal(__func__, [&] { required(rank, "rank") = ranks_of(comm).rank(); });
}

calError_t cal_comm_get_size(cal_comm_t comm, int* size) {
  return guard_cal(__func__, [&] { required(size, "size") = ranks_of(comm).size(); });
}

calError_t cal_get_rank(cal_comm_t comm, int* rank) { return cal_comm_get_rank(comm, rank); }
calError_t cal_get_comm_size(cal_comm_t comm, int* size) { return cal_comm_get_size(comm, size); }
