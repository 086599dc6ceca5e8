// Where the cases run. on_emulator.cpp offers the CPU and emulated GPUs, and on_gpu.cpp shares of a
// real card.
#pragma once

#include <corbel/products.hpp>

#include <functional>
#include <memory>
#include <vector>

namespace corbel::test {

struct Place {
  ProductOptions options;
  /// Whether large problems are quick.
  bool is_card = false;
  /// Places with the same number must give the same bits.
  int family = 0;
  /// Whether it is the first of its family, where the cases that need only one place run.
  bool leads = true;
};

void for_each_place(const std::function<void(const Place&)>& body);

/// Bytes in the memory of a place's device.
class Placed {
 public:
  Placed(const Place& place, const void* host, std::size_t bytes);
  template <class T>
  Placed(const Place& place, const std::vector<T>& host)
      : Placed(place, host.data(), host.size() * sizeof(T)) {}

  template <class T = char>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(memory_.get());
  }
  template <class T = char>
  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> host(bytes_ / sizeof(T));
    read_into(host.data());
    return host;
  }
  void write(const void* host) const;

 private:
  void read_into(void* host) const;

  CUstream_st* stream_;
  std::size_t bytes_;
  std::shared_ptr<void> memory_;
};

/// Fails unless the bytes equal those first given under this name in the place's family. Returns
/// whether they were given before.
bool expect_same_bits(const Place& place, const std::string& name, const void* data,
                      std::size_t bytes);

/// Fails unless the work throws an error of this status whose message holds the words.
void expect_error(Status status, const char* words, const std::function<void()>& work);

}  // namespace corbel::test
