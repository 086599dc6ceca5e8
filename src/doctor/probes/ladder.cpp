#include "doctor/probes/ladder.hpp"

#include <corbel/communicator.hpp>
#include <corbel/error.hpp>

#include <algorithm>

#include <fmt/core.h>

#include "comm/mpi_library.hpp"
#include "doctor/probes/gpu.hpp"
#include "doctor/probes/roll_call.hpp"
#include "numeric/cuda/executor.hpp"

namespace corbel::doctor {
namespace {

/// Several times what a rank with eight cards records.
constexpr int readings_bytes = 16 << 10;
/// Of a collective, in all. Large messages take other paths through MPI than small ones.
constexpr int large_bytes = 4 << 20;
constexpr int small_bytes = 8;
/// In timeouts: more than a step's own waits, and for starting, more than a probe that hung on
/// another rank. Rank 0's end ends the job, so it leaves the others time to print theirs.
constexpr double first_rank_patience = 3.5;
constexpr double other_rank_patience = 3;

/// What a rank can do with device buffers. The least able decides for all.
enum class Buffers : char { none, staged, direct };

char test_byte(std::size_t place) { return static_cast<char>(place * 0x9e3779b1 >> 16); }

class Ladder {
 public:
  Ladder(Recorder& recorder, double timeout)
      : recorder_(recorder), timeout_(timeout), ranks_(timeout) {}

  void climb() {
    const int claim = comm::mpi_library().call.claims_cuda();
    recorder_.set(key::mpi_version, comm::mpi_library().name);
    if (claim >= 0) recorder_.set(key::mpi_claims_cuda, claim);
    const Readings& readings = recorder_.readings();
    if (readings.count(key::code) > 0 && !readings[key::card_probe.failure]) {
      buffers_ = claim == 1 ? Buffers::direct : Buffers::staged;
    }
    // After MPI has started, which installs handlers of its own.
    system::on_crash(
        [this](const std::string& signal) { ranks_.answer(Outcome::crashed, signal); });

    if (!passes(step::answer, &Ladder::gather_readings)) return;
    if (!passes(step::host, &Ladder::gather_on_host)) return;
    if (buffers_ != Buffers::none && !passes(step::device, &Ladder::gather_on_device)) return;
    if (!passes(step::layer, &Ladder::open_communicator)) return;
    system::on_crash({});
    begin(recorder_, step::end);
    ranks_.finalize();
    note_passed(step::end);
  }

  static void begin(const Recorder& recorder, std::string_view step) {
    const bool is_first = recorder.readings().count(key::rank) == 0;
    recorder.step(step, is_first ? first_rank_patience : other_rank_patience);
  }

 private:
  bool passes(std::string_view step, void (Ladder::*work)()) {
    begin(recorder_, step);
    const std::optional<Culprit> culprit = ranks_.run_step([&] {
      (this->*work)();
      if (!damage_.empty()) throw CommunicationError(damage_);
    });
    if (!culprit) {
      note_passed(step);
    } else if (ranks_.rank() == 0) {
      recorder_.set(key::failed_rank, culprit->rank);
      recorder_.set(key::ladder.failure, culprit->deed);
    }
    return !culprit;
  }

  void note_passed(std::string_view step) {
    const auto passed = recorder_.readings()[key::steps_passed];
    recorder_.set(key::steps_passed, fmt::format("{}{}", passed ? *passed + ", " : "", step));
  }

  void gather_readings() {
    if (const auto launched = recorder_.readings()[key::ranks]; launched > ranks_.size()) {
      throw CommunicationError(fmt::format(
          "the launcher started {} ranks, but {} sees {}: the launcher is another MPI's", *launched,
          comm::mpi_library().name, ranks_.size()));
    }
    recorder_.set(key::ranks, ranks_.size());
    mine_.clear();
    for (const Reading& reading : recorder_.readings().all()) mine_ += encode(reading) + '\n';
    mine_.resize(readings_bytes);
    if (ranks_.rank() == 0) all_.resize(std::size_t{readings_bytes} * ranks_.size());
    ranks_.gather(mine_.data(), all_.data(), readings_bytes);
    for (int rank = 1; ranks_.rank() == 0 && rank < ranks_.size(); ++rank) {
      std::string_view text(&all_[std::size_t{readings_bytes} * rank], readings_bytes);
      for (std::size_t end = 0; (end = text.find('\n')) != text.npos; text.remove_prefix(end + 1)) {
        if (const auto reading = decode(text.substr(0, end))) recorder_.pass_on(rank, *reading);
      }
    }
  }

  void gather_on_host() {
    try_collective([&](int bytes) { ranks_.all_gather(mine_.data(), all_.data(), bytes); });
    mine_.assign(1, static_cast<char>(buffers_));
    all_.resize(ranks_.size());
    ranks_.all_gather(mine_.data(), all_.data(), 1);
    buffers_ = static_cast<Buffers>(std::ranges::min(all_));
  }

  /// An MPI that claims no CUDA support is rightly given none of the card's pointers.
  void gather_on_device() {
    const bool is_direct = buffers_ == Buffers::direct;
    recorder_.set(key::device_buffers, is_direct ? direct_buffers : staged_buffers);
    use_card(recorder_.readings());
    try_collective([&](int bytes) {
      const auto copy = [](void* to, const void* from, std::size_t count) {
        cuda::copy_bytes(to, from, count, nullptr);
      };
      mine_on_card_ = allocate_on_card(mine_.size());
      all_on_card_ = allocate_on_card(all_.size());
      copy(mine_on_card_.get(), mine_.data(), mine_.size());
      if (!is_direct) {
        copy(mine_.data(), mine_on_card_.get(), mine_.size());
        ranks_.all_gather(mine_.data(), all_.data(), bytes);
      }
      copy(all_on_card_.get(), all_.data(), all_.size());
      if (is_direct) ranks_.all_gather(mine_on_card_.get(), all_on_card_.get(), bytes);
      copy(all_.data(), all_on_card_.get(), all_.size());
    });
  }

  /// Has `all_gather` fill `all_` from each rank's `mine_`, at two sizes, and checks every byte.
  void try_collective(const std::function<void(int bytes)>& all_gather) {
    std::optional<std::size_t> damaged_rank;
    for (const int bytes : {small_bytes, std::max(small_bytes, large_bytes / ranks_.size())}) {
      const auto size = static_cast<std::size_t>(bytes);
      mine_.resize(size);
      for (std::size_t k = 0; k < size; ++k) mine_[k] = test_byte(ranks_.rank() * size + k);
      all_.assign(size * ranks_.size(), '\0');
      all_gather(bytes);
      for (std::size_t k = 0; k < all_.size() && !damaged_rank; ++k) {
        if (all_[k] != test_byte(k)) damaged_rank = k / size;
      }
    }
    if (damaged_rank) damage_ = fmt::format("the data of rank {} arrived damaged", *damaged_rank);
  }

  void open_communicator() {
    const Device device = buffers_ == Buffers::none ? Device::cpu : Device::gpu;
    const auto communicator = Communicator::from_launcher({.device = device, .timeout = timeout_});
    if (device == Device::gpu) recorder_.set(key::device_route, communicator.device_route());
  }

  Recorder& recorder_;
  double timeout_;
  Buffers buffers_ = Buffers::none;
  /// Reported at the end of a step, since a rank that left early would keep the others waiting.
  std::string damage_;
  std::string mine_;
  std::string all_;
  std::shared_ptr<void> mine_on_card_;
  std::shared_ptr<void> all_on_card_;
  RollCall ranks_;
};

}  // namespace

void climb_ladder(Recorder& recorder, double timeout) {
  Ladder::begin(recorder, step::answer);
  // Never destroyed: operations that were given up still hold its buffers.
  static Ladder* const ladder = new Ladder(recorder, timeout);
  ladder->climb();
}

}  // namespace corbel::doctor
