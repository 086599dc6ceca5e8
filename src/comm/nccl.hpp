// Device data between different GPUs, by NCCL, which is loaded on demand.
#pragma once

#include <corbel/communicator.hpp>

#include <array>
#include <memory>
#include <span>
#include <string>

#include "comm/message.hpp"
#include "comm/transport.hpp"

namespace corbel::comm {

/// An NCCL communicator. Failures throw CommunicationError.
class Nccl {
 public:
  /// What one rank makes and all pass to the constructor.
  struct Id {
    std::array<char, 128> bytes;
  };

  /// Such as "NCCL 2.27.3". Loads the library: CORBEL_NCCL_LIBRARY, or libnccl.so.2.
  static std::string name();
  static Id make_id();

  /// Borrows the caller's.
  explicit Nccl(ncclComm* handle) : handle_(handle) {}
  /// With all other ranks, on the current GPU.
  Nccl(const Id& id, int rank, int size, double timeout);
  Nccl(const Nccl&) = delete;
  Nccl& operator=(const Nccl&) = delete;
  ~Nccl();

  /// Enqueues the messages as one group.
  void enqueue(std::span<const Outgoing> sends, std::span<const Incoming> receives,
               CUstream_st* stream) const;
  /// Ends its kernels, if it is not borrowed. Nothing else may be called afterwards.
  void abort() noexcept;

 private:
  ncclComm* handle_ = nullptr;
  bool is_own_ = false;
};

/// Host data over the caller's NCCL communicator.
std::unique_ptr<Transport> make_nccl_transport(ncclComm* handle);

/// A kernel of NCCL's cannot be called back if its peer fails. So two ranks first tell each other,
/// over the endpoint, that they are here, and after that nothing keeps either from enqueueing.
void exchange_by_nccl(const std::shared_ptr<Endpoint>& endpoint, std::span<const Outgoing> sends,
                      std::span<const Incoming> receives, CUstream_st* stream);

}  // namespace corbel::comm
