// The ranks of a job: whether they communicate, where they sit, and whether they are alike.
#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "doctor/checks/cards.hpp"
#include "doctor/checks/checks.hpp"
#include "doctor/host/threads.hpp"
#include "doctor/host/variables.hpp"

namespace corbel::doctor {
namespace {

/// Ranks by something that they share.
using Groups = std::map<std::string, std::vector<int>>;

const char* remedy_for(std::string_view failed_step) {
  if (failed_step == step::answer) {
    return "MPI's start waits for every rank, so one that hung may be only a victim. The others "
           "each print a line on standard error: suspect one that crashed, or prints none. Use the "
           "launcher of the MPI that libcorbel_mpi was built for, and check that the hosts reach "
           "each other.";
  }
  if (failed_step == step::host) {
    return "The fault lies below Corbel, in MPI or the network. Try a plainer transport, such as "
           "`--mca pml ob1 --mca btl self,tcp` with Open MPI, and check firewalls and interfaces.";
  }
  if (failed_step == step::device) {
    return "Check that rank's GPU. If MPI claims CUDA support, see that its transport has it too "
           "(`ucx_info -d` should list cuda_copy), and until then give it no device pointers. "
           "Corbel does not need the support: it can stage device data through the host.";
  }
  if (failed_step == step::end)
    return "The fault lies in MPI_Finalize; update MPI or its launcher.";
  return "MPI itself works. Run again with CORBEL_LOG_LEVEL=3, and NCCL_DEBUG=INFO if the ranks "
         "have GPUs, to see which route for data fails.";
}

void check_cards_of_host(std::span<const Readings> ranks, const std::string& host,
                         const std::vector<int>& members, Findings& findings) {
  Groups by_card;
  int cards = 0;
  for (const int rank : members) {
    const Readings& readings = ranks[rank];
    const auto bus = readings[in_use(readings, key::card_bus)];
    if (!bus || readings[in_use(readings, key::card_mig)]) continue;
    by_card[*bus].push_back(rank);
    int usable = 0;
    for (int card = 0; card < readings.count(key::cards); ++card) {
      usable += readings.count(key::card_capability.at(card)) >= oldest_capability;
    }
    cards = std::max(cards, usable);
  }
  const auto idle = cards - std::ssize(by_card);
  for (const auto& [bus, users] : by_card) {
    if (users.size() < 2) continue;
    const std::string evidence =
        fmt::format("On {}, {} share the GPU at {}", host, name_ranks(users), bus);
    if (idle > 0) {
      findings.push_back({"gpu_sharing", Severity::warning,
                          fmt::format("{}, while {} of the {} GPUs {} idle.", evidence, idle, cards,
                                      idle == 1 ? "is" : "are"),
                          "Let every rank see all of its host's GPUs, or give each its own "
                          "CUDA_VISIBLE_DEVICES."});
    } else {
      findings.push_back({"gpu_sharing", Severity::note, evidence + ", and take turns on it.",
                          "One rank for each GPU is usually fastest."});
    }
  }
}

void check_cores_of_host(std::span<const Readings> ranks, const std::string& host,
                         const std::vector<int>& members, Findings& findings) {
  std::vector<int> confined;
  std::set<int> cpus;
  int cores = 0;
  int threads = 0;
  bool threads_were_asked = false;
  bool each_fits = true;
  for (const int rank : members) {
    const Readings& readings = ranks[rank];
    cores = std::max(cores, readings.count(key::unbound_cores));
    if (readings[key::cores] == 1 && readings[key::unbound_cores] > 1) confined.push_back(rank);
    for (const int cpu : parse_ranges(readings.text(key::cpu_list))) cpus.insert(cpu);
    threads += readings.count(key::threads);
    threads_were_asked = threads_were_asked || readings[key::variable("OMP_NUM_THREADS")];
    each_fits = each_fits && readings.count(key::threads) <= readings.count(key::cpus);
  }
  const auto share = std::max<std::ptrdiff_t>(cores / std::ssize(members), 1);
  const std::string remedy = fmt::format(
      "Give each rank its share of the cores: `--map-by slot:PE={0}` with Open MPI, "
      "`--cpus-per-task={0}` with Slurm, or `--bind-to none` with OMP_NUM_THREADS={0}.",
      share);
  if (!confined.empty()) {
    findings.push_back(
        {"binding", share > 1 ? Severity::warning : Severity::note,
         fmt::format("On {}, {} {} bound to one core, of {} that the job may use.", host,
                     name_ranks(confined), confined.size() == 1 ? "is" : "are each", cores),
         share > 1 ? remedy : "Nothing, while there are about as many ranks as cores."});
  }
  // A rank that is too much for its own cores has its own finding.
  if (each_fits && threads > std::ssize(cpus)) {
    findings.push_back({"threads", threads_were_asked ? Severity::warning : Severity::note,
                        fmt::format("On {}, {} start {} threads in all, on {} hardware threads.",
                                    host, name_ranks(members), threads, cpus.size()),
                        remedy});
  }
}

/// The readings to compare, by name, with each card in use under one name.
std::map<std::string, std::string> settings_of(const Readings& readings) {
  std::map<std::string, std::string> settings;
  for (const Reading& reading : readings.all()) {
    const std::string& name = reading.name;
    if (is_job_wide_variable(name)) settings[name.substr(name.find('.') + 1)] = describe(reading);
  }
  const auto add = [&](const char* label, auto key) {
    if (const Reading* reading = readings.find(key.name())) settings[label] = describe(*reading);
  };
  add("Corbel's version", key::version);
  add("the NVIDIA driver", key::driver_version);
  add("the BLAS", key::blas_library);
  add("the MPI", key::mpi_version);
  if (readings[key::card_in_use]) add("the GPU", in_use(readings, key::card_name));
  if (readings[key::driver_cuda]) {
    settings["the driver's CUDA version"] = cuda_name(readings.count(key::driver_cuda));
  }
  if (readings[key::cublaslt_version]) {
    settings["cuBLASLt"] = cublas_name(readings.count(key::cublaslt_version));
  }
  return settings;
}

}  // namespace

std::string name_ranks(std::span<const int> ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + format_ranges(ranks);
}

void check_ladder(const Readings& first_rank, Findings& findings) {
  const auto failure = first_rank[key::ladder.failure];
  if (!failure) return;
  const std::string step = first_rank.text(key::ladder.failed_step);
  const auto passed = first_rank[key::steps_passed];
  const std::string evidence = fmt::format(
      "The first step to fail is \"{}\": rank {} {}.{}", step, first_rank.count(key::failed_rank),
      *failure, passed ? " Before it, these passed: " + *passed + '.' : "");
  if (step == step::device && first_rank[key::device_buffers] == direct_buffers) {
    findings.push_back({"mpi_cuda", Severity::error,
                        "MPI claims CUDA support, but lacks it. " + evidence, remedy_for(step)});
  } else {
    findings.push_back({"mpi", Severity::error, evidence, remedy_for(step)});
  }
}

void check_placement(std::span<const Readings> ranks, Findings& findings) {
  if (!ranks.front()[key::ranks]) return;
  Groups by_host;
  for (int rank = 0; rank < std::ssize(ranks); ++rank) {
    if (const auto host = ranks[rank][key::host]) by_host[*host].push_back(rank);
  }
  for (const auto& [host, members] : by_host) {
    check_cards_of_host(ranks, host, members, findings);
    check_cores_of_host(ranks, host, members, findings);
  }
}

void check_likeness(std::span<const Readings> ranks, Findings& findings) {
  std::map<int, std::map<std::string, std::string>> settings;
  std::set<std::string> labels;
  for (int rank = 0; rank < std::ssize(ranks); ++rank) {
    if (ranks[rank].all().empty()) continue;
    for (const auto& setting : settings[rank] = settings_of(ranks[rank])) {
      labels.insert(setting.first);
    }
  }
  for (const std::string& label : labels) {
    Groups by_value;
    for (const auto& [rank, values] : settings) {
      const auto found = values.find(label);
      by_value[found != values.end() ? '"' + found->second + '"' : "none"].push_back(rank);
    }
    if (by_value.size() < 2) continue;
    std::string evidence;
    for (const auto& [value, members] : by_value) {
      evidence +=
          fmt::format("{}{} on {}", evidence.empty() ? "" : "; ", value, name_ranks(members));
    }
    findings.push_back(
        {"ranks_differ", Severity::warning,
         fmt::format("The ranks differ in {}: {}.", label, evidence),
         "Make the hosts alike, since the slowest rank sets the pace. Pass a variable to all ranks "
         "with `mpirun -x NAME` or `srun --export`."});
  }
}

}  // namespace corbel::doctor
