// A task on the card that each solver is timed on.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "gpu/card.hpp"
#include "gpu/contender.hpp"
#include "problem.hpp"

namespace corbel::bench {

class Trial {
 public:
  virtual ~Trial() = default;

  [[nodiscard]] const Operands& operands() const { return operands_; }
  /// What follows each factorization.
  virtual void finish(Phases& phases) = 0;
  /// Of the last result, by sums that owe nothing to the solver. Spoils that result, so that it
  /// cannot pass for the next.
  [[nodiscard]] virtual double take_error() = 0;

 protected:
  template <class T>
  T* keep(const std::vector<T>& host) {
    return static_cast<T*>(arrays_.emplace_back(std::as_bytes(std::span(host))).data());
  }

  /// Uploads the pattern of `a`, which is the part that `stored_part` returns.
  void keep_pattern(const SparseMatrix<double>& a, Kind kind) {
    operands_.kind = kind;
    operands_.triangle = kind == Kind::general ? Triangle::both : Triangle::lower;
    operands_.n = a.rows;
    operands_.entries = a.offsets.back();
    operands_.offsets = keep(std::vector<std::int32_t>(a.offsets.begin(), a.offsets.end()));
    operands_.indices = keep(a.indices);
  }

  Operands operands_;

 private:
  std::vector<DeviceArray> arrays_;
};

inline SparseMatrix<double> stored_part(const SparseMatrix<double>& a, Kind kind) {
  return kind == Kind::general ? a : lower_triangle(a);
}

/// Solves for each of `members` matrices, which differ from `a` by a few percent.
std::unique_ptr<Trial> uniform_trial(const SparseMatrix<double>& a, Kind kind, int members);

/// Fetches the Schur complement on as many of the last rows as the bandwidth: for a grid in its
/// natural order, one face.
std::unique_ptr<Trial> schur_trial(const SparseMatrix<double>& a, Kind kind);

}  // namespace corbel::bench
