#include "dense/late_backend.hpp"

#include <cstring>
#include <deque>
#include <functional>

#include "dense/cpu/host_queue.hpp"
#include "support/random.hpp"

namespace corbel::test {
namespace {

using namespace cyclic;

/// No processor maps an address with this bit.
constexpr std::uintptr_t hidden = std::uintptr_t{1} << 54;

/// Hides a real address, or reveals a hidden one. So the host's own memory faults in a queue.
void* flip(void* data) {
  return data == nullptr ? nullptr
                         : reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(data) ^ hidden);
}

Block real(Block a) {
  a.data = flip(a.data);
  return a;
}
Matrix real(const Matrix& a) { return {real(a.local), a.rows, a.columns}; }
Selection real(Selection lists) { return {real(lists.rows), real(lists.columns)}; }

class LateQueue final : public Queue {
 public:
  LateQueue(LateQueue& other, Random& random) : other_(other), random_(random) {}

  void wait_for(Queue& other) override {
    if (&other == this) return;
    later([this, given = other_.given_](Queue&) { other_.run_until(given); });
  }
  void finish() override {
    ++late_waits;
    if (random_.below(2) == 0) other_.run_until(other_.given_);
    run_until(given_);
  }
  [[nodiscard]] CUstream_st* stream() const override { return nullptr; }
  [[nodiscard]] void* expose(void* data) override {
    finish();
    return flip(data);
  }

  void upload(Block host, Block to) override {
    std::vector<std::byte> bytes(to.bytes());
    host_.copy(host, {bytes.data(), to.type, to.rows, to.columns});
    later([=](Queue& q) mutable {
      q.copy({bytes.data(), to.type, to.rows, to.columns}, real(to));
    });
  }
  void download(Block from, Block host) override {
    finish();
    host_.copy(real(from), host);
  }
  void copy(Block from, Block to) override {
    later([=](Queue& q) { q.copy(real(from), real(to)); });
  }
  void clear(Block a) override {
    later([=](Queue& q) { q.clear(real(a)); });
  }
  void add(Number alpha, Source a, Number beta, const Matrix& b, Diagonals where) override {
    later([=](Queue& q) { q.add(alpha, {real(a.block), a}, beta, real(b), where); });
  }
  void fill(Number value, const Matrix& a, Diagonals where) override {
    later([=](Queue& q) { q.fill(value, real(a), where); });
  }
  void move(Index rows, Index columns, Block a, Selection from, Block b, Selection to) override {
    later([=](Queue& q) { q.move(rows, columns, real(a), real(from), real(b), real(to)); });
  }
  void scale(Side side, Block d, Block a) override {
    later([=](Queue& q) { q.scale(side, real(d), real(a)); });
  }
  void column_maxima(const Matrix& a, Diagonals where, Block result) override {
    later([=](Queue& q) { q.column_maxima(real(a), where, real(result)); });
  }
  void exchange_rows(Block pivots, Block a) override {
    later([=](Queue& q) { q.exchange_rows(real(pivots), real(a)); });
  }

 private:
  void run_gemm(Operation a_operation, Operation b_operation, Number alpha, Block a, Block b,
                Number beta, Block c) override {
    later([=](Queue& q) {
      q.gemm(a_operation, b_operation, alpha, real(a), real(b), beta, real(c));
    });
  }
  void run_herk(Triangle triangle, Operation operation, double alpha, Block a, Block c) override {
    later([=](Queue& q) { q.herk(triangle, operation, alpha, real(a), real(c)); });
  }
  void run_trsm(Side side, Triangle triangle, Operation operation, Diagonal diagonal, Block a,
                Block b) override {
    later([=](Queue& q) { q.trsm(side, triangle, operation, diagonal, real(a), real(b)); });
  }
  void run_potrf(Triangle triangle, Block a, Block info) override {
    later([=](Queue& q) { q.potrf(triangle, real(a), real(info)); });
  }
  void run_getrf(Block a, Block pivots) override {
    later([=](Queue& q) { q.getrf(real(a), real(pivots)); });
  }
  void run_getrf_shifted(Block a, Block signs) override {
    later([=](Queue& q) { q.getrf_shifted(real(a), real(signs)); });
  }
  void run_geqrf(Block a, Block tau) override {
    later([=](Queue& q) { q.geqrf(real(a), real(tau)); });
  }

  void later(std::function<void(Queue&)> work) {
    pending_.push_back(std::move(work));
    ++given_;
  }

  void run_until(Offset count) {
    while (given_ - std::ssize(pending_) < count) {
      const std::function<void(Queue&)> work = std::move(pending_.front());
      pending_.pop_front();
      work(host_);
    }
  }

  LateQueue& other_;
  Random& random_;
  HostQueue host_;
  std::deque<std::function<void(Queue&)>> pending_;
  Offset given_ = 0;
};

class LateBackend final : public Backend {
 public:
  explicit LateBackend(std::uint64_t seed) : random_(seed) {}

  [[nodiscard]] Device device() const override { return Device::cpu; }
  [[nodiscard]] Tuning tuning(Index /*order*/) const override {
    return {.panel = 5, .least_block = 3, .tile = 4, .message = 120};
  }
  [[nodiscard]] Queue& main_queue() override { return main_; }
  [[nodiscard]] Queue& panel_queue() override { return panel_; }
  [[nodiscard]] bool is_asynchronous() const override { return true; }
  void enter(CUstream_st* /*stream*/) override {}
  void leave() noexcept override {
    main_.finish();
    panel_.finish();
  }

  [[nodiscard]] void* allocate(Offset bytes) override {
    if (late_allocations_left == 0) throw MemoryError("the late back end is full");
    if (late_allocations_left > 0) --late_allocations_left;
    return flip(std::memset(new std::byte[bytes], 0xff, bytes));
  }
  void release(void* memory, Offset /*bytes*/) noexcept override {
    leave();
    delete[] static_cast<std::byte*>(flip(memory));
  }
  [[nodiscard]] bool can_address(const void* /*memory*/) const override { return false; }

 private:
  Random random_;
  LateQueue main_{panel_, random_};
  LateQueue panel_{main_, random_};
};

}  // namespace

std::unique_ptr<cyclic::Backend> make_late_backend(std::uint64_t seed) {
  return std::make_unique<LateBackend>(seed);
}

}  // namespace corbel::test
