// The GPU as the benchmark sees it. Where there is none, host memory stands in for its memory.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>

namespace corbel::bench {

[[nodiscard]] bool has_gpu();
/// Waits for all work on the card. Throws DeviceError if any failed.
void synchronize();
/// False after a fault that no later call in this process can recover from.
[[nodiscard]] bool card_is_usable();

class DeviceArray {
 public:
  explicit DeviceArray(std::size_t bytes);
  explicit DeviceArray(std::span<const std::byte> host);

  [[nodiscard]] void* data() const { return data_.get(); }
  void fill(int byte);
  /// Copies out the first `host.size()` bytes.
  void download(std::span<std::byte> host) const;

 private:
  std::size_t bytes_;
  std::unique_ptr<void, void (*)(void*)> data_;
};

/// The most memory in use on the card, by the driver's count, beyond that at construction.
class MemoryWatch {
 public:
  MemoryWatch();

  void sample();
  /// Samples from another thread all through `work`, which is therefore not fit for timing.
  void sample_during(const std::function<void()>& work);
  [[nodiscard]] double peak_bytes() const;

 private:
  std::size_t free_at_start_;
  std::size_t least_free_;
};

struct Card {
  std::string name;
  double dgemm_flops = 0;     ///< a second, by cuBLAS
  double copy_bandwidth = 0;  ///< bytes read and written a second
};

/// The rates are NaN without a GPU.
Card measure_card();

}  // namespace corbel::bench
