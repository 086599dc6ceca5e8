// The driver, the cards that it shows, and the one in use.
#include <algorithm>
#include <array>

#include "doctor/cuda/kernels.hpp"
#include "doctor/cuda/timing.hpp"
#include "doctor/probes/gpu.hpp"
#include "doctor/probes/nvml.hpp"

namespace corbel::doctor {
namespace {

using cuda::check;

/// 0 if the driver does not know it.
int attribute(cudaDeviceAttr name, int device) {
  int value = 0;
  if (cudaDeviceGetAttribute(&value, name, device) != cudaSuccess) cudaGetLastError();
  return value;
}

void read_card(int device, Recorder& recorder) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "reading a card's properties");
  recorder.set(key::card_name.at(device), properties.name);
  recorder.set(key::card_capability.at(device), 10 * properties.major + properties.minor);
  recorder.set(key::card_sms.at(device), properties.multiProcessorCount);
  recorder.set(key::card_mhz.at(device), attribute(cudaDevAttrClockRate, device) / 1e3);
  recorder.set(key::card_gib.at(device), static_cast<double>(properties.totalGlobalMem) / 0x1p30);
  std::array<char, 32> bus{};
  if (cudaDeviceGetPCIBusId(bus.data(), bus.size(), device) == cudaSuccess) {
    recorder.set(key::card_bus.at(device), bus.data());
  }
}

void copy(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, nullptr), "copying");
}

/// 0 if the build has no code that the card can run.
int running_architecture() {
  const std::shared_ptr<void> answer = allocate_on_card(sizeof(int));
  const cudaError_t status = launch_report_code(static_cast<int*>(answer.get()));
  if (status == cudaErrorNoKernelImageForDevice) return 0;
  check(status, "launching a kernel");
  int architecture = 0;
  copy(&architecture, answer.get(), sizeof architecture);
  wait_for_card();
  return architecture;
}

void count_sms_and_watch_clock(Recorder& recorder, const Effort& effort) {
  const int device = recorder.readings().count(key::card_in_use);
  const int sms = attribute(cudaDevAttrMultiProcessorCount, device);
  std::vector<int> reached(most_sms);
  const std::size_t bytes = reached.size() * sizeof(int);
  const std::shared_ptr<void> marks = allocate_on_card(bytes);
  const auto census = [&] {
    check(cudaMemsetAsync(marks.get(), 0, bytes, nullptr), "clearing memory");
    check(launch_census(static_cast<int*>(marks.get()), sms, effort.kernel_steps),
          "launching a kernel");
  };
  // One launch is counted, since under MPS the next may get other SMs.
  census();
  copy(reached.data(), marks.get(), bytes);
  wait_for_card();
  recorder.set(key::sms_reached, static_cast<double>(std::ranges::count(reached, 1)));

  recorder.step("clocks under load");
  watch_clock(recorder, [&] { mean_seconds(effort.load_seconds, census); });
}

void measure_latencies(Recorder& recorder, const Effort& effort) {
  const auto launch = [] { check(launch_report_code(nullptr), "launching a kernel"); };
  recorder.set(key::launch_latency, 1e6 * mean_seconds(effort.timed_seconds, launch));
  recorder.set(key::round_trip, 1e6 * mean_seconds(effort.timed_seconds, [&] {
                                  launch();
                                  wait_for_card();
                                }));
}

void measure_bandwidths(Recorder& recorder, const Effort& effort) {
  const std::size_t bytes = effort.copied_bytes;
  const std::shared_ptr<void> first = allocate_on_card(bytes);
  const std::shared_ptr<void> second = allocate_on_card(bytes);
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, bytes), "pinning host memory");
  const std::shared_ptr<void> host(pinned, cudaFreeHost);
  std::fill_n(static_cast<char*>(pinned), bytes, 1);
  const auto rate = [&](const std::shared_ptr<void>& to, const std::shared_ptr<void>& from) {
    return 1e-9 * static_cast<double>(bytes) /
           mean_seconds(effort.timed_seconds, [&] { copy(to.get(), from.get(), bytes); });
  };
  watch_link(recorder, [&] {
    recorder.set(key::upload_bandwidth, rate(first, host));
    recorder.set(key::download_bandwidth, rate(host, first));
  });
  recorder.set(key::device_bandwidth, 2 * rate(second, first));  // each byte is read and written
}

}  // namespace

void probe_driver(Recorder& recorder) {
  recorder.set(key::toolkit, CUDART_VERSION);
  recorder.set(key::architectures, CORBEL_ARCHITECTURES);
  recorder.step("starting the driver");
  int version = 0;
  int count = 0;
  cudaDriverGetVersion(&version);
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (version == 0 || status == cudaErrorStubLibrary) return;
  recorder.set(key::driver_cuda, version);
  if (status != cudaSuccess) count = 0;
  if (status != cudaSuccess && status != cudaErrorNoDevice && status != cudaErrorInvalidDevice) {
    return recorder.set(key::driver_error, cudaGetErrorString(status));
  }
  recorder.set(key::visible_cards, count);
  if (count > 0) recorder.set(key::cards, count);
  for (int device = 0; device < count; ++device) read_card(device, recorder);
}

void use_card(const Readings& readings) {
  check(cudaSetDevice(readings.count(key::card_in_use)), "starting a context");
}

std::shared_ptr<void> allocate_on_card(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocating memory");
  return {memory, cudaFree};
}

void probe_card(Recorder& recorder, const Effort& effort) {
  recorder.step("first kernel");
  use_card(recorder.readings());
  recorder.set(key::code, running_architecture());
  if (recorder.readings()[key::code] == 0) return;
  recorder.step("counting SMs");
  count_sms_and_watch_clock(recorder, effort);
  recorder.step("launch latency");
  measure_latencies(recorder, effort);
  recorder.step("bandwidths");
  measure_bandwidths(recorder, effort);
}

}  // namespace corbel::doctor
