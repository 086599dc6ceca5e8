// Two passes of Cholesky QR give A = Q R. The reflectors that make the same Q, but for the signs S
// of its columns, are the L of Q − S = L U (Ballard and others; LAPACK's orhr_col).
#include "dense/tall_panel.hpp"

#include "dense/pipeline.hpp"

namespace corbel::cyclic {
namespace {

bool pays(Mesh& mesh, const Matrix& panel) {
  const Index width = panel.columns.size;
  if (panel.rows.size / 2 < width) return false;
  const bool is_spread = panel.rows.run_end(0) < panel.rows.size;
  return is_spread || (mesh.backend().device() == Device::gpu &&
                       width >= mesh.backend().tuning(width).least_block);
}

/// Small matrices are factored by the owner of the first row, so that all ranks use the same bits.
class TallPanel {
 public:
  TallPanel(Mesh& mesh, const Matrix& panel)
      : mesh_(mesh),
        queue_(mesh.backend().panel_queue()),
        team_(mesh.team(panel.rows)),
        width_(panel.columns.size),
        workspace_(mesh, queue_),
        q_(workspace_.matrix(panel.type(), panel.rows, panel.columns)),
        first_(square()),
        second_(square()),
        scratch_(square()),
        info_(workspace_.block(Type::index, 1)) {
    queue_.copy(panel.local, q_.local);
  }

  // Substitution keeps A = Q R to rounding whatever R is, even if Cholesky's method broke down. So
  // only orthogonality is in doubt, and the second pass restores it if the first came near.
  [[nodiscard]] bool orthogonalize() {
    find_gram(first_);
    divide_by_root(first_);
    find_gram(second_);
    if (!is_near_identity(second_)) return false;
    divide_by_root(second_);
    return true;
  }

  void store_reflectors(const Matrix& panel, Block tau) {
    on_gathered(mesh_, queue_, q_.row_range(0, width_), [&](Block top) {
      const Block signs = workspace_.block(top.type, width_);
      queue_.getrf_shifted(top, signs);
      queue_.copy(top.diagonal(), tau.shaped(1, width_));
      queue_.scale(Side::left, signs, tau);
      queue_.add(-1, tau, 0, {tau});

      for (const Block r : {first_, second_}) queue_.fill(0, {r}, Diagonals::strictly_lower());
      queue_.scale(Side::left, signs, second_);
      queue_.gemm(as_is, as_is, 1, second_, first_, 0, scratch_);
      queue_.copy(top, first_);
      queue_.add(1, scratch_, 0, {top}, Diagonals::upper());
    });
    divide(first_, q_.from(width_, 0));
    queue_.copy(q_.local, panel.local);
  }

 private:
  [[nodiscard]] Block square() { return workspace_.block(q_.type(), width_, width_); }

  /// The upper triangle of Qᴴ Q, to the same bits on every rank.
  void find_gram(Block gram) {
    queue_.clear(gram);
    queue_.herk(Triangle::upper, adjoint, 1, q_.local, gram);
    team_.sum(queue_, gram);
  }

  void divide(Block upper, const Matrix& rows) {
    team_.broadcast(queue_, upper, q_.rows.source);
    queue_.trsm(Side::right, Triangle::upper, as_is, Diagonal::stored, upper, rows.local);
  }

  void divide_by_root(Block gram) {
    if (q_.rows.owns(0)) queue_.potrf(Triangle::upper, gram, info_);
    divide(gram, q_);
  }

  /// Whether ‖gram − I‖₂ < 1/2, by a bound on its entries. Overflow and NaN give no.
  [[nodiscard]] bool is_near_identity(Block gram) {
    queue_.clear(scratch_);
    queue_.fill(1, {scratch_}, Diagonals::main());
    queue_.add(1, gram, -1, {scratch_});
    const Block maxima = workspace_.block(Type::real_double, width_);
    queue_.column_maxima({scratch_}, Diagonals::upper(), maxima);
    return std::ranges::max(download<double>(queue_, maxima)) < 0.25 / width_;
  }

  Mesh& mesh_;
  Queue& queue_;
  const Team& team_;
  Index width_;
  Workspace workspace_;
  Matrix q_;
  Block first_;  ///< the first pass's R, and at last U
  Block second_;
  Block scratch_;
  Block info_;
};

}  // namespace

bool factor_by_products(Mesh& mesh, const Matrix& panel, Block tau) {
  if (!panel.columns.owns(0) || !pays(mesh, panel)) return false;
  TallPanel tall(mesh, panel);
  if (!tall.orthogonalize()) return false;
  tall.store_reflectors(panel, tau);
  return true;
}

}  // namespace corbel::cyclic
