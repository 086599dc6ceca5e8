// A uniform batch, with one right-hand side for each member.
#include <cmath>

#include "accuracy.hpp"
#include "batch/trial.hpp"

namespace corbel::bench {
namespace {

/// The diagonal grows by up to 5%, and the rest shrinks by up to 5%. That keeps symmetry and
/// diagonal dominance.
SparseMatrix<double> member_of(SparseMatrix<double> a, int member) {
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (std::int64_t p = a.offsets[i]; p < a.offsets[i + 1]; ++p) {
      const std::int64_t j = a.indices[p];
      const double change = 0.05 * static_cast<double>((i + j + i * j + 1) * member % 1009) / 1009;
      a.values[p] *= i == j ? 1 + change : 1 - change;
    }
  }
  return a;
}

class UniformTrial : public Trial {
 public:
  UniformTrial(const SparseMatrix<double>& a, Kind kind, int members)
      : a_(a), x_(a.rows * members * sizeof(double)) {
    std::vector<double> values;
    for (int m = 0; m < members; ++m) {
      const SparseMatrix<double> member = member_of(a, m);
      const std::vector<double> stored = stored_part(member, kind).values;
      const std::vector<double> b = right_hand_sides(member, 1).values;
      values.insert(values.end(), stored.begin(), stored.end());
      b_.insert(b_.end(), b.begin(), b.end());
    }
    keep_pattern(stored_part(a, kind), kind);
    operands_.members = members;
    operands_.values = keep(values);
    operands_.b = keep(b_);
    operands_.x = x_.data();
    x_.fill(0xff);
  }

  void finish(Phases& phases) override { phases.solve(1); }

  double take_error() override {
    std::vector<double> x(b_.size());
    x_.download(std::as_writable_bytes(std::span(x)));
    x_.fill(0xff);
    double error = 0;
    for (int m = 0; m < operands_.members; ++m) {
      error = std::max(error, backward_error(member_of(a_, m), &b_[m * a_.rows], &x[m * a_.rows]));
    }
    return error;
  }

 private:
  SparseMatrix<double> a_;
  std::vector<double> b_;
  DeviceArray x_;
};

}  // namespace

std::unique_ptr<Trial> uniform_trial(const SparseMatrix<double>& a, Kind kind, int members) {
  return std::make_unique<UniformTrial>(a, kind, members);
}

}  // namespace corbel::bench
