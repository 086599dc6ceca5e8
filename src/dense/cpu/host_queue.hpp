// The queue of a CPU, which does its work at once, by BLAS and LAPACK.
#pragma once

#include "dense/queue.hpp"

namespace corbel::cyclic {

class HostQueue : public Queue {
 public:
  void wait_for(Queue& /*other*/) override {}
  void finish() override {}
  [[nodiscard]] CUstream_st* stream() const override { return nullptr; }
  [[nodiscard]] void* expose(void* data) override { return data; }

  void upload(Block host, Block to) override { copy(host, to); }
  void download(Block from, Block host) override { copy(from, host); }
  void copy(Block from, Block to) override;
  void clear(Block a) override;
  void add(Number alpha, Source a, Number beta, const Matrix& b, Diagonals where) override;
  void fill(Number value, const Matrix& a, Diagonals where) override;
  void move(Index rows, Index columns, Block a, Selection from, Block b, Selection to) override;
  void scale(Side side, Block d, Block a) override;
  void column_maxima(const Matrix& a, Diagonals where, Block result) override;
  void exchange_rows(Block pivots, Block a) override;

 protected:
  void run_gemm(Operation a_operation, Operation b_operation, Number alpha, Block a, Block b,
                Number beta, Block c) override;
  void run_herk(Triangle triangle, Operation operation, double alpha, Block a, Block c) override;
  void run_trsm(Side side, Triangle triangle, Operation operation, Diagonal diagonal, Block a,
                Block b) override;
  void run_potrf(Triangle triangle, Block a, Block info) override;
  void run_getrf(Block a, Block pivots) override;
  void run_getrf_shifted(Block a, Block signs) override;
  void run_geqrf(Block a, Block tau) override;
};

}  // namespace corbel::cyclic
