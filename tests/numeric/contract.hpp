// What the contract tests of Factors and of Executor have in common.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "numeric/backend.hpp"
#include "support/matrices.hpp"
#include "support/reference.hpp"
#include "symbolic/analysis.hpp"

namespace corbel::test {

class BackendTest : public testing::Test {
 protected:
  void SetUp() override {
    const std::string reason = backend::reason_to_skip();
    if (!reason.empty()) GTEST_SKIP() << reason;
  }
};

/// Calls `body(T{})` for each scalar type.
template <class Body>
void for_each_scalar(Body body) {
  const auto run = [&](auto scalar, const char* name) {
    SCOPED_TRACE(name);
    body(scalar);
  };
  run(float{}, "float");
  run(double{}, "double");
  run(std::complex<float>{}, "complex float");
  run(std::complex<double>{}, "complex double");
}

/// Calls `body(T{}, method)` for each scalar type and each method that applies to it.
template <class Body>
void for_each_method(Body body) {
  for_each_scalar([&]<class T>(T scalar) {
    for (const Method method : {Method::cholesky, Method::ldlt, Method::ldlh, Method::lu}) {
      if (method == Method::ldlh && !is_complex<T>) continue;
      SCOPED_TRACE("method " + std::to_string(static_cast<int>(method)));
      body(scalar, method);
    }
  });
}

/// Five pairs that have every scalar type and every method between them.
template <class T>
bool is_sampled(Method method) {
  if constexpr (std::is_same_v<T, float>) return method == Method::cholesky;
  if constexpr (std::is_same_v<T, double>) return method == Method::ldlt || method == Method::lu;
  return method == (std::is_same_v<T, std::complex<float>> ? Method::ldlh : Method::lu);
}

/// `for_each_method` for a costly test, of which the emulator takes only the sample.
template <class Body>
void for_each_affordable_method(Body body) {
  for_each_method([&]<class T>(T scalar, Method method) {
    if (!backend::is_emulated() || is_sampled<T>(method)) body(scalar, method);
  });
}

inline constexpr Operation all_operations[] = {Operation::none, Operation::transpose,
                                               Operation::conjugate_transpose};
inline constexpr Pivoting all_pivotings[] = {Pivoting::local, Pivoting::delayed};

template <class T>
constexpr double epsilon = std::numeric_limits<RealOf<T>>::epsilon();

/// Backward errors in units of epsilon, without refinement.
inline constexpr double without_growth = 30;
inline constexpr double with_growth = 1000;

inline Symmetry symmetry_for(Method method) {
  if (method == Method::lu) return Symmetry::general;
  return method == Method::ldlt ? Symmetry::symmetric : Symmetry::hermitian;
}

/// Whether the method's pivots have signs to count.
template <class T>
bool has_inertia(Method method) {
  return method != Method::lu && (method != Method::ldlt || !is_complex<T>);
}

/// A well-conditioned matrix that the method factors without pivoting.
template <class T>
SparseMatrix<T> easy_matrix(const Pattern& pattern, Method method, std::uint64_t seed) {
  const Diagonal diagonal = method == Method::cholesky ? Diagonal::positive : Diagonal::mixed_signs;
  return random_matrix<T>(pattern, symmetry_for(method), diagonal, seed);
}

template <class T>
FactorRequest request_for(Method method, Pivoting pivoting) {
  return {method, pivoting, 0.1, 16 * epsilon<T>, std::sqrt(epsilon<T>)};
}

inline std::shared_ptr<const Structure> structure_for(const Pattern& pattern, Method method,
                                                      AnalysisRequest request = {}) {
  request.symmetric = method != Method::lu;
  request.device = backend::device();
  return std::make_shared<const Structure>(analyse_pattern(pattern, request).structure);
}

/// The values of `a`, parallel to Structure::entries.
template <class T>
std::vector<T> entries_for(const Structure& structure, const SparseMatrix<T>& a) {
  std::vector<T> entries(structure.entries.size());
  for (std::size_t k = 0; k < a.values.size(); ++k) {
    if (structure.slots[k] != none) entries[structure.slots[k]] = a.values[k];
  }
  return entries;
}

/// Calls `change(row, column, value)` on each stored entry.
template <class T, class Change>
void change_entries(SparseMatrix<T>& a, Change change) {
  for (Index i = 0; i < a.rows; ++i) {
    for (Offset k = a.offsets[i]; k < a.offsets[i + 1]; ++k) change(i, a.indices[k], a.values[k]);
  }
}

}  // namespace corbel::test
