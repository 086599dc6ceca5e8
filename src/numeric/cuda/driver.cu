// Questions put to the driver directly, since the runtime would start it in order to answer them.
#include "numeric/cuda/driver.hpp"

#include <atomic>

#include <cuda.h>
#include <cuda_runtime.h>

#include "core/system.hpp"
#include "numeric/cuda/executor.hpp"

namespace corbel::cuda {
namespace {

/// Calls a function of the driver if the process has loaded that, and returns whether it succeeded.
template <class Function>
class DriverCall {
 public:
  explicit constexpr DriverCall(const char* name) : name_(name) {}

  template <class... Arguments>
  bool operator()(Arguments... arguments) {
    if (address_ == nullptr) address_ = system::find_loaded_symbol("/libcuda.so", name_);
    auto* function = reinterpret_cast<Function*>(address_.load());
    return function != nullptr && function(arguments...) == CUDA_SUCCESS;
  }

 private:
  const char* name_;
  std::atomic<void*> address_ = nullptr;
};

DriverCall<CUresult(CUcontext*)> current_context("cuCtxGetCurrent");
DriverCall<CUresult(CUdevice, unsigned*, int*)> primary_state("cuDevicePrimaryCtxGetState");
/// Unlike its singular form, this takes host memory for no error, which would alarm sanitizers.
DriverCall<CUresult(unsigned, CUpointer_attribute*, void**, CUdeviceptr)> pointer_attributes(
    "cuPointerGetAttributes");

__global__ void probe() {}

}  // namespace

bool gpu_is_started() {
  CUcontext context = nullptr;
  if (!current_context(&context)) return false;
  if (context != nullptr) return true;
  // A thread that has chosen no device uses the first.
  unsigned flags = 0;
  int active = 0;
  return primary_state(0, &flags, &active) && active != 0;
}

bool is_device_memory(const void* pointer) {
  unsigned type = 0;
  void* answer = &type;
  CUpointer_attribute question = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  return pointer != nullptr &&
         pointer_attributes(1U, &question, &answer, reinterpret_cast<CUdeviceptr>(pointer)) &&
         type == CU_MEMORYTYPE_DEVICE;
}

bool has_kernels_for(int capability) {
  bool older_code = false;
  for (const int architecture : {__CUDA_ARCH_LIST__}) {
    const int built = architecture / 10;
    if (built > capability) continue;
    if (built / 10 == capability / 10) return true;
    older_code = true;
  }
  if (!older_code) return false;
  cudaFuncAttributes attributes{};
  if (cudaFuncGetAttributes(&attributes, probe) == cudaSuccess) return true;
  cudaGetLastError();
  return false;
}

}  // namespace corbel::cuda
