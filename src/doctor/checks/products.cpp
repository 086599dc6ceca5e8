// Matrix products that were left unwritten or wrong, and the shares of a card on which that
// happens.
#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "doctor/checks/cards.hpp"
#include "doctor/checks/checks.hpp"

namespace corbel::doctor {
namespace {

struct Range {
  int first;
  int last;
};

// On Hopper, cuBLASLt's kernels with clusters of 4 or 8 blocks skip tiles on these numbers of SMs.
constexpr int hopper = 90;
constexpr std::array<Range, 3> unsafe_sms{{{18, 28}, {36, 60}, {68, 116}}};
/// No release after this one is known to be sound.
constexpr int last_sound_cublas = 120405;
/// Shares come in pairs of SMs.
constexpr int sm_step = 2;

bool is_unsafe(int sms) {
  return std::ranges::any_of(unsafe_sms, [&](Range r) { return sms >= r.first && sms <= r.last; });
}

/// As SMs, and as the percentages that stay among those however they are rounded.
std::string safe_shares(int whole) {
  std::string sms;
  std::string percentages;
  const auto add = [&](int first, int last) {
    last = std::min(last, whole);
    if (first > last) return;
    const char* const comma = sms.empty() ? "" : ", ";
    sms += fmt::format("{}{}-{}", comma, first, last);
    percentages +=
        fmt::format("{}{}-{}", comma, (100 * first + whole - 1) / whole, 100 * last / whole);
  };
  int first = sm_step;
  for (const Range unsafe : unsafe_sms) {
    add(first, unsafe.first - sm_step);
    first = unsafe.last + sm_step;
  }
  add(first, whole);
  return fmt::format("{} SMs (CUDA_MPS_ACTIVE_THREAD_PERCENTAGE {})", sms, percentages);
}

std::optional<std::string> describe_damage(const Readings& readings, const key::Products& keys) {
  const auto product = readings[keys.first_damaged];
  if (!product) return std::nullopt;
  return fmt::format(
      "reported success, but left {} entries unwritten and {} wrong in the {}, on {} SMs",
      readings.count(keys.unwritten), readings.count(keys.wrong), *product,
      readings.count(key::sms_reached));
}

void check_cublaslt(const Readings& readings, Findings& findings) {
  const int version = readings.count(key::cublaslt_version);
  const int reached = readings.count(key::sms_reached);
  const int whole = std::max({readings.count(in_use(readings, key::card_sms)), reached, 1});
  const std::string name = "cuBLASLt " + cublas_name(version);
  const std::string remedy = fmt::format(
      "Give each process the whole card, or a safe share: {}. Or use cuBLAS {}, or Corbel's own "
      "matmul, whose tiles do not depend on the share.",
      safe_shares(whole), cublas_name(last_sound_cublas));
  const bool is_suspect = version > last_sound_cublas &&
                          readings.count(in_use(readings, key::card_capability)) == hopper;
  if (const auto damage = describe_damage(readings, key::cublaslt)) {
    findings.push_back({"cublaslt", Severity::error, fmt::format("{} {}.", name, *damage), remedy});
  } else if (is_suspect) {
    // A whole card or a MIG instance may have such a number of SMs; the fault is one of shares.
    const bool at_risk =
        reached < whole && is_unsafe(reached) && !readings[in_use(readings, key::card_mig)];
    findings.push_back(
        {"cublaslt", at_risk ? Severity::warning : Severity::note,
         fmt::format("{} was right here, on {} SMs, but releases 12.6.4 to 13.8.1 are known to "
                     "leave outputs unwritten on {}.",
                     name, reached,
                     at_risk ? "a share of this size" : "some MPS shares of this card"),
         remedy});
  }
}

}  // namespace

void check_products(const Readings& readings, Findings& findings) {
  if (const auto damage = describe_damage(readings, key::gemm)) {
    findings.push_back(
        {"gemm", Severity::error, fmt::format("Corbel's matrix product {}.", *damage),
         "Do not trust this card until that is explained. Look for memory errors with `nvidia-smi "
         "-q -d ECC`, and try another card. If that fails too, report it with the output of "
         "`corbel doctor --json`."});
  }
  if (readings.count(key::cublaslt.tried) > 0) check_cublaslt(readings, findings);
}

}  // namespace corbel::doctor
