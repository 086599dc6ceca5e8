#include "doctor/host/variables.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "doctor/host/keys.hpp"

namespace corbel::doctor {
namespace {

bool is_on(std::string_view value) { return value.find_first_not_of("0 ") != value.npos; }
bool is_eager(std::string_view value) { return value == "EAGER"; }
bool is_part(std::string_view value) { return is_on(value) && value != "100"; }

struct Suspect {
  const char* name;
  bool (*applies)(std::string_view value);
  Severity severity;
  const char* effect;
};

constexpr Suspect suspects[] = {
    {"NSIGHT_CUDA_DEBUGGER", is_on, Severity::warning,
     "keeps every CUDA program ready for a debugger, which can make it several times slower"},
    {"CUDA_LAUNCH_BLOCKING", is_on, Severity::warning,
     "makes the host wait for every kernel, so that nothing overlaps"},
    {"CUDA_INJECTION64_PATH", is_on, Severity::warning,
     "loads a profiler or checker into every CUDA program, which then sees each call"},
    {"NVTX_INJECTION64_PATH", is_on, Severity::warning,
     "loads a tracing tool into every program that marks its phases"},
    {"CUDA_FORCE_PTX_JIT", is_on, Severity::warning,
     "discards machine code: kernels are compiled at start-up, and those without PTX cannot run"},
    {"CUDA_FORCE_JIT", is_on, Severity::warning,
     "discards machine code: kernels are compiled at start-up"},
    {"CUDA_DEVICE_WAITS_ON_EXCEPTION", is_on, Severity::warning,
     "turns a kernel's fault into an endless wait for a debugger"},
    {"CUBLASLT_LOG_LEVEL", is_on, Severity::note, "makes cuBLASLt write a log"},
    {"CUBLAS_LOGINFO_DBG", is_on, Severity::note, "makes cuBLAS log every call"},
    {"CUDA_CACHE_DISABLE", is_on, Severity::note,
     "makes the driver compile any PTX again at every start"},
    {"CUDA_MODULE_LOADING", is_eager, Severity::note,
     "loads all kernels at start-up, used or not, which costs time and GPU memory"},
    {"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", is_part, Severity::note,
     "gives a process under MPS only that percentage of the card's SMs"},
    {"NCCL_P2P_DISABLE", is_on, Severity::note,
     "sends data between a node's GPUs through the host"},
    {"NCCL_IB_DISABLE", is_on, Severity::note, "keeps NCCL off InfiniBand"},
};

/// Harmless, but they explain why two machines or two ranks differ.
constexpr const char* job_wide[] = {
    "CUDA_DEVICE_ORDER", "CUDA_DEVICE_MAX_CONNECTIONS",
    "OMP_NUM_THREADS",   "OMP_THREAD_LIMIT",
    "OMP_PROC_BIND",     "OMP_WAIT_POLICY",
    "OPENBLAS_CORETYPE", "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",   "MKL_ENABLE_INSTRUCTIONS",
    "OMPI_MCA_pml",      "OMPI_MCA_btl",
    "UCX_TLS",           "MPICH_GPU_SUPPORT_ENABLED",
    "MV2_USE_CUDA",      "CORBEL_COMM_TIMEOUT",
};

/// These are meant to differ from rank to rank.
constexpr const char* per_rank[] = {"CUDA_VISIBLE_DEVICES", "OMP_PLACES", "GOMP_CPU_AFFINITY",
                                    "CORBEL_LOG_LEVEL"};

void check_visible_devices(const Readings& readings, Findings& findings) {
  const auto value = readings[key::variable("CUDA_VISIBLE_DEVICES")];
  if (!value) return;
  // Where the driver was not asked, only the plainest cases can be told.
  const auto visible = readings[key::visible_cards];
  const bool names_none = value->empty() || value->starts_with('-') || value == "NoDevFiles";
  const bool driver_works = readings.count(key::driver_cuda) > 0 && !readings[key::driver_error];
  if (driver_works ? visible > 0 : !names_none) return;

  const std::string setting = fmt::format("CUDA_VISIBLE_DEVICES=\"{}\"", *value);
  const std::string remedy =
      "Unset CUDA_VISIBLE_DEVICES, or set it to numbers that `nvidia-smi -L` lists. In a batch "
      "job, ask the scheduler for a GPU.";
  // NVML knows best whether there is a card. A driver is a sign of one, and the bus a last resort.
  const bool seems_present =
      readings[key::toolkit] ? driver_works : readings.count(key::pci_cards) > 0;
  if (readings[key::cards].value_or(seems_present) == 0) {
    findings.push_back({"visible_devices", Severity::note,
                        setting + " would hide any GPU, though none was found here.", remedy});
    return;
  }
  findings.push_back({"visible_devices", Severity::error,
                      fmt::format("{} hides the {}, so Corbel runs on the CPU.", setting,
                                  readings[key::card_name.at(0)].value_or("GPU")),
                      remedy});
}

}  // namespace

void read_variables(Readings& readings) {
  const auto read = [&](const char* name) {
    if (const char* value = std::getenv(name)) readings.set(key::variable(name), value);
  };
  for (const Suspect& suspect : suspects) read(suspect.name);
  for (const char* name : job_wide) read(name);
  for (const char* name : per_rank) read(name);
}

void check_variables(const Readings& readings, Findings& findings) {
  for (const Suspect& suspect : suspects) {
    const auto value = readings[key::variable(suspect.name)];
    if (!value || !suspect.applies(*value)) continue;
    findings.push_back(
        {"environment", suspect.severity,
         fmt::format("{}={} {}.", suspect.name, *value, suspect.effect),
         fmt::format("Unless you meant it, run `unset {}`, and remove it from the shell profile, "
                     "module file, job script or image that sets it.",
                     suspect.name)});
  }
  check_visible_devices(readings, findings);
}

bool is_job_wide_variable(std::string_view reading) {
  return reading.starts_with(key::variable("").name()) &&
         std::ranges::none_of(
             per_rank, [&](const char* name) { return reading == key::variable(name).name(); });
}

}  // namespace corbel::doctor
