// A problem and its right-hand sides on the card, where every solver gets the same arrays.
#pragma once

#include <optional>
#include <vector>

#include "gpu/card.hpp"
#include "gpu/contender.hpp"
#include "problem.hpp"

namespace corbel::bench {

class System {
 public:
  /// `stored` says which entries of a symmetric or Hermitian matrix are handed over.
  System(Problem problem, Triangle stored);

  [[nodiscard]] const Operands& operands() const { return operands_; }
  /// Fills X with NaN, so that no earlier answer can pass for the next.
  void spoil_solution();
  /// The largest backward error of the first `columns` columns of X.
  [[nodiscard]] double solution_error(int columns);

 private:
  template <Scalar T>
  void upload(const SparseMatrix<T>& a);
  template <class T>
  const T* keep(const std::vector<T>& host);

  Problem problem_;
  Operands operands_;
  std::variant<DenseMatrix<double>, DenseMatrix<std::complex<double>>> b_;
  std::vector<DeviceArray> inputs_;
  std::optional<DeviceArray> x_;
};

}  // namespace corbel::bench
