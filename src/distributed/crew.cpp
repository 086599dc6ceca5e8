#include "distributed/crew.hpp"

#include <corbel/error.hpp>

#include <future>
#include <thread>

#include <fmt/core.h>

#include "comm/connect.hpp"
#include "comm/gpu.hpp"
#include "comm/threads.hpp"
#include "numeric/cuda/executor.hpp"

namespace corbel::distributed {
namespace {

/// There is a queue for each pair of ranks.
constexpr int most_devices = 256;

void require_gpus(const std::vector<int>& devices) {
  const cuda::GpuSearch search = cuda::find_gpu();
  if (!search.gpu) throw DeviceError("GPUs were listed, but " + search.reason);
  const int count = comm::gpu::count();
  for (const int device : devices) {
    if (device >= 0 && device < count) continue;
    throw DeviceError(
        fmt::format("GPU {} was listed, but this process sees {}, numbered from 0", device, count));
  }
}

}  // namespace

Crew::Crew(std::vector<int> devices, Device device)
    : devices_(std::move(devices)), uses_gpus_(device != Device::cpu) {
  if (size() > most_devices) {
    throw InputError(fmt::format("{} devices were listed; {} are the most", size(), most_devices));
  }
  if (uses_gpus_) require_gpus(devices_);
  communicators_.resize(size());
  std::vector<std::unique_ptr<comm::Transport>> transports = comm::make_thread_transports(size());
  on_each_thread([&](int rank) {
    // If this rank fails, its transport ends here, which releases the others.
    std::unique_ptr<comm::Transport> transport = std::move(transports[rank]);
    select_device(rank);
    communicators_[rank] = comm::connect(std::move(transport), {.device = device});
  });
}

Crew::~Crew() {
  clean_up([this](int rank) { const Communicator ended = std::move(communicators_[rank]); });
}

void Crew::select_device(int rank) const {
  if (uses_gpus_) comm::gpu::select(devices_[rank]);
}

void Crew::on_each_thread(const std::function<void(int rank)>& job) const {
  std::vector<std::exception_ptr> errors(size());
  const auto attempt = [&](int rank) noexcept {
    try {
      job(rank);
    } catch (...) {
      errors[rank] = std::current_exception();
    }
  };
  const int callers_device = uses_gpus_ ? comm::gpu::current() : 0;
  {
    // No rank starts unless all can, since it would wait for the missing one for ever.
    std::promise<bool> decision;
    const std::shared_future<bool> may_start = decision.get_future();
    std::vector<std::jthread> threads;
    try {
      for (int rank = 1; rank < size(); ++rank) {
        threads.emplace_back([&attempt, may_start, rank] {
          if (may_start.get()) attempt(rank);
        });
      }
    } catch (const std::exception& error) {
      decision.set_value(false);
      throw MemoryError(fmt::format("a thread for a device could not start: {}", error.what()));
    }
    decision.set_value(true);
    attempt(0);
  }
  if (uses_gpus_) comm::gpu::select(callers_device);
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

void Crew::run(const Job& job) const {
  on_each_thread([&](int rank) {
    const Communicator& communicator = communicators_[rank];
    if (uses_gpus_) communicator.together([&] { select_device(rank); });
    job(communicator);
  });
}

void Crew::clean_up(const std::function<void(int rank)>& job) const noexcept {
  try {
    on_each_thread([&](int rank) {
      select_device(rank);
      job(rank);
    });
  } catch (...) {
    // What is left is freed by its owner's destructor, whichever GPU is current.
  }
}

}  // namespace corbel::distributed
