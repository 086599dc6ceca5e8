// The problems that a benchmark is given on its command line.
#pragma once

#include <corbel/matrix.hpp>
#include <corbel/options.hpp>

#include <complex>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace corbel::bench {

struct Problem {
  std::string name;
  /// Never `automatic`, so that every solver is told the same.
  Kind kind = Kind::general;
  std::variant<SparseMatrix<double>, SparseMatrix<std::complex<double>>> matrix;
};

/// Replaces each folder by the Matrix Market files below it, in order. Files and "model:NAME" stay.
std::vector<std::string> list_sources(std::span<const std::string> arguments);

/// "model:poisson3d-50" for itself, "bcsstk13" for "spd/bcsstk13.mtx.gz".
std::string problem_name(const std::string& source);

[[nodiscard]] bool is_model(const std::string& source);

/// Reads or generates a matrix, and finds its kind. A Hermitian matrix with a positive diagonal is
/// taken as definite, unless `indefinite` or a MANIFEST.tsv in a folder above it says otherwise.
Problem load_problem(const std::string& source, bool indefinite = false);

/// The entries on and below the diagonal.
template <Scalar T>
SparseMatrix<T> lower_triangle(const SparseMatrix<T>& a);

}  // namespace corbel::bench
