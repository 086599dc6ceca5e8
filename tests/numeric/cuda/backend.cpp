// The CUDA executor, real or emulated, as the backend of the contract tests.
#include "numeric/cuda/backend.hpp"

#include "numeric/cuda/executor.hpp"
#include "numeric/cuda/factors.hpp"

namespace corbel::test::backend {
namespace {

/// Not ordered with the default stream, so that work which strays there shows.
cudaStream_t make_stream() {
  cudaStream_t stream = nullptr;
  cuda::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
  return stream;
}

}  // namespace

cuda::Context& context() {
  static auto* const instance = new cuda::Context({.threads = 2, .stream = make_stream()});
  return *instance;
}

std::string reason_to_skip() { return cuda::find_gpu().reason; }

bool is_emulated() { return CORBEL_TEST_ON_EMULATOR; }

Device device() { return Device::gpu; }

template <class T>
std::unique_ptr<Factors<T>> make_factors(std::shared_ptr<const Structure> structure) {
  return cuda::make_factors<T>(context(), std::move(structure));
}

template <class T>
std::unique_ptr<Executor<T>> make_executor(std::shared_ptr<const Pattern> pattern,
                                           std::shared_ptr<const ValueMap> map,
                                           const ExecutorSettings& settings) {
  ExecutorSettings on_stream = settings;
  on_stream.stream = context().stream();
  return cuda::make_executor<T>(std::move(pattern), std::move(map), on_stream);
}

Storage upload(const void* host, std::size_t bytes) {
  Storage storage(context().allocate(bytes),
                  [bytes](void* memory) { context().release(memory, bytes); });
  context().upload(storage.get(), host, bytes);
  return storage;
}

void download(void* host, const void* memory, std::size_t bytes) {
  context().download(host, memory, bytes);
}

#define CORBEL_INSTANTIATE(T)                                                          \
  template std::unique_ptr<Factors<T>> make_factors(std::shared_ptr<const Structure>); \
  template std::unique_ptr<Executor<T>> make_executor(                                 \
      std::shared_ptr<const Pattern>, std::shared_ptr<const ValueMap>, const ExecutorSettings&);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::test::backend
