#include "products/places.hpp"

#include <map>
#include <string_view>

#include <gtest/gtest.h>

#include "numeric/cuda/executor.hpp"
#include "products/backend.hpp"

namespace corbel::test {

Placed::Placed(const Place& place, const void* host, std::size_t bytes)
    : stream_(place.options.stream), bytes_(bytes) {
  const ProductOptions options{.threads = 1, .stream = stream_};
  const std::shared_ptr<products::Backend> backend = place.options.device == Device::gpu
                                                         ? products::make_gpu_backend(options)
                                                         : products::make_cpu_backend(options);
  Storage storage = backend->allocate(bytes + (bytes == 0 ? 1 : 0));
  backend->copy_bytes(storage.get(), host, static_cast<Offset>(bytes));
  memory_ = {storage.get(), [backend, free = storage.get_deleter()](void* block) { free(block); }};
  static_cast<void>(storage.release());
}

void Placed::read_into(void* host) const { cuda::copy_bytes(host, memory_.get(), bytes_, stream_); }

void Placed::write(const void* host) const {
  cuda::copy_bytes(memory_.get(), host, bytes_, stream_);
}

bool expect_same_bits(const Place& place, const std::string& name, const void* data,
                      std::size_t bytes) {
  static std::map<std::string, std::size_t> known;
  const std::size_t hash = std::hash<std::string_view>{}({static_cast<const char*>(data), bytes});
  const std::string key = testing::UnitTest::GetInstance()->current_test_info()->name() +
                          std::to_string(place.family) + name;
  const auto [first, is_new] = known.emplace(key, hash);
  EXPECT_EQ(first->second, hash) << name << " gave other bits before";
  return !is_new && first->second == hash;
}

void expect_error(Status status, const char* words, const std::function<void()>& work) {
  try {
    work();
    ADD_FAILURE() << "no error, where one was due that says: " << words;
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), status) << error.what();
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words, error.what());
  }
}

}  // namespace corbel::test
