// Probes that did not finish, and the BLAS.
#include <fmt/core.h>

#include "doctor/checks/checks.hpp"
#include "doctor/host/keys.hpp"

namespace corbel::doctor {
namespace {

/// A tuned BLAS reaches 0.7 or more of the core's peak. OpenBLAS's kernels for a processor that it
/// does not know reach 0.2, and the reference BLAS 0.06. A busy sibling thread may halve the share.
constexpr double least_share_of_peak = 0.3;

struct ProbeAdvice {
  key::Probe keys;
  const char* subject;
  const char* remedy;
};

constexpr ProbeAdvice probes[] = {
    {key::blas_probe, "the BLAS",
     "Unset OPENBLAS_CORETYPE if it is set: kernels for another processor crash. Otherwise "
     "install another BLAS, such as libopenblas-openmp-dev."},
    {key::driver_probe, "the NVIDIA driver",
     "See whether nvidia-smi does the same, and look for Xid lines in dmesg. Reload the driver, "
     "or reboot."},
    {key::card_probe, "the GPU",
     "Look in nvidia-smi for other programs that hold the card or its memory, and in dmesg for Xid "
     "lines. If it is only busy, raise --timeout."},
    {key::gemm_probe, "Corbel's matrix product",
     "If nothing else is wrong with the GPU, this is a fault in Corbel: report it, with the output "
     "of `corbel doctor --json`."},
    {key::cublaslt_probe, "cuBLASLt",
     "Install a cuBLAS that suits the driver, and check LD_LIBRARY_PATH for a stray one. Corbel's "
     "sparse solver and matrix products do not use it."},
};

}  // namespace

void check_probes(const Readings& readings, Findings& findings) {
  for (const ProbeAdvice& probe : probes) {
    const auto failure = readings[probe.keys.failure];
    if (!failure) continue;
    findings.push_back({"probe", Severity::error,
                        fmt::format("The probe of {} {} at the step \"{}\".", probe.subject,
                                    *failure, readings.text(probe.keys.failed_step)),
                        probe.remedy});
  }
}

void check_blas(const Readings& readings, Findings& findings) {
  const std::string library = readings.text(key::blas_library);
  if (const auto wrong = readings[key::blas_error]) {
    findings.push_back(
        {"blas_result", Severity::error,
         fmt::format("The BLAS ({}) miscomputes: {}, where the result is exact.", library, *wrong),
         "Update or replace it, for instance with libopenblas-openmp-dev. With OpenBLAS, older "
         "kernels may be right: try OPENBLAS_CORETYPE=Haswell on x86-64."});
  }
  const auto rate = readings[key::blas_rate];
  const auto peak = readings[key::core_peak];
  if (!rate || !peak || *rate >= least_share_of_peak * *peak) return;
  const auto kernels = readings[key::blas_kernels];
  findings.push_back(
      {"blas_speed", Severity::warning,
       fmt::format("The BLAS ({}{}) is not optimized for this processor: dgemm does {:.3g} GFLOP/s "
                   "on a core that can do {:.3g}.",
                   library, kernels ? ", with kernels for " + *kernels : "", *rate, *peak),
       kernels ? "Update OpenBLAS, or name its kernels: OPENBLAS_CORETYPE=Haswell suits any x86-64 "
                 "with AVX2, and SkylakeX any with AVX-512."
               : "Install a tuned BLAS, such as libopenblas-openmp-dev, and see that neither "
                 "LD_PRELOAD nor LD_LIBRARY_PATH puts another before it."});
}

}  // namespace corbel::doctor
