// The public writers: they choose a format by the extension, and replace the file at one stroke.
#include <corbel/error.hpp>
#include <corbel/io.hpp>

#include <array>

#include <fmt/core.h>

#include "core/system.hpp"
#include "io/archive.hpp"
#include "io/matrix_market_writer.hpp"
#include "io/npy.hpp"
#include "io/shape.hpp"
#include "io/text.hpp"

namespace corbel {
namespace io {
namespace {

enum class FileFormat { mtx, mtx_gz, npz, npy };

FileFormat format_of(const std::filesystem::path& path) {
  const std::string name = lower_case(path.string());
  if (name.ends_with(".mtx")) return FileFormat::mtx;
  if (name.ends_with(".mtx.gz")) return FileFormat::mtx_gz;
  if (name.ends_with(".npz")) return FileFormat::npz;
  if (name.ends_with(".npy")) return FileFormat::npy;
  throw InputError(fmt::format(
      "{}: cannot be written: the name should end in .mtx, .mtx.gz, .npz or .npy", path.string()));
}

std::string_view bytes_at(const void* data, std::size_t size) {
  return {static_cast<const char*>(data), size};
}

std::string_view value_bytes(const MatrixView& a) {
  return bytes_at(a.values, a.entries * a.value_bytes);
}

std::string value_type(const MatrixView& a) {
  return fmt::format("<{}{}", a.complex ? 'c' : 'f', a.value_bytes);
}

/// A single column is written as a vector, which is what NumPy code expects of a solution.
void write_npy(system::OutputFile& file, const MatrixView& a) {
  const std::array shape{a.rows, a.columns};
  file.write(npy_header(value_type(a), std::span(shape).first(a.columns == 1 ? 1 : 2)));
  file.write(value_bytes(a));
}

/// As scipy.sparse.save_npz writes a CSR matrix.
void write_npz(system::OutputFile& file, const MatrixView& a) {
  const auto header = [](std::string_view type, Offset size) {
    return npy_header(type, {&size, 1});
  };
  const std::array shape{a.rows, a.columns};
  const std::array<ZipSource, 5> sources{{
      {"format.npy", npy_header("|S3", {}), "csr"},
      {"shape.npy", header("<i8", 2), bytes_at(shape.data(), sizeof(shape))},
      {"indptr.npy", header("<i8", a.rows + 1), bytes_at(a.offsets.data(), a.offsets.size_bytes())},
      {"indices.npy", header("<i4", a.entries), bytes_at(a.indices.data(), a.indices.size_bytes())},
      {"data.npy", header(value_type(a), a.entries), value_bytes(a)},
  }};
  zip(sources, [&](std::string_view bytes) { file.write(bytes); });
}

void write(const std::filesystem::path& path, const MatrixView& a) {
  const FileFormat format = format_of(path);
  system::OutputFile file(path);
  if (format == FileFormat::npy) {
    write_npy(file, a);
  } else if (format == FileFormat::npz) {
    write_npz(file, a);
  } else {
    write_matrix_market(file, a, format == FileFormat::mtx_gz);
  }
  file.commit();
}

template <class T>
void write(const std::filesystem::path& path, const SparseMatrix<T>& a) {
  if (format_of(path) == FileFormat::npy) return write(path, view_of(with_zeros(a)));
  write(path, view_of(a));
}

template <class T>
void write(const std::filesystem::path& path, const DenseMatrix<T>& a) {
  if (format_of(path) == FileFormat::npz) return write(path, view_of(without_zeros(a)));
  write(path, view_of(a));
}

template <class Matrix>
void check_and_write(const std::filesystem::path& path, const Matrix& a) {
  try {
    check_shape(a);
    write(path, a);
  } catch (const std::bad_alloc&) {
    throw MemoryError(path.string() + ": memory ran out while writing it");
  }
}

}  // namespace
}  // namespace io

void check_writable(const std::filesystem::path& path) {
  io::format_of(path);
  system::OutputFile::check(path);
}

template <Scalar T>
void write_matrix(const std::filesystem::path& path, const SparseMatrix<T>& matrix) {
  io::check_and_write(path, matrix);
}

template <Scalar T>
void write_matrix(const std::filesystem::path& path, const DenseMatrix<T>& matrix) {
  io::check_and_write(path, matrix);
}

#define CORBEL_INSTANTIATE(T)                                                          \
  template void write_matrix<T>(const std::filesystem::path&, const SparseMatrix<T>&); \
  template void write_matrix<T>(const std::filesystem::path&, const DenseMatrix<T>&);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel
