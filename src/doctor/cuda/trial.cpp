#include "doctor/cuda/trial.hpp"

#include <cmath>
#include <cstring>

#include <fmt/core.h>

#include "doctor/cuda/timing.hpp"
#include "numeric/cuda/executor.hpp"

namespace corbel::doctor {
namespace {

/// The columns of A and of B repeat with these periods, so that the exact product costs nothing.
/// They divide no tile, so a tile in the wrong place shows.
constexpr int period_of_a = 13;
constexpr int period_of_b = 17;
/// Bytes of this make a NaN in every type.
constexpr int poison = 0xff;

struct Shape {
  int m;
  int n;
  int k;
};

/// The first two are the product in which cuBLASLt is known to skip tiles, in both orientations.
constexpr Shape checked_shapes[] = {{1000, 16, 2048}, {16, 1000, 2048}, {1024, 1024, 1024}};
/// Large enough to fill a card; double precision is slow on most.
constexpr int timed_half_order = 4096;
constexpr int timed_double_order = 2048;

std::size_t bytes_of(Element type) {
  if (type == Element::f64) return 8;
  return type == Element::e4m3 ? 1 : 2;
}

/// Half are 0 and the others ±1. Their sums then stay far below 256, and are exact even in BF16.
std::vector<float> random_signs(int count, std::uint64_t state) {
  std::vector<float> signs(count);
  for (float& sign : signs) {
    state = state * 6364136223846793005 + 1442695040888963407;
    sign = static_cast<float>(static_cast<int>(state >> 63) - static_cast<int>(state >> 62 & 1));
  }
  return signs;
}

std::vector<char> encoded(const std::vector<float>& values, Element type) {
  std::vector<char> bytes(values.size() * bytes_of(type));
  convert_elements(values.data(), Element::f32, bytes.data(), type, std::ssize(values));
  return bytes;
}

/// `count` numbers on the card, which repeat `period`.
std::shared_ptr<void> upload(const std::vector<float>& period, Element type, std::size_t count) {
  const std::vector<char> unit = encoded(period, type);
  const std::size_t bytes = count * bytes_of(type);
  std::shared_ptr<void> memory = allocate_on_card(bytes);
  char* const start = static_cast<char*>(memory.get());
  cuda::copy_bytes(start, unit.data(), std::min(bytes, unit.size()), nullptr);
  for (std::size_t done = unit.size(); done < bytes; done *= 2) {
    cuda::copy_bytes(start + done, start, std::min(done, bytes - done), nullptr);
  }
  return memory;
}

struct Damage {
  double unwritten = 0;
  double wrong = 0;
};

/// A product whose result is known.
class Trial {
 public:
  Trial(Element input, Shape shape)
      : product_{input, input == Element::e4m3 ? Element::bf16 : input, shape.m, shape.n, shape.k} {
    const auto [m, n, k] = shape;
    const std::vector<float> a = random_signs(period_of_a * k, 1);
    const std::vector<float> b = random_signs(period_of_b * k, 2);
    a_ = upload(a, input, static_cast<std::size_t>(m) * k);
    b_ = upload(b, input, static_cast<std::size_t>(n) * k);
    d_ = allocate_on_card(n * column_bytes());
    product_.a = a_.get();
    product_.b = b_.get();
    product_.d = d_.get();

    exact_.resize(period_of_b * m);
    for (int j = 0; j < period_of_b; ++j) {
      float* const column = &exact_[j * m];
      for (int i = 0; i < m; ++i) {
        if (i >= period_of_a) column[i] = column[i - period_of_a];
        for (int p = 0; i < period_of_a && p < k; ++p) column[i] += a[i * k + p] * b[j * k + p];
      }
    }
  }

  [[nodiscard]] const Product& product() const { return product_; }

  [[nodiscard]] Damage run(const Algorithm& algorithm) const {
    std::vector<char> d(product_.n * column_bytes());
    cuda::check(cudaMemsetAsync(d_.get(), poison, d.size(), nullptr), "poisoning an output");
    algorithm();
    wait_for_card();
    cuda::copy_bytes(d.data(), d_.get(), d.size(), nullptr);

    const std::vector<char> exact = encoded(exact_, product_.output);
    std::vector<float> values(product_.m);
    Damage damage;
    for (int j = 0; j < product_.n; ++j) {
      const char* const column = &d[j * column_bytes()];
      const int like = j % period_of_b;
      if (std::memcmp(column, &exact[like * column_bytes()], column_bytes()) == 0) continue;
      convert_elements(column, product_.output, values.data(), Element::f32, product_.m);
      for (int i = 0; i < product_.m; ++i) {
        if (values[i] == exact_[like * product_.m + i]) continue;
        ++(std::isnan(values[i]) ? damage.unwritten : damage.wrong);
      }
    }
    return damage;
  }

 private:
  [[nodiscard]] std::size_t column_bytes() const { return product_.m * bytes_of(product_.output); }

  Product product_;
  std::shared_ptr<void> a_;
  std::shared_ptr<void> b_;
  std::shared_ptr<void> d_;
  std::vector<float> exact_;  ///< the first columns of D, which the others repeat
};

}  // namespace

void try_products(const Library& library, const key::Products& keys, const Effort& effort,
                  Recorder& recorder) {
  int tried = 0;
  // With a key for its rate, only the library's own choice is run, and is timed if it is right.
  const auto attempt = [&](Element type, Shape shape, const NumberKey* rate) {
    const auto shrunk = [&](int size) { return std::max(size / effort.shrink, 16); };
    shape = {shrunk(shape.m), shrunk(shape.n), shrunk(shape.k)};
    const std::string name = fmt::format("{} product of M x K x N = {} x {} x {}", to_string(type),
                                         shape.m, shape.k, shape.n);
    recorder.step(name);
    const Trial trial(type, shape);
    for (const Algorithm& algorithm : library(trial.product())) {
      const Damage damage = trial.run(algorithm);
      const bool is_right = damage.unwritten + damage.wrong == 0;
      recorder.set(keys.tried, ++tried);
      if (!is_right && !recorder.readings()[keys.first_damaged]) {
        recorder.set(keys.first_damaged, name);
        recorder.set(keys.unwritten, damage.unwritten);
        recorder.set(keys.wrong, damage.wrong);
      }
      if (rate == nullptr) continue;
      const double teraflops = 2e-12 * shape.m * shape.n * shape.k;
      if (is_right) recorder.set(*rate, teraflops / mean_seconds(effort.timed_seconds, algorithm));
      break;
    }
  };
  for (const Shape shape : checked_shapes) {
    for (const Element type : {Element::f16, Element::bf16, Element::e4m3}) {
      attempt(type, shape, nullptr);
    }
  }
  attempt(Element::f16, {timed_half_order, timed_half_order, timed_half_order}, &keys.half_rate);
  attempt(Element::f64, {timed_double_order, timed_double_order, timed_double_order},
          &keys.double_rate);
}

}  // namespace corbel::doctor
