// Answers that owe nothing to the library: dense LAPACK in complex double, and plain loops in long
// double.
#pragma once

#include <corbel/matrix.hpp>
#include <corbel/options.hpp>
#include <corbel/report.hpp>

#include <complex>
#include <vector>

#include "core/types.hpp"

namespace corbel::test {

/// op(A) x.
template <Scalar T>
DenseMatrix<T> multiply(const SparseMatrix<T>& a, const DenseMatrix<T>& x,
                        Operation operation = Operation::none);

/// The largest |b - op(A) x|ᵢ / (‖row i‖₁ ‖x‖∞ + |bᵢ|) over rows and right-hand sides, with 0/0 as
/// 0. Infinite if anything is NaN or Inf. Right-hand sides are stored one after another.
template <Scalar T>
double backward_error(const SparseMatrix<T>& a, const std::vector<T>& b, const std::vector<T>& x,
                      Operation operation = Operation::none);

/// max |actual - expected| / max |expected|, with 0/0 as 0. Infinite for NaN or unequal sizes.
template <Scalar T>
double relative_difference(const std::vector<T>& actual, const std::vector<T>& expected);

/// op(A)⁻¹ b. Throws std::runtime_error if A is exactly singular.
template <Scalar T>
DenseMatrix<T> dense_solve(const DenseMatrix<T>& a, const DenseMatrix<T>& b,
                           Operation operation = Operation::none);

/// Of a real symmetric or Hermitian matrix. An eigenvalue no larger than `zero` times the largest
/// counts as zero.
template <Scalar T>
Inertia dense_inertia(const DenseMatrix<T>& a, double zero = 1e-12);

template <Scalar T>
LogDeterminant<std::complex<double>> dense_determinant(const DenseMatrix<T>& a);

/// A₂₂ - A₂₁ A₁₁⁻¹ A₁₂, where A₂₂ is the last `border` rows and columns.
template <Scalar T>
DenseMatrix<T> dense_schur_complement(const DenseMatrix<T>& a, Index border);

}  // namespace corbel::test
