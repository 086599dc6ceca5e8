// One process on several GPUs: the distributed solver, with the whole input on its first rank.
#include "solver/device_team.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "comm/gpu.hpp"
#include "distributed/crew.hpp"
#include "distributed/phases.hpp"
#include "solver/operands.hpp"

namespace corbel {
namespace {

template <class T>
class RanksOnThreads final : public DeviceTeam<T> {
 public:
  explicit RanksOnThreads(const Settings& settings)
      : settings_(settings), crew_(settings.devices, device()), ranks_(crew_.size()) {
    crew_.run([&](const Communicator& communicator) {
      ranks_[communicator.rank()] = std::make_unique<Rank>(
          communicator, options_of(communicator.rank()), Overlap::refused, settings_.threads);
    });
  }
  RanksOnThreads(const RanksOnThreads&) = delete;
  RanksOnThreads& operator=(const RanksOnThreads&) = delete;
  ~RanksOnThreads() override {
    crew_.clean_up([this](int rank) { ranks_[rank].reset(); });
  }

  void analyse(const SparseView<T>& a) override {
    run(
        [&](Rank& rank) {
          rank.analyse(a, {0, a.pattern.n});
        },
        [](Rank& rank) { rank.analyse({}, {}); });
  }

  void factor(std::span<const T> values, Start start) override {
    run([&](Rank& rank) { rank.factor(values, start); },
        [&](Rank& rank) { rank.factor({}, start); });
  }

  void solve(DenseView<const T> b, DenseView<T> x, Operation operation) override {
    if (report().n > 0) check_operands(b, x, static_cast<Index>(report().n));
    run([&](Rank& rank) { rank.solve({b}, {x}, true, operation); },
        [&](Rank& rank) { rank.solve({}, {}, true, operation); });
  }

  Inertia inertia() override { return ask(&Rank::inertia); }
  LogDeterminant<T> log_determinant() override { return ask(&Rank::log_determinant); }
  double condition_estimate() override { return ask(&Rank::condition_estimate); }

  [[nodiscard]] MemoryEstimate memory_estimate() const override {
    MemoryEstimate all;
    for (const auto& rank : ranks_) {
      const MemoryEstimate one = rank->memory_estimate();
      all = {std::max(all.device_permanent, one.device_permanent),
             std::max(all.device_peak, one.device_peak), all.host_permanent + one.host_permanent,
             all.host_peak + one.host_peak};
    }
    return all;
  }

  [[nodiscard]] Offset device_minimum() const override {
    Offset most = 0;
    for (const auto& rank : ranks_) most = std::max(most, rank->device_minimum());
    return most;
  }

  [[nodiscard]] EliminationOrder elimination_order() const override {
    return ranks_[0]->elimination_order();
  }
  [[nodiscard]] const Report& report() const override { return ranks_[0]->report(); }

 private:
  using Rank = distributed::RankPhases<T>;
  using Work = std::function<void(Rank&)>;

  [[nodiscard]] Device device() const {
    return settings_.device == Device::cpu ? Device::cpu : Device::gpu;
  }

  /// Notes what a callback throws, which the ranks' agreement would turn into an Error.
  template <class Callback>
  Callback watched(const Callback& callback) {
    if (!callback) return nullptr;
    return [this, &callback](auto... arguments) {
      try {
        return callback(arguments...);
      } catch (...) {
        callers_exception_ = std::current_exception();
        throw;
      }
    };
  }

  [[nodiscard]] Options options_of(int rank) {
    Options options = settings_;
    options.devices.clear();
    options.device = device();
    options.threads = std::max(1, settings_.threads / crew_.size());
    options.stream = nullptr;
    options.progress = rank == 0 ? watched(settings_.progress) : nullptr;
    options.interrupt = rank == 0 ? watched(settings_.interrupt) : nullptr;
    return options;
  }

  void run(const Work& first, const Work& others) {
    // The caller's stream may belong to none of the devices, so the ranks start after its work.
    if (cuda::gpu_is_started()) comm::gpu::finish(settings_.stream);
    try {
      crew_.run([&](const Communicator& communicator) {
        Rank& rank = *ranks_[communicator.rank()];
        rank.settings().tolerance = settings_.tolerance;
        communicator.rank() == 0 ? first(rank) : others(rank);
      });
    } catch (const Error&) {
      if (callers_exception_) std::rethrow_exception(std::exchange(callers_exception_, nullptr));
      throw;
    }
  }

  template <class Answer>
  Answer ask(Answer (Rank::*question)()) {
    Answer answer{};
    run([&](Rank& rank) { answer = (rank.*question)(); }, [&](Rank& rank) { (rank.*question)(); });
    return answer;
  }

  const Settings& settings_;
  std::exception_ptr callers_exception_;
  distributed::Crew crew_;
  std::vector<std::unique_ptr<Rank>> ranks_;
};

}  // namespace

template <class T>
std::unique_ptr<DeviceTeam<T>> make_device_team(const Settings& settings) {
  return std::make_unique<RanksOnThreads<T>>(settings);
}

#define INSTANTIATE(T) template std::unique_ptr<DeviceTeam<T>> make_device_team(const Settings&);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
