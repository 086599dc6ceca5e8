// Each check is fed the readings of a healthy machine with one fault, and must name that alone.
#include "doctor/checks/checks.hpp"

#include <gtest/gtest.h>

#include "doctor/checks/compare.hpp"
#include "doctor/host/keys.hpp"
#include "doctor/host/threads.hpp"
#include "outcome.hpp"

namespace corbel::test {
namespace {

using namespace doctor;

/// Applies readings in their encoded form, with a blank between two. A name alone removes all that
/// start with it.
Readings changed(const Readings& base, std::string_view changes) {
  std::vector<Reading> all = base.all();
  while (!changes.empty()) {
    const std::string_view word = changes.substr(0, changes.find(' '));
    changes.remove_prefix(std::min(word.size() + 1, changes.size()));
    if (const std::optional<Reading> reading = decode(word)) {
      all.push_back(*reading);
    } else {
      std::erase_if(all, [&](const Reading& each) { return each.name.starts_with(word); });
    }
  }
  Readings readings;
  for (const Reading& reading : all) readings.set(reading);
  return readings;
}

const Readings healthy = changed(
    {},
    "build.cuda=#13000 build.architectures=\"90-real host.name=\"node host.threads=#16 "
    "host.cpus=#16 host.cpu_list=\"0-15 host.cores=#16 host.unbound_cores=#16 "
    "host.nvidia_cards=#1 blas.library=\"libblas.so measured.core_peak_gflop_s=#50 "
    "measured.blas_dgemm_gflop_s=#45 driver.cuda=#13000 driver.version=\"580.1 "
    "driver.visible_cards=#1 driver.cards=#1 card0.name=\"H100 card0.bus=\"01 "
    "card0.capability=#90 card0.sms=#132 card0.mhz=#1980 gpu.card=#0 gpu.code=#90 gpu.sms=#132 "
    "gpu.power_limit_w=#700 gpu.default_power_limit_w=#700 gpu.slowdown_reasons=#0 "
    "gpu.pcie_width=#16 gpu.pcie_best_width=#16 gpu.pcie_generation=#5 "
    "gpu.pcie_best_generation=#5 measured.loaded_clock_mhz=#1980 measured.upload_gb_s=#50 "
    "gemm.products=#11 cublaslt.products=#40 cublaslt.version=#120405");

const std::string no_card_in_use = "gpu. gemm. cublaslt. measured.loaded ";
const std::string no_card = no_card_in_use + "card0. driver.cards driver.visible_cards=#0 ";
const std::string no_driver = no_card + "driver. host.nvidia_cards=#0 ";
const std::string second_card =
    "driver.cards=#2 card1.name=\"H100 card1.capability=#90 card1.sms=#132 card1.mhz=#1980 "
    "card1.uuid=\"GPU-1 ";
const std::string gaming_card = "card0.name=\"RTX card0.capability=#89 gpu.code=#89 ";

struct Case {
  std::string changes;
  /// Such as "warning clocks" for each finding, with commas between.
  std::string verdict;
  /// Part of the first one's message and remedy.
  std::string words{};
};

void expect(const std::vector<Readings>& ranks, const Case& expected) {
  std::string verdict;
  std::string text;
  for (const Finding& finding : diagnose(ranks)) {
    verdict +=
        (verdict.empty() ? "" : ", ") + (to_string(finding.severity) + (' ' + finding.check));
    if (text.empty()) text = finding.message + ' ' + finding.remedy;
    EXPECT_FALSE(finding.remedy.empty());
  }
  EXPECT_EQ(verdict, expected.verdict) << expected.changes << '\n' << text;
  EXPECT_NE(text.find(expected.words), text.npos) << expected.changes << '\n' << text;
}

void expect_each(const std::vector<Case>& cases) {
  for (const Case& each : cases) expect({changed(healthy, each.changes)}, each);
}

/// The changes are those of rank 0, a bar, and those of rank 1. Each has half of one host.
void expect_each_job(const std::vector<Case>& cases) {
  const Readings half =
      changed(healthy, second_card +
                           "card1.bus=\"02 driver.visible_cards=#2 mpi.ranks=#2 host.threads=#8 "
                           "host.cpus=#8 host.cores=#8 host.cpu_list=\"0-7");
  const Readings other_half = changed(half, "gpu.card=#1 host.cpu_list=\"8-15");
  for (const Case& each : cases) {
    const std::size_t bar = each.changes.find('|');
    const std::string first = each.changes.substr(0, bar);
    const std::string second = bar == first.npos ? first : each.changes.substr(bar + 1);
    expect({changed(half, first), changed(other_half, second)}, each);
  }
}

TEST(Checks, PassHealthyMachines) {
  expect_each({{"", ""},
               {"environment.CUDA_LAUNCH_BLOCKING=\"0 environment.CUDA_VISIBLE_DEVICES=\"0", ""},
               {no_driver, "note driver", "no NVIDIA driver"},
               {no_driver + "host.nvidia_cards=#1", "note driver", "PCI bus"},
               {no_driver + "build.cuda", "note driver", "no CUDA"},
               {no_card, "note driver", "sees no GPU"}});
}

TEST(Checks, NameHarmfulVariables) {
  for (const std::string name : {"NSIGHT_CUDA_DEBUGGER", "CUDA_LAUNCH_BLOCKING",
                                 "CUDA_INJECTION64_PATH", "CUDA_FORCE_PTX_JIT"}) {
    expect_each({{"environment." + name + "=\"1", "warning environment", "unset " + name}});
  }
  const std::string hiding = "environment.CUDA_VISIBLE_DEVICES=\"";
  expect_each(
      {{no_card_in_use + "driver.visible_cards=#0 " + hiding + "7", "error visible_devices",
        "=\"7\" hides the H100"},
       {no_card + hiding + "-1", "error visible_devices", "hides the GPU"},
       {no_driver + "build. host.nvidia_cards=#1 " + hiding, "error visible_devices, note driver"},
       {no_driver + "host.nvidia_cards=#1 " + hiding, "note visible_devices, note driver",
        "would hide"}});
}

TEST(Checks, NameFaultsOfTheHost) {
  expect_each(
      {{"host.threads=#64", "warning threads", "OMP_NUM_THREADS=16"},
       {"host.cpu_quota=#2", "note threads", "OMP_NUM_THREADS=2"},
       {"host.cpu_quota=#2 environment.OMP_NUM_THREADS=\"16", "warning threads", "only 2 cores"},
       {"measured.blas_dgemm_gflop_s=#4", "warning blas_speed", "does 4 GFLOP/s"},
       {"measured.blas_dgemm_gflop_s=#12 blas.kernels=\"Prescott", "warning blas_speed",
        "OPENBLAS_CORETYPE"},
       {"blas.wrong_result=\"zgemm", "error blas_result", "miscomputes: zgemm"},
       {"gpu.failure=\"hung gpu.failed_step=\"bandwidths", "error probe",
        "hung at the step \"bandwidths\""}});
}

TEST(Checks, NameADriverOrBuildThatDoesNotSuit) {
  expect_each(
      {{no_card + "driver.cuda=#12040 driver.error=\"old", "error driver", "with CUDA 12.4"},
       {"build.cuda=#13010", ""},
       {no_card + "driver.error=\"803 driver.nvml_error=\"mismatch", "error driver", "mismatch"},
       {no_card_in_use + "driver.cuda driver.visible_cards=#0", "error driver", "only a stub"},
       {no_card_in_use + "build.cuda driver.cuda driver.visible_cards=#0", "warning driver",
        "leaves the H100 idle"},
       {"gpu.code=#0", "error native_code", "ARCHITECTURES=90"},
       {"gpu.code=#0 environment.CUDA_FORCE_PTX_JIT=\"1", "error native_code, warning environment",
        "Unset CUDA_FORCE_PTX_JIT"},
       {"gpu.code=#80", "warning native_code", "PTX of sm_80"},
       {"build.architectures=\"90-virtual", "warning native_code", "PTX of sm_90"},
       {"card0.capability=#86 gpu.code=#80", ""},
       {"card0.capability=#70 gpu.code", "error native_code", "sm_75 or later"}});
}

TEST(Checks, NameTheWeakerCard) {
  expect_each({{second_card, ""},
               {second_card + gaming_card, "warning weaker_gpu", "H100, which is hidden"},
               {second_card + gaming_card + "driver.visible_cards=#2", "warning weaker_gpu",
                "CUDA_VISIBLE_DEVICES=GPU-1"},
               {second_card + "card1.name=\"RTX card1.capability=#120 card1.sms=#170", ""}});
}

TEST(Checks, NameACardThatIsHeldBack) {
  const std::string slow = "measured.loaded_clock_mhz=#900 gpu.slowdown_reasons=#";
  expect_each({{slow + "64", "warning clocks", "900 MHz, of 1980, because it is too hot"},
               {slow + "128", "warning clocks", "power supply"},
               {slow + "0", "warning clocks", "locked"},
               {slow + "4", ""},
               {slow + "4 gpu.power_limit_w=#300", "warning clocks", "--power-limit=700"},
               {"gpu.pcie_width=#4 measured.upload_gb_s=#12", "warning pcie", "generation 5 x4"},
               {"gpu.pcie_generation=#1 measured.upload_gb_s=#3", "warning pcie", "generation 1"},
               {"gpu.pcie_width=#1 measured.upload_gb_s=#400", ""},
               {"gpu.sms=#18", "warning sm_count", "18 of the 132"},
               {"gpu.sms=#60 card0.mig=#1", "note sm_count", "MIG"}});
}

TEST(Checks, NameDamagedProductsAndSafeShares) {
  const std::string suspect = "cublaslt.version=#130000 ";
  expect_each(
      {{"gemm.damaged_product=\"f16 gemm.wrong_entries=#3", "error gemm", "3 wrong in the f16"},
       {suspect + "gpu.sms=#26 cublaslt.damaged_product=\"f16 cublaslt.unwritten_entries=#64",
        "error cublaslt, warning sm_count",
        "2-16, 30-34, 62-66, 118-132 SMs (CUDA_MPS_ACTIVE_THREAD_PERCENTAGE 2-12, 23-25, 47-50, "
        "90-100)"},
       {suspect + "gpu.sms=#36", "warning sm_count, warning cublaslt"},
       {suspect + "gpu.sms=#66", "warning sm_count, note cublaslt"},
       {suspect + "gpu.sms=#114 card0.sms=#114", "note cublaslt", "62-66 SMs"},
       {suspect + gaming_card, ""}});
}

TEST(Checks, NameBadlyPlacedRanks) {
  const std::string one_core = "host.threads=#1 host.cpus=#1 host.cores=#1";
  const std::string unbound = "host.threads=#16 host.cpus=#16 host.cpu_list=\"0-15";
  expect_each_job(
      {{"", ""},
       {"gpu.card=#0", "warning gpu_sharing", "ranks 0-1 share the GPU at 01, while 1 of the 2"},
       {"gpu.card=#0 driver.cards=#1", "note gpu_sharing"},
       {"|gpu.card=#0 host.name=\"other", ""},
       {one_core, "warning binding", "PE=8"},
       {one_core + " host.unbound_cores=#2", "note binding"},
       {unbound, "note threads", "32 threads in all"},
       {unbound + " environment.OMP_NUM_THREADS=\"16", "warning threads"}});
}

TEST(Checks, NameRanksThatDiffer) {
  expect_each_job(
      {{"|driver.version=\"570.2", "warning ranks_differ",
        "the NVIDIA driver: \"570.2\" on rank 1; \"580.1\" on rank 0"},
       {"|environment.NSIGHT_CUDA_DEBUGGER=\"1", "warning environment, warning ranks_differ",
        "On rank 1: NSIGHT"},
       {"environment.NSIGHT_CUDA_DEBUGGER=\"1", "warning environment", "On ranks 0-1: NSIGHT"},
       {"environment.CUDA_VISIBLE_DEVICES=\"0,1|environment.CUDA_VISIBLE_DEVICES=\"1,0", ""}});
}

TEST(Comparison, ListsVariablesFirstAndIgnoresNoise) {
  const Readings other =
      changed(healthy,
              "host.name=\"other measured.upload_gb_s=#45 measured.blas_dgemm_gflop_s=#9 gpu.sms "
              "environment.NSIGHT_CUDA_DEBUGGER=\"1");
  std::string names;
  for (const Difference& difference : compare(healthy, other)) {
    names += difference.name + (difference.here ? "<" : "") + (difference.other ? "> " : " ");
  }
  EXPECT_EQ(names, "environment.NSIGHT_CUDA_DEBUGGER> gpu.sms< measured.blas_dgemm_gflop_s<> ");
}

TEST(TextReport, DescribesTheCardWithWhatWasRead) {
  cli::Outcome outcome;
  outcome.diagnosis.emplace().ranks = {changed(healthy, "measured.gemm_fp64_tflop_s=#51.25")};
  const std::string text = cli::text_diagnosis({}, outcome);
  for (const char* line : {"GPU             H100, sm_90, 132 SMs reached, 1980 MHz under load\n",
                           "Driver          580.1, for CUDA 13.0; Corbel is built with 13.0\n",
                           "Copies          50 GB/s to the card, PCIe generation 5, x16\n",
                           "GEMM            11 products checked, FP64 51.2 TFLOP/s\n",
                           "cuBLASLt        12.4.5, 40 products checked\n\nNo fault found.\n"}) {
    EXPECT_NE(text.find(line), text.npos) << line << text;
  }
}

TEST(Readings, SurviveAPipe) {
  Readings readings;
  readings.set(key::host, "a=\"b\"\n#");
  readings.set(key::cpus, 0.1);
  for (const Reading& reading : readings.all()) {
    EXPECT_EQ(decode(encode(reading)), reading);
  }
  EXPECT_EQ(readings[key::host], "a=\"b\" #");
  const std::vector<int> cpus{0, 1, 2, 5, 7, 8};
  EXPECT_EQ(format_ranges(cpus), "0-2,5,7-8");
  EXPECT_EQ(parse_ranges("0-2,5,7-8"), cpus);
}

}  // namespace
}  // namespace corbel::test
