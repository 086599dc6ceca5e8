#include "numeric/cuda/hybrid/transfers.hpp"

#include <corbel/error.hpp>

#include <new>

#include <fmt/core.h>

#include "core/parallel.hpp"
#include "core/system.hpp"

namespace corbel::cuda {
namespace {

constexpr Offset smallest_page_bytes = 4096;
/// No two registered blocks may share a page.
constexpr Offset largest_page_bytes = Offset{64} << 10;
constexpr Offset huge_page_bytes = Offset{2} << 20;

/// The runtime also keeps each failure for cudaGetLastError, where the caller would find it.
bool succeeded(cudaError_t status) noexcept {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

}  // namespace

CopyStream::CopyStream() {
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "making a stream");
}

CopyStream::~CopyStream() {
  drain();
  succeeded(cudaStreamDestroy(stream_));
}

void CopyStream::copy(void* to, const void* from, Offset bytes) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "moving factors");
}

void CopyStream::drain() noexcept { succeeded(cudaStreamSynchronize(stream_)); }

Event::Event() {
  check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "making an event");
}

Event::~Event() { succeeded(cudaEventDestroy(event_)); }

void Event::record(cudaStream_t stream) {
  check(cudaEventRecord(event_, stream), "ordering streams");
}

void Event::hold(cudaStream_t stream) const {
  check(cudaStreamWaitEvent(stream, event_, 0), "ordering streams");
}

PinnedBlock::PinnedBlock(Offset bytes, int threads)
    : alignment_(bytes < huge_page_bytes ? largest_page_bytes : huge_page_bytes),
      bytes_((bytes + largest_page_bytes - 1) / largest_page_bytes * largest_page_bytes),
      data_(static_cast<std::byte*>(::operator new (bytes_, std::align_val_t{alignment_}))) {
  system::prefer_huge_pages(data_, bytes_);
  parallel_for(threads, static_cast<Offset>(bytes_) / smallest_page_bytes,
               huge_page_bytes / smallest_page_bytes,
               [this](Offset page) { data_[page * smallest_page_bytes] = std::byte{0}; });
  is_pinned_ =
      succeeded(cudaHostRegister(data_, bytes_, cudaHostRegisterPortable | cudaHostRegisterMapped));
}

PinnedBlock::~PinnedBlock() {
  if (is_pinned_) succeeded(cudaHostUnregister(data_));
  ::operator delete (data_, std::align_val_t{alignment_});
}

std::byte* PinnedBlock::on_device() const {
  void* address = nullptr;
  if (!is_pinned_ || !succeeded(cudaHostGetDevicePointer(&address, data_, 0))) {
    throw MemoryError(
        fmt::format("the system would not pin {} of host memory for the GPU's update blocks; allow "
                    "more GPU memory, or solve on the CPU",
                    system::format_bytes(static_cast<double>(bytes_))));
  }
  return static_cast<std::byte*>(address);
}

}  // namespace corbel::cuda
