// Streams, events and graphs. A graph is its work in the order of recording, which respects every
// dependency between the streams that took part.
#include "streams.hpp"

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming)
struct CUstream_st {};
struct CUevent_st {};
struct CUgraph_st {
  std::vector<std::function<void()>> work;
};
struct CUgraphExec_st : CUgraph_st {};
// NOLINTEND(readability-identifier-naming)

namespace corbel::emulator {
namespace {

struct Capture {
  cudaStream_t origin;
  cudaStreamCaptureMode mode;
  std::thread::id thread = std::this_thread::get_id();
  bool is_spoiled = false;
  CUgraph_st graph{};
};

std::mutex mutex;
/// By the streams that take part in it, and the events recorded on them.
std::map<const void*, std::shared_ptr<Capture>> captures;

std::shared_ptr<Capture> capture_of(const void* handle) {
  const std::lock_guard lock(mutex);
  const auto found = captures.find(handle);
  return found == captures.end() ? nullptr : found->second;
}

/// Makes `handle` part of the same capture as `other`, or of none.
void follow(const void* handle, const void* other) {
  const std::shared_ptr<Capture> capture = capture_of(other);
  const std::lock_guard lock(mutex);
  captures.erase(handle);
  if (capture) captures[handle] = capture;
}

/// Handles only have to differ from the others in use.
template <class Handle>
cudaError_t create(Handle** handle) {
  static std::array<Handle, 1 << 16> handles;
  static std::atomic<std::size_t> next = 0;
  *handle = &handles[next++ % handles.size()];
  return cudaSuccess;
}

cudaError_t query(cudaEvent_t event) {
  const std::shared_ptr<Capture> capture = capture_of(event);
  if (capture) capture->is_spoiled = true;
  return capture ? error(cudaErrorCapturedEvent) : cudaSuccess;
}

}  // namespace

bool is_captured(cudaStream_t stream) { return stream != nullptr && capture_of(stream); }

cudaError_t record(cudaStream_t stream, std::function<void()> work) {
  const std::shared_ptr<Capture> capture = capture_of(stream);
  if (capture->is_spoiled) return error(cudaErrorStreamCaptureInvalidated);
  capture->graph.work.push_back(std::move(work));
  return cudaSuccess;
}

cudaError_t refuse(cudaStream_t stream) {
  capture_of(stream)->is_spoiled = true;
  return error(cudaErrorStreamCaptureUnsupported);
}

cudaError_t refuse_during_any_capture() {
  const std::lock_guard lock(mutex);
  cudaError_t status = cudaSuccess;
  for (const auto& [handle, capture] : captures) {
    const bool is_own = capture->thread == std::this_thread::get_id();
    if (capture->mode == cudaStreamCaptureModeGlobal ||
        (capture->mode == cudaStreamCaptureModeThreadLocal && is_own)) {
      capture->is_spoiled = true;
      status = error(cudaErrorStreamCaptureUnsupported);
    }
  }
  return status;
}

}  // namespace corbel::emulator

using namespace corbel::emulator;  // NOLINT(google-build-using-namespace)

cudaError_t cudaDeviceSynchronize() {
  count_wait();
  return refuse_during_any_capture();
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return create(stream); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return create(stream);
}
cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) { return cudaSuccess; }

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return is_captured(stream) ? refuse(stream) : cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  count_wait();
  return cudaStreamQuery(stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  if (capture_of(event)) follow(stream, event);
  return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return enqueue(stream, [=] { function(data); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return create(event); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return create(event);
}
cudaError_t cudaEventDestroy(cudaEvent_t /*event*/) { return cudaSuccess; }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  follow(event, stream);
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return query(event); }

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  count_wait();
  return query(event);
}

/// Emulated work has no meaningful duration, so any two events are a millisecond apart.
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t /*start*/, cudaEvent_t end) {
  *milliseconds = 1;
  return query(end);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  if (stream == nullptr) return error(cudaErrorStreamCaptureUnsupported);
  if (is_captured(stream)) return error(cudaErrorIllegalState);
  const std::lock_guard lock(mutex);
  captures[stream] = std::make_shared<Capture>(Capture{stream, mode});
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = nullptr;
  const std::shared_ptr<Capture> capture = capture_of(stream);
  if (!capture || capture->origin != stream) return error(cudaErrorIllegalState);
  {
    const std::lock_guard lock(mutex);
    std::erase_if(captures, [&](const auto& part) { return part.second == capture; });
  }
  if (capture->is_spoiled) return error(cudaErrorStreamCaptureInvalidated);
  *graph = new CUgraph_st(std::move(capture->graph));
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  const std::shared_ptr<Capture> capture = capture_of(stream);
  *status = cudaStreamCaptureStatusNone;
  if (capture) {
    *status =
        capture->is_spoiled ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
  }
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  if (graph == nullptr) return error(cudaErrorInvalidValue);
  *executable = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  if (executable == nullptr) return error(cudaErrorInvalidValue);
  if (is_captured(stream)) return refuse(stream);
  for (const auto& work : executable->work) work();
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete executable;
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}
