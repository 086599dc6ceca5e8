#include "boundary.hpp"

#include <cstring>
#include <new>

#include "comm/gpu.hpp"
#include "core/log.hpp"

namespace corbel::cusolvermp {
namespace {

cusolverStatus_t status_of(Status status) {
  switch (status) {
    case Status::invalid_input:
      return CUSOLVER_STATUS_INVALID_VALUE;
    case Status::out_of_memory:
      return CUSOLVER_STATUS_ALLOC_FAILED;
    case Status::communication_failure:
    case Status::interrupted:
      return CUSOLVER_STATUS_INTERNAL_ERROR;
    default:
      return CUSOLVER_STATUS_EXECUTION_FAILED;
  }
}

}  // namespace

cusolverStatus_t guard(const char* function, const std::function<void()>& body) noexcept {
  const auto failed = [&](const std::exception& error, cusolverStatus_t status) {
    log_line(LogLevel::error, "{}: {}", function, error.what());
    return status;
  };
  try {
    log_line(LogLevel::phase, "{}", function);
    body();
    return CUSOLVER_STATUS_SUCCESS;
  } catch (const Unsupported& error) {
    return failed(error, CUSOLVER_STATUS_NOT_SUPPORTED);
  } catch (const Error& error) {
    return failed(error, status_of(error.status()));
  } catch (const std::bad_alloc&) {
    return CUSOLVER_STATUS_ALLOC_FAILED;
  } catch (const std::exception& error) {
    return failed(error, CUSOLVER_STATUS_INTERNAL_ERROR);
  }
}

dense::ScalarType scalar_type(cudaDataType_t type) {
  switch (type) {
    case CUDA_R_32F:
      return dense::ScalarType::real_single;
    case CUDA_R_64F:
      return dense::ScalarType::real_double;
    case CUDA_C_32F:
      return dense::ScalarType::complex_single;
    case CUDA_C_64F:
      return dense::ScalarType::complex_double;
    default:
      throw Unsupported("the data type must be CUDA_R_32F, CUDA_R_64F, CUDA_C_32F or CUDA_C_64F");
  }
}

bool has_gpu() {
  static const bool found = comm::gpu::count() > 0;
  return found;
}

void copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  if (bytes == 0) return;
  if (has_gpu()) {
    comm::gpu::copy_and_finish(to, from, bytes, stream);
  } else {
    std::memcpy(to, from, bytes);
  }
}

OnDevice::OnDevice(int device) {
  if (!has_gpu()) return;
  if (device < 0 || device >= comm::gpu::count()) {
    throw InputError(fmt::format("there is no GPU {} among {}", device, comm::gpu::count()));
  }
  if (const int current = comm::gpu::current(); current != device) {
    comm::gpu::select(device);
    previous_ = current;
  }
}

OnDevice::~OnDevice() {
  try {
    if (previous_ >= 0) comm::gpu::select(previous_);
  } catch (const Error& error) {
    log_line(LogLevel::error, "{}", error.what());
  }
}

}  // namespace corbel::cusolvermp
