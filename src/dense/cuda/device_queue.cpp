#include "dense/cuda/device_queue.hpp"

#include <fmt/core.h>

#include "dense/factor.hpp"

namespace corbel::cyclic {
namespace {

void check_status(int status, const char* routine) {
  if (status == 0) return;
  cudaGetLastError();
  throw DeviceError(
      fmt::format("{} failed with status {}; check the card and its free memory with "
                  "nvidia-smi, or solve on the CPU",
                  routine, status));
}

/// Ends a resource of the current GPU with `destroy`, whichever GPU is current by then.
template <class Resource, class Destroy>
std::shared_ptr<Resource> own(Resource* resource, Destroy destroy) {
  int device = 0;
  cudaGetDevice(&device);
  return {resource, [device, destroy](Resource* ended) {
            const cuda::DeviceScope scope(device);
            destroy(ended);
            cudaGetLastError();
          }};
}

std::shared_ptr<CUstream_st> make_stream(bool urgent) {
  int least = 0;
  int greatest = 0;
  cudaStream_t stream = nullptr;
  cuda::check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "making a stream");
  cuda::check(
      cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, urgent ? greatest : least),
      "making a stream");
  return own(stream, [](cudaStream_t ended) { cudaStreamDestroy(ended); });
}

std::shared_ptr<CUevent_st> make_event() {
  cudaEvent_t event = nullptr;
  cuda::check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
  return own(event, [](cudaEvent_t ended) { cudaEventDestroy(ended); });
}

std::shared_ptr<void> make_handle(const Vendor::Handles& library, const char* action,
                                  CUstream_st* stream) {
  Vendor::Handle handle = nullptr;
  check_status(library.create(&handle), action);
  std::shared_ptr<void> owned = own(handle, library.destroy);
  check_status(library.set_stream(handle, stream), action);
  return owned;
}

// The libraries number operations as Operation does.
int code(Operation operation) { return static_cast<int>(operation); }
int is_upper(Triangle triangle) { return triangle == Triangle::upper ? 1 : 0; }
int slot(Block a) { return static_cast<int>(a.type); }
int stride(Block a) { return static_cast<int>(std::max<Offset>(a.stride, a.rows)); }

}  // namespace

DeviceQueue::DeviceQueue(Priority priority)
    : stream_(make_stream(priority == Priority::high)),
      event_(make_event()),
      context_({.stream = stream_.get()}) {}

// A wait refers to the event as last recorded, so one event serves them all.
void DeviceQueue::wait_for(CUstream_st* other) {
  cuda::check(cudaEventRecord(event_.get(), other), "ordering streams");
  cuda::check(cudaStreamWaitEvent(stream(), event_.get(), 0), "ordering streams");
}

// The context copies between any two kinds of memory.
void DeviceQueue::upload(Block host, Block to) {
  const Offset size = size_of(to.type);
  context_.copy(to.data, stride(to) * size, host.data, stride(host) * size, to.rows * size,
                to.columns);
}

void DeviceQueue::download(Block from, Block host) {
  if (from.empty()) return;
  upload(from, host);
  finish();
}

Vendor::Handle DeviceQueue::blas() {
  if (!blas_) blas_ = make_handle(vendor_.blas, "starting cuBLAS", stream());
  return blas_.get();
}

Vendor::Handle DeviceQueue::solver() {
  if (!solver_) solver_ = make_handle(vendor_.solver, "starting cuSOLVER", stream());
  return solver_.get();
}

void DeviceQueue::run_gemm(Operation a_operation, Operation b_operation, Number alpha, Block a,
                           Block b, Number beta, Block c) {
  check_status(vendor_.gemm[slot(c)](blas(), code(a_operation), code(b_operation), c.rows,
                                     c.columns, a_operation == as_is ? a.columns : a.rows,
                                     Factor(c.type, alpha), a.data, stride(a), b.data, stride(b),
                                     Factor(c.type, beta), c.data, stride(c)),
               "cuBLAS's gemm");
}

void DeviceQueue::run_herk(Triangle triangle, Operation operation, double alpha, Block a, Block c) {
  check_status(vendor_.herk[slot(c)](blas(), is_upper(triangle), code(operation), c.rows,
                                     operation == as_is ? a.columns : a.rows, Factor(c.type, alpha),
                                     a.data, stride(a), Factor(c.type, 1), c.data, stride(c)),
               "cuBLAS's herk");
}

void DeviceQueue::run_trsm(Side side, Triangle triangle, Operation operation, Diagonal diagonal,
                           Block a, Block b) {
  check_status(
      vendor_.trsm[slot(b)](blas(), side == Side::right ? 1 : 0, is_upper(triangle),
                            code(operation), diagonal == Diagonal::unit ? 1 : 0, b.rows, b.columns,
                            Factor(b.type, 1), a.data, stride(a), b.data, stride(b)),
      "cuBLAS's trsm");
}

// Growing waits for the card. Panels shrink, so it happens at the start of a factorization.
int DeviceQueue::reserve_work(const Vendor::Four<Vendor::WorkSize>& size, int m_or_upper, Block a) {
  int elements = 0;
  check_status(size[slot(a)](solver(), m_or_upper, a.columns, a.data, stride(a), &elements),
               "cuSOLVER's workspace query");
  // getrf is not told the size, and would write far beyond a short workspace.
  if (elements < 0) {
    throw DeviceError(fmt::format(
        "a panel of {} rows needs more workspace than cuSOLVER can count; solve on the CPU",
        a.rows));
  }
  work_.reserve(std::max(elements, 1) * size_of(a.type));
  return elements;
}

void DeviceQueue::run_potrf(Triangle triangle, Block a, Block info) {
  const int size = reserve_work(vendor_.potrf_size, is_upper(triangle), a);
  check_status(vendor_.potrf[slot(a)](solver(), is_upper(triangle), a.rows, a.data, stride(a),
                                      work_.data(), size, info.as<int>()),
               "cuSOLVER's potrf");
}

void DeviceQueue::run_getrf(Block a, Block pivots) {
  reserve_work(vendor_.getrf_size, a.rows, a);
  check_status(vendor_.getrf[slot(a)](solver(), a.rows, a.columns, a.data, stride(a), work_.data(),
                                      pivots.as<int>(), unread_info_.reserve(1)),
               "cuSOLVER's getrf");
}

void DeviceQueue::run_geqrf(Block a, Block tau) {
  const int size = reserve_work(vendor_.geqrf_size, a.rows, a);
  check_status(vendor_.geqrf[slot(a)](solver(), a.rows, a.columns, a.data, stride(a), tau.data,
                                      work_.data(), size, unread_info_.reserve(1)),
               "cuSOLVER's geqrf");
}

}  // namespace corbel::cyclic
