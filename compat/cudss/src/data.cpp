// Creating data objects, and setting their parameters.
#include "data.hpp"

#include <cstring>
#include <numeric>

#include "handle.hpp"
#include "trouble.hpp"

namespace corbel::cudss {
namespace {

/// Null or no bytes withdraws the array.
Bytes copy_of(const void* value, std::size_t bytes, cudaStream_t stream) {
  if (value == nullptr && bytes > 0) invalid("the value is null, but has ", bytes, " bytes");
  return fetch(value, bytes, stream);
}

void set_info(cudssData& data, const Bytes& value) {
  int info = 0;
  if (value.size() != sizeof info) invalid("INFO has 4 bytes, not ", value.size());
  std::memcpy(&info, value.data(), sizeof info);
  if (!data.system) return;
  for (Member& member : data.system->members) member.info = info;
}

void set(cudssData& data, cudssDataParam_t parameter, const void* value, std::size_t bytes,
         cudaStream_t stream) {
  switch (parameter) {
    case CUDSS_DATA_INFO:
      return set_info(data, copy_of(value, bytes, stream));
    case CUDSS_DATA_USER_PERM:
      data.permutation = copy_of(value, bytes, stream);
      return;
    case CUDSS_DATA_USER_SCHUR_INDICES:
      data.schur_mask = copy_of(value, bytes, stream);
      return;
    case CUDSS_DATA_UBATCH_MASK:
      data.batch_mask = copy_of(value, bytes, stream);
      return;
    case CUDSS_DATA_USER_HOST_INTERRUPT:
      data.interrupt = static_cast<const int*>(value);
      return;
    case CUDSS_DATA_COMM_DEVICE:
      data.communicators.device = const_cast<void*>(value);
      return data.processes.reset();
    case CUDSS_DATA_COMM_HOST:
      data.communicators.host = const_cast<void*>(value);
      return data.processes.reset();
    case CUDSS_DATA_USER_ND_PARTITION_TREE:
      return log(Level::hint, "Corbel builds its tree from the permutation alone");
    case CUDSS_DATA_SCHUR_MATRIX:
      unsupported("hand the matrix for the Schur complement to cudssDataGet, which fills it");
    default:
      invalid("this parameter is a result, which can only be read");
  }
}

}  // namespace

std::vector<std::int64_t> System::visible_members() const {
  std::vector<std::int64_t> visible(chosen_member < 0 ? size() : 1);
  std::iota(visible.begin(), visible.end(), chosen_member < 0 ? 0 : chosen_member);
  return visible;
}

cudssDataParam_t data_parameter(int number) {
  // 0.7 has one communicator, so those after it are one lower.
  const int shifted = speaks_0_7() && number >= CUDSS_DATA_COMM_HOST ? 1 : 0;
  const int last = speaks_0_7() ? CUDSS_DATA_USER_HOST_INTERRUPT : CUDSS_DATA_FLOPS;
  if (number < 0 || number > last - shifted) invalid("there is no data parameter ", number);
  return static_cast<cudssDataParam_t>(number + shifted);
}

}  // namespace corbel::cudss

using namespace corbel::cudss;

System& cudssData::analysed(cudaStream_t stream) {
  if (!system) invalid("there is no analysis; CUDSS_PHASE_ANALYSIS must succeed first");
  if (system->stream != stream) system->engine->set_stream(stream);
  system->stream = stream;
  return *system;
}

void cudssData::drop_system(cudaStream_t stream) {
  if (system) warn_of_unread_trouble(analysed(stream));
  system.reset();
}

cudssStatus_t cudssDataCreate(cudssHandle_t handle, cudssData_t* data) {
  return guard(__func__, [&] {
    live(handle);
    create(data, [] { return cudssData{}; });
  });
}

cudssStatus_t cudssDataDestroy(cudssHandle_t handle, cudssData_t data) {
  return guard(__func__, [&] {
    // A garbage collector may have destroyed the handle first.
    live(data).drop_system(is_listed(handle, ObjectKind::handle) ? handle->stream : nullptr);
    destroy(data);
  });
}

cudssStatus_t cudssDataSet(cudssHandle_t handle, cudssData_t data, cudssDataParam_t parameter,
                           const void* value, size_t bytes) {
  return guard(__func__, [&] {
    const cudaStream_t stream = live(handle).stream;
    set(live(data), data_parameter(parameter), value, bytes, stream);
  });
}
