#include "comm/mpi_transport.hpp"

#include <corbel/error.hpp>

#include <deque>
#include <vector>

#include <fmt/core.h>

#include "comm/mpi_library.hpp"

namespace corbel::comm {
namespace {

void check(const char* failure) {
  if (failure != nullptr) throw CommunicationError(failure);
}

/// Returns whether it ended in time.
bool await(corbel_mpi_request* request, const Patience& patience) {
  for (;; pause_polling(patience)) {
    check(mpi_library().call.test(&request));
    if (request == nullptr) return true;
    if (patience.is_spent()) return false;
  }
}

class MpiTransport final : public Transport {
 public:
  MpiTransport(Traits traits, corbel_mpi_link* link)
      : Transport(std::move(traits)), link_(link), queues_(this->traits().size) {}
  ~MpiTransport() override { mpi_.close(link_); }

  void send(int to, Tag tag, const void* data, std::size_t bytes) override {
    corbel_mpi_request*& request = queues_[to].requests.emplace_back();
    check(mpi_.send(link_, to, static_cast<int>(tag), data, static_cast<int>(bytes), &request));
  }

  std::uint64_t sent(int to) override {
    Queue& queue = queues_[to];
    for (; !queue.requests.empty(); queue.requests.pop_front(), ++queue.sent) {
      check(mpi_.test(&queue.requests.front()));
      if (queue.requests.front() != nullptr) break;
    }
    return queue.sent;
  }

  std::optional<Envelope> peek(int from) override {
    int tag = 0;
    int bytes = 0;
    check(mpi_.peek(link_, from, &tag, &bytes));
    if (bytes < 0) return std::nullopt;
    if (std::cmp_greater(bytes, part_bytes) || tag > static_cast<int>(Tag::failed)) {
      throw CommunicationError(fmt::format("a message from rank {} is not one of Corbel's", from));
    }
    return Envelope{static_cast<Tag>(tag), static_cast<std::size_t>(bytes)};
  }

  void take(int from, const Envelope& envelope, void* data, const Patience& patience) override {
    // Never read, and with no pages until it is used. Memory may have run out by then.
    static char wastebasket[part_bytes];
    corbel_mpi_request* request = nullptr;
    check(mpi_.receive(link_, from, static_cast<int>(envelope.tag),
                       data != nullptr ? data : wastebasket, static_cast<int>(envelope.bytes),
                       &request));
    if (await(request, patience)) return;
    throw CommunicationError(fmt::format(
        "a message of {} bytes from rank {} was announced, but did not come in {:g} s; try another "
        "of this MPI's networks",
        envelope.bytes, from, patience.limit));
  }

  void idle(const Patience& patience) override { pause_polling(patience); }
  void abandon() noexcept override { give_up_on_mpi(); }

 private:
  struct Queue {
    std::deque<corbel_mpi_request*> requests;
    std::uint64_t sent = 0;
  };

  const corbel_mpi_table& mpi_ = mpi_library().call;
  corbel_mpi_link* link_;
  std::vector<Queue> queues_;
};

}  // namespace

std::unique_ptr<Transport> make_mpi_transport(int handle, double timeout) {
  const MpiLibrary& mpi = mpi_library();
  Transport::Traits traits{.name = "MPI (" + mpi.name + ")", .is_mpi = true};
  corbel_mpi_link* link = nullptr;
  corbel_mpi_request* opening = nullptr;
  if (const char* failure = mpi.call.open(handle, &link, &traits.rank, &traits.size, &opening)) {
    throw InputError(fmt::format("the MPI communicator cannot be used: {}", failure));
  }
  if (!await(opening, {timeout})) {
    give_up_on_mpi();
    throw CommunicationError(
        fmt::format("{}: rank {} had no answer from the other {} in {:g} s; check that every rank "
                    "makes this call, or raise CORBEL_COMM_TIMEOUT",
                    traits.name, traits.rank, traits.size - 1, timeout));
  }
  traits.claims_device_memory = mpi.call.claims_cuda() == 1;
  return std::make_unique<MpiTransport>(std::move(traits), link);
}

}  // namespace corbel::comm
