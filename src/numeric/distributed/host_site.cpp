// The host as a site. A rank uses the threads that it was given, whatever BLAS is set to.
#include "core/parallel.hpp"
#include "dense/cpu/host_queue.hpp"
#include "dense/spectral/cpu/gemv.hpp"
#include "numeric/distributed/site.hpp"

namespace corbel::distributed {
namespace {

using cyclic::as_is;
using cyclic::Side;

/// Rows or columns in one task: enough that packing the other operand again costs little.
constexpr Index task_lines = 256;

class ThreadedQueue final : public cyclic::HostQueue {
 public:
  explicit ThreadedQueue(int threads) : threads_(threads) {}

 private:
  /// Calls `task(first, count)` for consecutive parts of [0, lines).
  void share_out(Index lines, const std::function<void(Index, Index)>& task) const {
    parallel_chunks(threads_, lines, threads_ > 1 ? task_lines : lines,
                    [&](Offset begin, Offset end, int /*thread*/) {
                      task(static_cast<Index>(begin), static_cast<Index>(end - begin));
                    });
  }

  static Block rows_of(Operation operation, Block a, Index first, Index count) {
    return operation == as_is ? a.row_range(first, count) : a.column_range(first, count);
  }

  void run_gemm(Operation a_operation, Operation b_operation, cyclic::Number alpha, Block a,
                Block b, cyclic::Number beta, Block c) override {
    if (c.rows > c.columns) {
      return share_out(c.rows, [&](Index first, Index count) {
        HostQueue::run_gemm(a_operation, b_operation, alpha, rows_of(a_operation, a, first, count),
                            b, beta, c.row_range(first, count));
      });
    }
    // GEMM would first copy B, which takes longer than its product with one vector.
    const bool is_vector = a_operation == as_is && a.stride == 1 && c.stride == 1 && beta == 0.0 &&
                           (b_operation == cyclic::transposed || !is_complex_type(c.type));
    share_out(c.columns, [&](Index first, Index count) {
      const Block factor =
          b_operation == as_is ? b.column_range(first, count) : b.row_range(first, count);
      const Block product = c.column_range(first, count);
      if (!is_vector)
        return HostQueue::run_gemm(a_operation, b_operation, alpha, a, factor, beta, product);
      clear(product.shaped(count, 1));
      visit(c.type, [&]<class T>(T) {
        cyclic::spectral::add_product<T>(b_operation == as_is ? cyclic::adjoint : as_is,
                                         cyclic::as_scalar<T>(alpha), factor, a.as<T>(),
                                         product.as<T>());
      });
    });
  }

  void run_herk(Triangle triangle, Operation operation, double alpha, Block a, Block c) override {
    if (triangle != Triangle::lower || operation != as_is) {
      return HostQueue::run_herk(triangle, operation, alpha, a, c);
    }
    share_out(c.columns, [&](Index first, Index count) {
      const Block own = a.row_range(first, count);
      const Index end = first + count;
      HostQueue::run_herk(triangle, as_is, alpha, own, c.part(first, first, count, count));
      if (end == c.rows) return;
      HostQueue::run_gemm(as_is, cyclic::adjoint, alpha, a.row_range(end, c.rows - end), own, 1,
                          c.part(end, first, c.rows - end, count));
    });
  }

  void run_trsm(Side side, Triangle triangle, Operation operation, cyclic::Diagonal diagonal,
                Block a, Block b) override {
    const bool left = side == Side::left;
    share_out(left ? b.columns : b.rows, [&](Index first, Index count) {
      HostQueue::run_trsm(side, triangle, operation, diagonal, a,
                          left ? b.column_range(first, count) : b.row_range(first, count));
    });
  }

  int threads_;
};

class ThreadedBackend final : public cyclic::Backend {
 public:
  explicit ThreadedBackend(int threads) : main_(threads), panel_(threads) {}

  [[nodiscard]] Device device() const override { return Device::cpu; }
  [[nodiscard]] cyclic::Tuning tuning(Index order) const override { return plain_->tuning(order); }
  [[nodiscard]] cyclic::Queue& main_queue() override { return main_; }
  [[nodiscard]] cyclic::Queue& panel_queue() override { return panel_; }
  [[nodiscard]] bool is_asynchronous() const override { return false; }
  void enter(CUstream_st* /*stream*/) override {}
  void leave() noexcept override {}
  [[nodiscard]] void* allocate(Offset bytes) override { return plain_->allocate(bytes); }
  void release(void* memory, Offset bytes) noexcept override { plain_->release(memory, bytes); }
  [[nodiscard]] bool can_address(const void* /*memory*/) const override { return true; }

 private:
  std::unique_ptr<Backend> plain_ = cyclic::make_cpu_backend();
  ThreadedQueue main_;
  ThreadedQueue panel_;
};

}  // namespace

Site make_host_site(int threads, const std::shared_ptr<cpu::MemoryBudget>& budget) {
  return {std::make_unique<ThreadedBackend>(threads),
          [budget](Offset bytes) { return budget->allocate(bytes); },
          [budget](void* memory, Offset bytes) { budget->release(memory, bytes); }};
}

}  // namespace corbel::distributed
