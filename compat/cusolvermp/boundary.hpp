// What the layer's objects are, and how exceptions become statuses.
#pragma once

#include <corbel/dense.hpp>

#include <cstdint>
#include <functional>
#include <memory>

#include <cusolverMp.h>

namespace corbel::cusolvermp {

/// Valid, but more than this layer does.
class Unsupported : public InputError {
 public:
  using InputError::InputError;
};

/// Ranks and their arrangement. Descriptors keep it alive.
struct Arrangement {
  const void* comm;  ///< as the caller gave it
  dense::GridOrder order;
  Communicator ranks;
  dense::Grid grid;
};

/// Logs the call, and what it throws.
cusolverStatus_t guard(const char* function, const std::function<void()>& body) noexcept;

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) throw InputError(std::string(name) + " is null");
  return *pointer;
}

dense::ScalarType scalar_type(cudaDataType_t type);

/// Without a GPU, the caller's device memory is host memory.
bool has_gpu();
/// Between any two kinds of memory. Waits for the stream.
void copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream);

/// Makes a GPU the current one while it lives, if there is any.
class OnDevice {
 public:
  explicit OnDevice(int device);
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice();

 private:
  int previous_ = -1;
};

/// The ranks of `comm`, if `cal_comm_create` made it, and otherwise null.
const Communicator* find_cal(const void* comm);

}  // namespace corbel::cusolvermp

// NOLINTBEGIN(readability-identifier-naming)
struct cusolverMpHandle {
  int device;
  cudaStream_t stream;
};

struct cusolverMpGrid {
  std::shared_ptr<corbel::cusolvermp::Arrangement> arrangement;
};

struct cusolverMpMatrixDescriptor {
  std::shared_ptr<corbel::cusolvermp::Arrangement> arrangement;
  corbel::dense::ScalarType type;
  corbel::dense::Layout layout;
};
// NOLINTEND(readability-identifier-naming)
