// The GPU of a build without a CUDA toolkit: there is none.
#include <corbel/error.hpp>

#include "comm/gpu.hpp"

namespace corbel::comm::gpu {
namespace {

[[noreturn]] void refuse() {
  throw DeviceError("this build of Corbel has no GPU support, so it cannot send device memory");
}

}  // namespace

int count() noexcept { return 0; }
int current() { refuse(); }
void select(int /*device*/) { refuse(); }
std::string bus_id() { refuse(); }
std::shared_ptr<void> allocate(std::size_t /*bytes*/) { refuse(); }
std::shared_ptr<void> allocate_pinned(std::size_t /*bytes*/) { refuse(); }
std::shared_ptr<CUstream_st> make_stream() { refuse(); }
void copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/, CUstream_st* /*stream*/) {
  refuse();
}
void finish(CUstream_st* /*stream*/) { refuse(); }
bool is_finished(CUstream_st* /*stream*/) { refuse(); }

}  // namespace corbel::comm::gpu
