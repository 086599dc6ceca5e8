#include "problem.hpp"

#include <corbel/error.hpp>
#include <corbel/io.hpp>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <string_view>

#include "table.hpp"

namespace corbel::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view model_prefix = "model:";

/// The place of the first entry of row i at or beyond column j. Rows are sorted.
template <Scalar T>
std::int64_t find_column(const SparseMatrix<T>& a, std::int64_t i, std::int64_t j) {
  const std::int32_t* indices = a.indices.data();
  return std::lower_bound(indices + a.offsets[i], indices + a.offsets[i + 1], j) - indices;
}

template <Scalar T>
T entry(const SparseMatrix<T>& a, std::int64_t i, std::int64_t j) {
  const std::int64_t place = find_column(a, i, j);
  return place < a.offsets[i + 1] && a.indices[place] == j ? a.values[place] : T(0);
}

template <Scalar T>
Kind detect_kind(const SparseMatrix<T>& a, bool may_be_definite) {
  if (a.rows != a.columns) throw InputError("the matrix is not square");
  bool symmetric = true;
  bool hermitian = true;
  bool positive = true;
#pragma omp parallel for schedule(dynamic, 1024) reduction(&& : symmetric, hermitian, positive)
  for (std::int64_t i = 0; i < a.rows; ++i) {
    positive = positive && std::real(entry(a, i, i)) > 0;
    for (std::int64_t p = a.offsets[i]; p < a.offsets[i + 1] && (symmetric || hermitian); ++p) {
      const T mirror = entry(a, a.indices[p], i);
      symmetric = symmetric && a.values[p] == mirror;
      hermitian = hermitian && a.values[p] == std::conj(mirror);
    }
  }
  if (hermitian && positive && may_be_definite) return Kind::spd;
  if (symmetric) return Kind::symmetric;
  return hermitian ? Kind::hermitian : Kind::general;
}

bool manifest_allows_definite(const fs::path& source) {
  const fs::path file = fs::absolute(source).lexically_normal();
  for (fs::path folder = file.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (!fs::exists(folder / "MANIFEST.tsv")) continue;
    for (TsvRow& row : read_tsv(folder / "MANIFEST.tsv")) {
      if (folder / row["path"] == file) return row["positive_definite"] == "yes";
    }
  }
  return true;
}

}  // namespace

bool is_model(const std::string& source) { return source.starts_with(model_prefix); }

std::vector<std::string> list_sources(std::span<const std::string> arguments) {
  std::vector<std::string> sources;
  for (const std::string& argument : arguments) {
    if (!fs::is_directory(argument)) {
      sources.push_back(argument);
      continue;
    }
    const auto first = std::ssize(sources);
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(argument)) {
      const std::string path = file.path().string();
      if (path.ends_with(".mtx") || path.ends_with(".mtx.gz")) sources.push_back(path);
    }
    std::sort(sources.begin() + first, sources.end());
  }
  return sources;
}

std::string problem_name(const std::string& source) {
  if (is_model(source)) return source;
  const std::string file = fs::path(source).filename().string();
  return file.substr(0, file.rfind(".mtx"));
}

Problem load_problem(const std::string& source, bool indefinite) {
  Problem problem;
  problem.name = problem_name(source);
  AnyMatrix matrix = is_model(source) ? any_model_problem(source.substr(model_prefix.size()))
                                      : read_file(source).matrix;
  if (std::holds_alternative<SparseMatrix<double>>(matrix) ||
      std::holds_alternative<DenseMatrix<double>>(matrix)) {
    problem.matrix = to_sparse<double>(std::move(matrix));
  } else {
    problem.matrix = to_sparse<std::complex<double>>(std::move(matrix));
  }
  const bool may_be_definite =
      !indefinite && (is_model(source) || manifest_allows_definite(source));
  problem.kind =
      std::visit([&](const auto& a) { return detect_kind(a, may_be_definite); }, problem.matrix);
  return problem;
}

template <Scalar T>
SparseMatrix<T> lower_triangle(const SparseMatrix<T>& a) {
  SparseMatrix<T> lower{a.rows, a.columns};
  lower.offsets.resize(a.rows + 1);
#pragma omp parallel for
  for (std::int64_t i = 0; i < a.rows; ++i) {
    lower.offsets[i + 1] = find_column(a, i, i + 1) - a.offsets[i];
  }
  std::partial_sum(lower.offsets.begin(), lower.offsets.end(), lower.offsets.begin());
  lower.indices.resize(lower.offsets.back());
  lower.values.resize(lower.offsets.back());
#pragma omp parallel for
  for (std::int64_t i = 0; i < a.rows; ++i) {
    const std::int64_t count = lower.offsets[i + 1] - lower.offsets[i];
    std::copy_n(a.indices.data() + a.offsets[i], count, lower.indices.data() + lower.offsets[i]);
    std::copy_n(a.values.data() + a.offsets[i], count, lower.values.data() + lower.offsets[i]);
  }
  return lower;
}

template SparseMatrix<double> lower_triangle(const SparseMatrix<double>&);
template SparseMatrix<std::complex<double>> lower_triangle(
    const SparseMatrix<std::complex<double>>&);

}  // namespace corbel::bench
