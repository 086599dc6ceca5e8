#include "doctor/probes/examine.hpp"

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "comm/mpi_library.hpp"
#include "doctor/checks/cards.hpp"
#include "doctor/checks/checks.hpp"
#include "doctor/probes/host.hpp"
#include "doctor/probes/ladder.hpp"
#include "doctor/probes/nvml.hpp"

namespace corbel::doctor {
namespace {

/// In timeouts: by then rank 0 has given up on any step.
constexpr double lingering = 4;

/// Among the ranks on this host. MPI could tell, but it is not yet known to work.
int local_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PMI_LOCAL_RANK",
                           "MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"}) {
    if (const char* text = std::getenv(name)) return std::max(std::atoi(text), 0);
  }
  return 0;
}

void examine_gpu(const ExaminationSettings& settings, std::vector<Readings>& ranks) {
  const auto ends = [&](const key::Probe& keys, void (*probe)(Recorder&, const Effort&)) {
    const auto work = [&](Recorder& recorder) { probe(recorder, settings.effort); };
    return run_probe(keys, settings.timeout, work, ranks) != system::Ending::How::hung;
  };
  const auto driver = [](Recorder& recorder, const Effort& /*effort*/) {
    probe_driver(recorder);
    read_nvml(recorder);
  };
  // After a hang, later probes would only hang too.
  if (!ends(key::driver_probe, driver)) return;
  Readings& own = ranks.front();
  const int cards = own.count(key::visible_cards);
  if (cards == 0) return;
  // As Communicator::from_launcher deals them out.
  own.set(key::card_in_use, own[key::rank] ? local_rank() % cards : 0);
  if (own.count(in_use(own, key::card_capability)) < oldest_capability) return;
  if (!ends(key::card_probe, probe_card) || own.count(key::code) == 0) return;
  if (ends(key::gemm_probe, probe_gemm)) ends(key::cublaslt_probe, probe_cublaslt);
}

/// A launcher ends the job when a rank exits without finalizing MPI, and rank 0 may not yet have
/// reported.
void wait_for_first_rank(const Readings& own, double timeout) {
  if (own.text(key::steps_passed).ends_with(step::end)) return;
  if (const auto failure = own[key::ladder.failure]) {
    std::fprintf(stderr, "corbel: rank %d on %s %s at the step \"%s\"\n", own.count(key::rank),
                 own.text(key::host).c_str(), failure->c_str(),
                 own.text(key::ladder.failed_step).c_str());
  }
  std::this_thread::sleep_for(std::chrono::duration<double>(lingering * timeout));
}

}  // namespace

Examination examine(const ExaminationSettings& settings) {
  std::vector<Readings> ranks{read_host()};
  const std::optional<comm::Launch> launch = comm::find_launch();
  if (launch) {
    ranks.front().set(key::rank, launch->rank);
    if (launch->size > 0) ranks.front().set(key::ranks, launch->size);
  }
  run_probe(key::blas_probe, settings.timeout, probe_blas, ranks);
  examine_gpu(settings, ranks);
  if (launch) {
    const auto climb = [&](Recorder& recorder) { climb_ladder(recorder, settings.timeout); };
    run_probe(key::ladder, settings.timeout, climb, ranks);
    if (launch->rank != 0) {
      wait_for_first_rank(ranks.front(), settings.timeout);
      return {};
    }
  }
  Findings findings = diagnose(ranks);
  return {std::move(ranks), std::move(findings)};
}

}  // namespace corbel::doctor
