// Reading and writing matrix files, and the model problems. Failures throw InputError or
// MemoryError. All of it runs on OpenMP's default number of threads.
#pragma once

#include <corbel/matrix.hpp>

#include <filesystem>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace corbel {

/// Reads a matrix in any supported format, with both triangles filled in and duplicates summed.
template <Scalar T>
SparseMatrix<T> read_matrix(const std::filesystem::path& path);

/// Reads right-hand sides, one a column.
template <Scalar T>
DenseMatrix<T> read_dense(const std::filesystem::path& path);

/// Writes in the format that the extension names: .mtx, .mtx.gz, .npz or .npy. The file appears
/// whole or not at all.
template <Scalar T>
void write_matrix(const std::filesystem::path& path, const SparseMatrix<T>& matrix);
template <Scalar T>
void write_matrix(const std::filesystem::path& path, const DenseMatrix<T>& matrix);

/// Throws now if `write_matrix` would refuse the extension or could not create the file.
void check_writable(const std::filesystem::path& path);

/// Generates a model problem, such as "poisson3d-100".
template <Scalar T>
SparseMatrix<T> model_problem(std::string_view name);

// For programs that take whatever they are given.

/// A matrix as its source has it: sparse or dense, real or complex.
using AnyMatrix = std::variant<SparseMatrix<double>, SparseMatrix<std::complex<double>>,
                               DenseMatrix<double>, DenseMatrix<std::complex<double>>>;

/// What to take from a file that may hold both a matrix and its right-hand sides.
enum class FilePart { matrix, right_hand_sides };

struct MatrixFile {
  AnyMatrix matrix;
  std::vector<std::string> warnings;  ///< where the file departs from its format
  /// The comment lines before a Matrix Market file's entries, or a Harwell-Boeing file's title.
  std::vector<std::string> comments{};
};

MatrixFile read_file(const std::filesystem::path& path, FilePart part = FilePart::matrix);
AnyMatrix any_model_problem(std::string_view name);

/// These throw if a value overflows T, or has an imaginary part that T lacks. The zeros of a dense
/// matrix are not stored.
template <Scalar T>
SparseMatrix<T> to_sparse(AnyMatrix matrix);
template <Scalar T>
DenseMatrix<T> to_dense(AnyMatrix matrix);

}  // namespace corbel
