// The probes on a card, emulated or real. `--full` gives them the sizes that the doctor uses.
#include <cstdio>

#include <gtest/gtest.h>

#include "doctor/checks/checks.hpp"
#include "doctor/cuda/trial.hpp"
#include "doctor/probes/nvml.hpp"
#include "doctor/small_effort.hpp"
#include "numeric/cuda/executor.hpp"

namespace corbel::test {
namespace {

using namespace doctor;

Effort effort = small_effort;

TEST(Card, IsMeasuredAndFoundSound) {
  Recorder recorder;
  probe_driver(recorder);
  read_nvml(recorder);
  recorder.set(key::card_in_use, 0);
  probe_card(recorder, effort);
  probe_gemm(recorder, effort);
  probe_cublaslt(recorder, effort);

  const Readings& readings = recorder.readings();
  for (const Reading& reading : readings.all()) std::printf("%s\n", encode(reading).c_str());
  EXPECT_EQ(readings.count(key::code) / 10, readings.count(key::card_capability.at(0)) / 10);
  EXPECT_GT(readings[key::sms_reached], 0);
  EXPECT_LE(readings[key::sms_reached], readings[key::card_sms.at(0)]);
  EXPECT_EQ(readings[key::gemm.tried], 11);
  for (const NumberKey measurement :
       {key::launch_latency, key::round_trip, key::device_bandwidth, key::upload_bandwidth,
        key::download_bandwidth, key::gemm.double_rate, key::gemm.half_rate}) {
    EXPECT_GT(readings[measurement], 0) << measurement.name();
  }
  for (const Finding& finding : diagnose({&readings, 1})) {
    EXPECT_NE(finding.severity, Severity::error) << finding.message;
  }
}

TEST(Card, ShowsEachUnwrittenAndWrongEntry) {
  Multiplier multiplier({.device = Device::gpu});
  int rows = 0;
  const auto faulty = [&](const Product& p) {
    if (rows == 0) rows = p.m;
    return std::vector<Algorithm>{[&multiplier, p] {
      multiplier.matmul({.a = MatmulInput{p.a, p.input, p.k, p.m}.transposed(),
                         .b = {p.b, p.input, p.k, p.n - 1},
                         .d = {p.d, p.output, p.m, p.n - 1}});
      const std::uint16_t one_half = 0x3800;
      cuda::copy_bytes(p.d, &one_half, sizeof one_half, nullptr);
    }};
  };
  Recorder recorder;
  try_products(faulty, key::gemm, effort, recorder);
  EXPECT_EQ(recorder.readings()[key::gemm.unwritten], rows);
  EXPECT_EQ(recorder.readings()[key::gemm.wrong], 1);
  EXPECT_FALSE(recorder.readings()[key::gemm.half_rate]);
}

}  // namespace
}  // namespace corbel::test

int main(int count, char** arguments) {
  constexpr int skipped = 77;
  testing::InitGoogleTest(&count, arguments);
  if (count > 1 && arguments[1] == std::string_view("--full")) corbel::test::effort = {};
  const corbel::cuda::GpuSearch search = corbel::cuda::find_gpu();
  if (search.gpu || GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();
  std::printf("Skipped: %s.\n", search.reason.c_str());
  return skipped;
}
