// Reading and writing matrix files, and the model problems. Failures throw InputError or
// MemoryError.
#pragma once

#include <corbel/matrix.hpp>

#include <filesystem>
#include <string_view>

namespace corbel {

/// Reads a matrix in any supported format, with both triangles filled in and duplicates summed.
template <Scalar T>
SparseMatrix<T> read_matrix(const std::filesystem::path& path);

/// Reads right-hand sides, one a column.
template <Scalar T>
DenseMatrix<T> read_dense(const std::filesystem::path& path);

/// Writes in the format that the extension names. The file appears whole or not at all.
template <Scalar T>
void write_matrix(const std::filesystem::path& path, const SparseMatrix<T>& matrix);
template <Scalar T>
void write_matrix(const std::filesystem::path& path, const DenseMatrix<T>& matrix);

/// Generates a model problem, such as "poisson3d-100".
template <Scalar T>
SparseMatrix<T> model_problem(std::string_view name);

}  // namespace corbel
