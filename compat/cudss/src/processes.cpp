#include "processes.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "device.hpp"

namespace corbel::cudss {
namespace {

/// An allgather by any layer: each process fills its own place among zeros, and all are summed.
class LayerAllgather {
 public:
  LayerAllgather(const cudssDistributedInterface_t& layer, Communicators communicators, int rank,
                 int size)
      : layer_(&layer), communicators_(communicators), rank_(rank), size_(size) {}

  std::function<bool()> operator()(const void* mine, void* all, std::size_t bytes) {
    const std::size_t words = (bytes * size_ + sizeof(std::int32_t) - 1) / sizeof(std::int32_t);
    numbers_.assign(2 * words, 0);
    std::memcpy(reinterpret_cast<std::byte*>(numbers_.data()) + rank_ * bytes, mine, bytes);
    sum(static_cast<int>(words));
    std::memcpy(all, numbers_.data() + words, bytes * size_);
    return [] { return true; };
  }

 private:
  /// Sums the first half of the numbers into the second.
  void sum(int count) {
    const bool is_for_host = communicators_.host != nullptr;
    const std::size_t bytes = count * sizeof(std::int32_t);
    std::int32_t* terms = numbers_.data();
    if (!is_for_host && has_gpu()) {
      if (device_bytes_ < 2 * bytes) {
        device_ = allocate_on_device(2 * bytes);
        device_bytes_ = 2 * bytes;
      }
      terms = static_cast<std::int32_t*>(device_.get());
      copy_bytes(terms, numbers_.data(), bytes, nullptr);
    }
    const auto reduce = is_for_host ? layer_->cudssAllreduceHost : layer_->cudssAllreduceDevice;
    void* communicator = is_for_host ? communicators_.host : communicators_.device;
    const int status =
        reduce(terms, terms + count, count, CUDA_R_32I, CUDSS_SUM, communicator, nullptr);
    if (status != 0) {
      throw std::runtime_error(text_of("the communication layer's Allreduce returned ", status));
    }
    copy_bytes(numbers_.data() + count, terms + count, bytes, nullptr);
  }

  const cudssDistributedInterface_t* layer_;
  Communicators communicators_;
  int rank_;
  int size_;
  std::vector<std::int32_t> numbers_;
  std::shared_ptr<void> device_;
  std::size_t device_bytes_ = 0;
};

Communicator connect_directly(const OwnLayer& layer, Communicators communicators) {
  if (communicators.host != nullptr) {
    return Communicator::from_mpi_handle(layer.mpi_handle(communicators.host));
  }
  return layer.has_nccl ? Communicator::from_nccl(*static_cast<ncclComm**>(communicators.device))
                        : Communicator::from_mpi_handle(layer.mpi_handle(communicators.device));
}

/// What a process says of a matrix.
struct Share {
  RowRange rows;
  std::int64_t columns;
  std::int64_t is_distributed;
};

void check_shares(std::vector<Share> shares, std::int64_t n, const char* role, Coverage coverage) {
  for (std::size_t r = 1; r < shares.size(); ++r) {
    if (shares[r].columns != shares[0].columns) {
      invalid(role, " has ", shares[0].columns, " columns on process 0, but ", shares[r].columns,
              " on process ", r);
    }
    if (shares[r].rows.count > 0 && shares[0].is_distributed == 0) {
      invalid(role, " has a distribution on process ", r, ", but none on process 0");
    }
  }
  if (coverage == Coverage::some_rows) return;
  std::ranges::sort(shares, {}, [](const Share& share) { return share.rows.first; });
  std::int64_t covered = 0;
  for (const Share& share : shares) {
    if (share.rows.first > covered) break;
    covered = std::max(covered, share.rows.first + share.rows.count);
  }
  if (covered < n) invalid("no process has row ", covered, " of ", role);
}

}  // namespace

Processes::Processes(const cudssContext& handle, Communicators communicators) {
  const bool has_host = communicators.host != nullptr;
  if (!has_host && communicators.device == nullptr) return;
  if (handle.communication == nullptr) {
    invalid("a communicator was set, but no layer by cudssSetCommLayer");
  }
  const cudssDistributedInterface_t& layer = *handle.communication;
  void* address = has_host ? communicators.host : communicators.device;
  int rank = 0;
  int size = 0;
  if ((has_host ? layer.cudssCommSizeHost : layer.cudssCommSizeDevice)(address, &size) != 0 ||
      (has_host ? layer.cudssCommRankHost : layer.cudssCommRankDevice)(address, &rank) != 0) {
    invalid("the communication layer cannot tell the size of the communicator, or a rank in it");
  }
  if (size == 1) return;
  communicator_ = handle.own_layer != nullptr
                      ? connect_directly(*handle.own_layer, communicators)
                      : Communicator::from_allgather(
                            rank, size, LayerAllgather(layer, communicators, rank, size));
  log(Level::info, size, " processes; host data by ", communicator_->transport(),
      "; device data by ", communicator_->device_route());
}

void Processes::agree(const std::function<void()>& checks) const {
  if (!communicator_) return checks();
  communicator_->together([&] {
    try {
      checks();
    } catch (const Refusal& refusal) {
      if (refusal.status() != CUDSS_STATUS_INVALID_VALUE) throw;
      // In this form its status reaches the other processes.
      throw InputError(refusal.what());
    }
  });
}

bool Processes::any(bool holds) const {
  if (!communicator_) return holds;
  const char mine = holds ? 1 : 0;
  std::vector<char> all(communicator_->size());
  communicator_->all_gather(&mine, all.data(), sizeof mine);
  return std::ranges::count(all, 1) > 0;
}

RowRange Processes::rows_of(const cudssMatrix& matrix, const char* role, Coverage coverage) const {
  const std::int64_t n = matrix.sizes[0].rows;
  if (!communicator_) return {0, n};
  Share mine{{}, matrix.sizes[0].columns, matrix.is(CUDSS_MFORMAT_DISTRIBUTED) ? 1 : 0};
  if (mine.is_distributed == 0) {
    mine.rows.count = communicator_->rank() == 0 ? n : 0;
  } else if (matrix.first_row <= matrix.last_row) {
    if (matrix.last_row >= n) invalid(role, " has ", n, " rows, and so no row ", matrix.last_row);
    mine.rows = {matrix.first_row, matrix.last_row - matrix.first_row + 1};
  }
  std::vector<Share> shares(communicator_->size());
  communicator_->all_gather(&mine, shares.data(), sizeof mine);
  check_shares(std::move(shares), n, role, coverage);
  return mine.rows;
}

}  // namespace corbel::cudss
