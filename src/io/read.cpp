// The public readers: they name the file in every error and warning.
#include <corbel/error.hpp>
#include <corbel/io.hpp>

#include "core/log.hpp"
#include "core/system.hpp"
#include "io/assemble.hpp"
#include "io/parse.hpp"

namespace corbel {
namespace {

/// Runs `work`, and puts the path in front of what it throws.
template <class Work>
auto naming(const std::filesystem::path& path, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  } catch (const MemoryError& error) {
    throw MemoryError(path.string() + ": " + error.what());
  } catch (const std::bad_alloc&) {
    throw MemoryError(path.string() + ": memory ran out while reading it");
  }
}

}  // namespace

MatrixFile read_file(const std::filesystem::path& path, FilePart part) {
  return naming(path, [&] {
    io::Contents contents =
        io::parse(system::InputFile(path).bytes(), path.filename().string(), part);
    MatrixFile file = io::assemble(std::move(contents));
    for (std::string& warning : file.warnings) {
      warning = fmt::format("{}: {}", path.string(), warning);
      log_line(LogLevel::warning, "{}", warning);
    }
    return file;
  });
}

template <Scalar T>
SparseMatrix<T> read_matrix(const std::filesystem::path& path) {
  MatrixFile file = read_file(path, FilePart::matrix);
  return naming(path, [&] { return to_sparse<T>(std::move(file.matrix)); });
}

template <Scalar T>
DenseMatrix<T> read_dense(const std::filesystem::path& path) {
  MatrixFile file = read_file(path, FilePart::right_hand_sides);
  return naming(path, [&] { return to_dense<T>(std::move(file.matrix)); });
}

#define CORBEL_INSTANTIATE(T)                                            \
  template SparseMatrix<T> read_matrix<T>(const std::filesystem::path&); \
  template DenseMatrix<T> read_dense<T>(const std::filesystem::path&);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel
