// A dense Schur complement S. If A x = (0, g), then S x₂ = g, which is how S is checked.
#include <corbel/sparse_solver.hpp>

#include <cmath>
#include <limits>

#include "accuracy.hpp"
#include "batch/trial.hpp"

namespace corbel::bench {
namespace {

int bandwidth_of(const SparseMatrix<double>& a) {
  std::int64_t width = 1;
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (std::int64_t p = a.offsets[i]; p < a.offsets[i + 1]; ++p) {
      width = std::max(width, std::abs(i - a.indices[p]));
    }
  }
  return static_cast<int>(width);
}

class SchurTrial : public Trial {
 public:
  SchurTrial(const SparseMatrix<double>& a, Kind kind)
      : order_(bandwidth_of(a)), s_(order_ * order_ * sizeof(double)) {
    std::vector<double> b(a.rows);
    for (std::int64_t i = 0; i < order_; ++i) b[a.rows - order_ + i] = std::cos(i * i);
    const std::vector<double> x = SparseSolver<double>(a, {.kind = kind}).solve(b);
    if (!(backward_error(a, b.data(), x.data()) < 1e-13)) {
      throw AccuracyError("the solution that is to check the Schur complement is wrong");
    }
    g_.assign(b.end() - order_, b.end());
    x2_.assign(x.end() - order_, x.end());

    const SparseMatrix<double> stored = stored_part(a, kind);
    keep_pattern(stored, kind);
    operands_.values = keep(stored.values);
    operands_.b = keep(b);
    operands_.x = keep(b);
    operands_.schur_rows = static_cast<int>(order_);
    operands_.schur = s_.data();
    s_.fill(0xff);
  }

  void finish(Phases& phases) override { phases.fetch_schur(); }

  /// The backward error of x₂ in S x₂ = g.
  double take_error() override {
    std::vector<double> s(order_ * order_);
    s_.download(std::as_writable_bytes(std::span(s)));
    s_.fill(0xff);
    SparseMatrix<double> rows{order_, order_};
    for (std::int64_t i = 0; i < order_; ++i) {
      for (std::int32_t j = 0; j < order_; ++j) {
        const bool is_mirrored = j > i && operands_.triangle == Triangle::lower;
        rows.indices.push_back(j);
        rows.values.push_back(is_mirrored ? s[j + i * order_] : s[i + j * order_]);
        if (!std::isfinite(rows.values.back())) return std::numeric_limits<double>::infinity();
      }
      rows.offsets.push_back(std::ssize(rows.values));
    }
    return backward_error(rows, g_.data(), x2_.data());
  }

 private:
  std::int64_t order_;
  DeviceArray s_;
  std::vector<double> g_;
  std::vector<double> x2_;
};

}  // namespace

std::unique_ptr<Trial> schur_trial(const SparseMatrix<double>& a, Kind kind) {
  return std::make_unique<SchurTrial>(a, kind);
}

}  // namespace corbel::bench
