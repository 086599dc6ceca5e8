// The queue of a GPU: a stream, with cuBLAS and cuSOLVER handles of its own.
#pragma once

#include <memory>

#include "dense/cuda/vendor.hpp"
#include "dense/queue.hpp"
#include "numeric/cuda/context.hpp"

namespace corbel::cyclic {

/// The most pivots that `exchange_rows` takes. A column's moving entries, twice as many, must fit
/// in shared memory.
inline constexpr Index widest_device_panel = 1024;

/// Its device must be the current one whenever it is used.
class DeviceQueue final : public Queue {
 public:
  enum class Priority { low, high };
  explicit DeviceQueue(Priority priority);

  [[nodiscard]] cuda::Context& context() { return context_; }
  [[nodiscard]] const cuda::Context& context() const { return context_; }
  void wait_for(CUstream_st* other);

  void wait_for(Queue& other) override { wait_for(other.stream()); }
  void finish() override { context_.finish(); }
  [[nodiscard]] CUstream_st* stream() const override { return stream_.get(); }
  [[nodiscard]] void* expose(void* data) override { return data; }
  void upload(Block host, Block to) override;
  void download(Block from, Block host) override;

  // In kernels.cu.
  void copy(Block from, Block to) override;
  void clear(Block a) override;
  void add(Number alpha, Source a, Number beta, const Matrix& b, Diagonals where) override;
  void fill(Number value, const Matrix& a, Diagonals where) override;
  void move(Index rows, Index columns, Block a, Selection from, Block b, Selection to) override;
  void scale(Side side, Block d, Block a) override;
  void column_maxima(const Matrix& a, Diagonals where, Block result) override;
  void exchange_rows(Block pivots, Block a) override;

 private:
  void run_gemm(Operation a_operation, Operation b_operation, Number alpha, Block a, Block b,
                Number beta, Block c) override;
  void run_herk(Triangle triangle, Operation operation, double alpha, Block a, Block c) override;
  void run_trsm(Side side, Triangle triangle, Operation operation, Diagonal diagonal, Block a,
                Block b) override;
  void run_potrf(Triangle triangle, Block a, Block info) override;
  void run_getrf(Block a, Block pivots) override;
  void run_getrf_shifted(Block a, Block signs) override;
  void run_geqrf(Block a, Block tau) override;

  void herk_by_squares(Triangle triangle, Operation operation, double alpha, Block a, Block c);

  // In triangles.cu, with `run_getrf_shifted`.
  /// Adds a triangle of each square in a row of them to the next tile on a Hermitian C's diagonal.
  void add_to_diagonal_tiles(Triangle triangle, Block squares, Block c);
  /// trsm up to `leaf_order`.
  void solve_leaf(Side side, Triangle triangle, Operation operation, Diagonal diagonal, Block a,
                  Block b);

  Vendor::Handle blas();
  Vendor::Handle solver();
  /// Makes `work_` large enough for a cuSOLVER routine, and returns its elements.
  int reserve_work(const Vendor::Four<Vendor::WorkSize>& size, int m_or_upper, Block a);

  const Vendor& vendor_ = vendor();
  std::shared_ptr<CUstream_st> stream_;
  std::shared_ptr<CUevent_st> event_;
  cuda::Context context_;
  cuda::Buffer<std::byte> work_{context_};
  cuda::Buffer<int> unread_info_{context_};
  cuda::Buffer<Index> row_sources_{context_};
  // Made at their first use, which takes far longer than moving a small matrix.
  std::shared_ptr<void> blas_;
  std::shared_ptr<void> solver_;
};

}  // namespace corbel::cyclic
