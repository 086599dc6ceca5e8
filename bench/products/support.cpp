#include "support.hpp"

#include <cstdio>
#include <random>

#include <cuda_runtime.h>

#include "timing.hpp"

namespace corbel::bench {

void require(int status, const char* call) {
  if (status != 0) throw DeviceError(std::string(call) + " returned " + std::to_string(status));
}

int bytes_of(Element type) {
  return type == Element::f64 ? 8 : type == Element::f32 ? 4 : type <= Element::bf16 ? 2 : 1;
}

Memory::Memory(std::size_t bytes) : bytes_(bytes) {
  void* block = nullptr;
  REQUIRE(cudaMalloc(&block, bytes));
  data_ = {block, cudaFree};
}

Memory Memory::random(Element type, std::int64_t count) {
  // One block is repeated. Its length is a prime, so that no two rows of a matrix are alike.
  constexpr std::int64_t period = 1000003;
  static std::minstd_rand generator;
  std::vector<double> numbers(std::min(count, period));
  for (double& number : numbers) number = std::uniform_real_distribution(-1.0, 1.0)(generator);
  std::vector<char> block(numbers.size() * bytes_of(type));
  convert_elements(numbers.data(), Element::f64, block.data(), type, std::ssize(numbers));
  Memory memory(count * bytes_of(type));
  char* to = memory.data<char>();
  REQUIRE(cudaMemcpy(to, block.data(), block.size(), cudaMemcpyDefault));
  for (std::size_t filled = block.size(); filled < memory.bytes_; filled *= 2) {
    REQUIRE(
        cudaMemcpy(to + filled, to, std::min(filled, memory.bytes_ - filled), cudaMemcpyDefault));
  }
  return memory;
}

void Memory::upload(const void* host) const {
  REQUIRE(cudaMemcpy(data(), host, bytes_, cudaMemcpyDefault));
}

void Memory::poison() const { REQUIRE(cudaMemset(data(), 0xff, bytes_)); }

std::vector<double> Memory::read(Element type) const {
  std::vector<char> bytes(bytes_);
  REQUIRE(cudaMemcpy(bytes.data(), data(), bytes_, cudaMemcpyDefault));
  std::vector<double> numbers(bytes_ / bytes_of(type));
  convert_elements(bytes.data(), type, numbers.data(), Element::f64, std::ssize(numbers));
  return numbers;
}

double seconds_of(const std::function<void()>& work, CUstream_st* stream) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  REQUIRE(cudaEventCreate(&start));
  REQUIRE(cudaEventCreate(&stop));
  REQUIRE(cudaEventRecord(start, stream));
  work();
  REQUIRE(cudaEventRecord(stop, stream));
  REQUIRE(cudaEventSynchronize(stop));
  float milliseconds = 0;
  REQUIRE(cudaEventElapsedTime(&milliseconds, start, stop));
  cudaEventDestroy(start);
  cudaEventDestroy(stop);
  return 1e-3 * milliseconds;
}

double seconds_on_card(const std::function<void()>& work) {
  constexpr double burst_seconds = 0.01;
  const auto burst = [&](int calls) {
    return seconds_of(
        [&] {
          for (int k = 0; k < calls; ++k) work();
        },
        nullptr);
  };
  burst(1);
  const int calls = static_cast<int>(std::clamp(burst_seconds / burst(1), 1.0, 500.0));
  return median_of({.most = 5}, [&] { return burst(calls); }) / calls;
}

void require_agreement(const std::vector<double>& ours, const std::vector<double>& theirs,
                       double tolerance) {
  double size = 0;
  for (const double entry : theirs) size = std::max(size, std::abs(entry));
  for (std::size_t k = 0; k < ours.size(); ++k) {
    if (!(std::abs(ours[k] - theirs[k]) <= tolerance * size)) {
      throw AccuracyError("entry " + std::to_string(k) + " is " + scientific(ours[k]) +
                          ", and the vendor's is " + scientific(theirs[k]));
    }
  }
}

void print_summary(const std::string& title, const std::vector<double>& ratios) {
  std::printf("\n%s: %.3f times the vendor's speed in geometric mean, and at least %.3f.\n",
              title.c_str(), geometric_mean(ratios),
              *std::min_element(ratios.begin(), ratios.end()));
}

}  // namespace corbel::bench
