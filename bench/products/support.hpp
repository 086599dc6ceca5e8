// What the benchmarks of the products share: device arrays, timing by events, and summaries.
#pragma once

#include <corbel/products.hpp>

#include <functional>
#include <string>

#include "table.hpp"

namespace corbel::bench {

/// Throws unless the status, of any NVIDIA library, is 0.
void require(int status, const char* call);
#define REQUIRE(CALL) ::corbel::bench::require(static_cast<int>(CALL), #CALL)

class Memory {
 public:
  explicit Memory(std::size_t bytes);
  template <class T>
  explicit Memory(const std::vector<T>& host) : Memory(host.size() * sizeof(T)) {
    upload(host.data());
  }

  /// `count` numbers in [-1, 1].
  static Memory random(Element type, std::int64_t count);

  template <class T = void>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(data_.get());
  }
  /// Fills it with NaN.
  void poison() const;
  [[nodiscard]] std::vector<double> read(Element type) const;

 private:
  void upload(const void* host) const;

  std::size_t bytes_;
  std::shared_ptr<void> data_;
};

int bytes_of(Element type);

/// The seconds that the card takes over what `work` enqueues.
double seconds_of(const std::function<void()>& work, CUstream_st* stream);
/// The median seconds of a call, over bursts on the default stream that take some milliseconds.
double seconds_on_card(const std::function<void()>& work);

/// Throws unless two results agree to this part of their largest entry.
void require_agreement(const std::vector<double>& ours, const std::vector<double>& theirs,
                       double tolerance);

/// Prints the geometric mean and the least of some speed ratios.
void print_summary(const std::string& title, const std::vector<double>& ratios);

void compare_matmul(std::span<const std::string> arguments);
void compare_gemv();
void compare_spmv(std::span<const std::string> sources);
void compare_solve(int n);

}  // namespace corbel::bench
