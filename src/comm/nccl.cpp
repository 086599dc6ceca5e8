#include "comm/nccl.hpp"

#include <corbel/error.hpp>

#include <cstdlib>
#include <cstring>
#include <future>
#include <thread>

#include <fmt/core.h>

#include "comm/gpu.hpp"
#include "comm/rounds.hpp"
#include "comm/threads.hpp"
#include "core/system_library.hpp"

namespace corbel::comm {
namespace {

/// The functions of NCCL 2.7 and later that are used. Results and data types are ints.
struct Api {
  static constexpr int byte_type = 0;

  int (*version)(int*);
  const char* (*error_text)(int);
  int (*make_id)(Nccl::Id*);
  int (*create)(ncclComm**, int size, Nccl::Id, int rank);
  int (*destroy)(ncclComm*);
  int (*abort)(ncclComm*);
  int (*size)(ncclComm*, int*);
  int (*rank)(ncclComm*, int*);
  int (*start_group)();
  int (*end_group)();
  int (*send)(const void*, std::size_t, int type, int to, ncclComm*, CUstream_st*);
  int (*receive)(void*, std::size_t, int type, int from, ncclComm*, CUstream_st*);
  int (*all_gather)(const void*, void*, std::size_t, int type, ncclComm*, CUstream_st*);
};

Api load() {
  const char* chosen = std::getenv("CORBEL_NCCL_LIBRARY");
  const system::SharedLibrary library({chosen != nullptr ? chosen : "libnccl.so.2"});
  Api api{};
  const auto bind = [&](auto& function, const char* name) {
    library.bind<CommunicationError>(function, name);
  };
  bind(api.version, "ncclGetVersion");
  bind(api.error_text, "ncclGetErrorString");
  bind(api.make_id, "ncclGetUniqueId");
  bind(api.create, "ncclCommInitRank");
  bind(api.destroy, "ncclCommDestroy");
  bind(api.abort, "ncclCommAbort");
  bind(api.size, "ncclCommCount");
  bind(api.rank, "ncclCommUserRank");
  bind(api.start_group, "ncclGroupStart");
  bind(api.end_group, "ncclGroupEnd");
  bind(api.send, "ncclSend");
  bind(api.receive, "ncclRecv");
  bind(api.all_gather, "ncclAllGather");
  return api;
}

const Api& api() {
  static const Api loaded = load();
  return loaded;
}

void check(int result, const char* action) {
  if (result == 0) return;
  throw CommunicationError(fmt::format("NCCL failed to {} ({}); NCCL_DEBUG=WARN tells more", action,
                                       api().error_text(result)));
}

/// An allgather of host data, by way of the GPU.
class HostAllgather {
 public:
  HostAllgather(ncclComm* handle, int size) : handle_(handle), size_(size) { reserve(usual_bytes); }

  std::function<bool()> operator()(const void* mine, void* all, std::size_t bytes) {
    reserve((size_ + 1) * bytes);
    char* device = static_cast<char*>(device_.get());
    CUstream_st* stream = stream_.get();
    gpu::copy(device + size_ * bytes, mine, bytes, stream);
    check(api().all_gather(device + size_ * bytes, device, bytes, Api::byte_type, handle_, stream),
          "gather");
    // A copy to pageable memory would wait for the stream, and no timeout could end that.
    return [=, total = size_ * bytes] {
      if (!gpu::is_finished(stream)) return false;
      gpu::copy_and_finish(all, device, total, stream);
      return true;
    };
  }

 private:
  /// Enough for any slice of a round, so that a full card does not stop a failure being reported.
  static constexpr std::size_t usual_bytes = 2 * part_bytes;

  void reserve(std::size_t bytes) {
    if (bytes <= capacity_) return;
    device_ = gpu::allocate(bytes);
    capacity_ = bytes;
  }

  ncclComm* handle_;
  std::size_t size_;
  std::shared_ptr<CUstream_st> stream_ = gpu::make_stream();
  std::shared_ptr<void> device_;
  std::size_t capacity_ = 0;
};

}  // namespace

std::string Nccl::name() {
  int code = 0;
  check(api().version(&code), "give its version");
  const int major_unit = code < 10000 ? 1000 : 10000;  // the code changed with 2.9
  return fmt::format("NCCL {}.{}.{}", code / major_unit, code % major_unit / 100, code % 100);
}

Nccl::Id Nccl::make_id() {
  Id id{};
  check(api().make_id(&id), "start");
  return id;
}

Nccl::Nccl(const Id& id, int rank, int size, double timeout) : is_own_(true) {
  // On a thread of its own, since it never returns if another rank fails or cannot be reached.
  std::packaged_task<ncclComm*()> creation([=, device = gpu::current()] {
    gpu::select(device);
    ncclComm* handle = nullptr;
    check(api().create(&handle, size, id, rank), "connect the ranks");
    return handle;
  });
  std::future<ncclComm*> created = creation.get_future();
  std::thread(std::move(creation)).detach();
  if (created.wait_for(std::chrono::duration<double>(timeout)) != std::future_status::ready) {
    throw CommunicationError(fmt::format(
        "NCCL did not connect the ranks in {:g} s; NCCL_DEBUG=WARN tells more", timeout));
  }
  handle_ = created.get();
}

Nccl::~Nccl() {
  if (is_own_) api().destroy(handle_);
}

void Nccl::abort() noexcept {
  if (std::exchange(is_own_, false)) api().abort(handle_);
}

void Nccl::enqueue(std::span<const Outgoing> sends, std::span<const Incoming> receives,
                   CUstream_st* stream) const {
  check(api().start_group(), "send");
  int result = 0;
  for (const auto& [to, data, bytes] : sends) {
    if (result == 0) result = api().send(data, bytes, Api::byte_type, to, handle_, stream);
  }
  for (const auto& [from, data, bytes] : receives) {
    if (result == 0) result = api().receive(data, bytes, Api::byte_type, from, handle_, stream);
  }
  const int ended = api().end_group();
  check(result != 0 ? result : ended, "send");
}

std::unique_ptr<Transport> make_nccl_transport(ncclComm* handle) {
  int rank = 0;
  int size = 0;
  check(api().rank(handle, &rank), "describe its communicator");
  check(api().size(handle, &size), "describe its communicator");
  if (size == 1) return std::move(make_thread_transports(1)[0]);
  return make_round_transport(Nccl::name(), rank, size, HostAllgather(handle, size));
}

}  // namespace corbel::comm
