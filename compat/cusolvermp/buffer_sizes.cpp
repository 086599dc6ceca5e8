// The sizes of workspace. Corbel has its own, so no argument bears on them.
#include "boundary.hpp"

using namespace corbel::cusolvermp;

namespace {

cusolverStatus_t answer(const char* function, cusolverMpHandle_t handle, size_t* device_bytes,
                        size_t* host_bytes) {
  // Not 0, since clients take a null pointer from malloc for a failure.
  constexpr size_t token_bytes = 256;
  return guard(function, [&] {
    required(handle, "handle");
    required(device_bytes, "device_bytes") = token_bytes;
    required(host_bytes, "host_bytes") = token_bytes;
  });
}

}  // namespace

cusolverStatus_t cusolverMpGetrf_bufferSize(cusolverMpHandle_t handle, int64_t, int64_t,
                                            const void*, int64_t, int64_t,
                                            cusolverMpMatrixDescriptor_t, const int64_t*,
                                            cudaDataType_t, size_t* device_bytes,
                                            size_t* host_bytes) {
  return answer(__func__, handle, device_bytes, host_bytes);
}

cusolverStatus_t cusolverMpGetrs_bufferSize(cusolverMpHandle_t handle, cublasOperation_t, int64_t,
                                            int64_t, const void*, int64_t, int64_t,
                                            cusolverMpMatrixDescriptor_t, const int64_t*,
                                            const void*, int64_t, int64_t,
                                            cusolverMpMatrixDescriptor_t, cudaDataType_t,
                                            size_t* device_bytes, size_t* host_bytes) {
  return answer(__func__, handle, device_bytes, host_bytes);
}

cusolverStatus_t cusolverMpPotrf_bufferSize(cusolverMpHandle_t handle, cublasFillMode_t, int64_t,
                                            const void*, int64_t, int64_t,
                                            cusolverMpMatrixDescriptor_t, cudaDataType_t,
                                            size_t* device_bytes, size_t* host_bytes) {
  return answer(__func__, handle, device_bytes, host_bytes);
}

cusolverStatus_t cusolverMpPotrs_bufferSize(cusolverMpHandle_t handle, cublasFillMode_t, int64_t,
                                            int64_t, const void*, int64_t, int64_t,
                                            cusolverMpMatrixDescriptor_t, const void*, int64_t,
                                            int64_t, cusolverMpMatrixDescriptor_t, cudaDataType_t,
                                            size_t* device_bytes, size_t* host_bytes) {
  return answer(__func__, handle, device_bytes, host_bytes);
}

cusolverStatus_t cusolverMpGeqrf_bufferSize(cusolverMpHandle_t handle, int64_t, int64_t,
                                            const void*, int64_t, int64_t,
                                            cusolverMpMatrixDescriptor_t, cudaDataType_t,
                                            size_t* device_bytes, size_t* host_bytes) {
  return answer(__func__, handle, device_bytes, host_bytes);
}

cusolverStatus_t cusolverMpOrmqr_bufferSize(cusolverMpHandle_t handle, cublasSideMode_t,
                                            cublasOperation_t, int64_t, int64_t, int64_t,
                                            const void*, int64_t, int64_t,
                                            cusolverMpMatrixDescriptor_t, const void*, const void*,
                                            int64_t, int64_t, cusolverMpMatrixDescriptor_t,
                                            cudaDataType_t, size_t* device_bytes,
                                            size_t* host_bytes) {
  return answer(__func__, handle, device_bytes, host_bytes);
}

cusolverStatus_t cusolverMpOrgqr_bufferSize(cusolverMpHandle_t handle, int64_t, int64_t, int64_t,
                                            const void*, int64_t, int64_t,
                                            cusolverMpMatrixDescriptor_t, const void*,
                                            cudaDataType_t, size_t* device_bytes,
                                            size_t* host_bytes) {
  return answer(__func__, handle, device_bytes, host_bytes);
}

cusolverStatus_t cusolverMpGels_bufferSize(cusolverMpHandle_t handle, cublasOperation_t, int64_t,
                                           int64_t, int64_t, const void*, int64_t, int64_t,
                                           cusolverMpMatrixDescriptor_t, const void*, int64_t,
                                           int64_t, cusolverMpMatrixDescriptor_t, cudaDataType_t,
                                           size_t* device_bytes, size_t* host_bytes) {
  return answer(__func__, handle, device_bytes, host_bytes);
}

cusolverStatus_t cusolverMpSyevd_bufferSize(cusolverMpHandle_t handle, const char*,
                                            cublasFillMode_t, int64_t, const void*, int64_t,
                                            int64_t, cusolverMpMatrixDescriptor_t, const void*,
                                            const void*, int64_t, int64_t,
                                            cusolverMpMatrixDescriptor_t, cudaDataType_t,
                                            size_t* device_bytes, size_t* host_bytes) {
  return answer(__func__, handle, device_bytes, host_bytes);
}

cusolverStatus_t cusolverMpSygvd_bufferSize(cusolverMpHandle_t handle, cusolverEigType_t,
                                            cusolverEigMode_t, cublasFillMode_t, int64_t, int64_t,
                                            int64_t, cusolverMpMatrixDescriptor_t, int64_t, int64_t,
                                            cusolverMpMatrixDescriptor_t, int64_t, int64_t,
                                            cusolverMpMatrixDescriptor_t, cudaDataType_t,
                                            size_t* device_bytes, size_t* host_bytes) {
  return answer(__func__, handle, device_bytes, host_bytes);
}

cusolverStatus_t cusolverMpGesvd_bufferSize(
    cusolverMpHandle_t handle, cusolverMpGesvdDescriptor_t, cusolverEigMode_t, cusolverEigMode_t,
    int64_t, int64_t, const void*, int64_t, int64_t, cusolverMpMatrixDescriptor_t, const void*,
    const void*, int64_t, int64_t, cusolverMpMatrixDescriptor_t, const void*, int64_t, int64_t,
    cusolverMpMatrixDescriptor_t, cudaDataType_t, size_t* device_bytes, size_t* host_bytes) {
  return answer(__func__, handle, device_bytes, host_bytes);
}
