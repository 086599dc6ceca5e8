#include "input.hpp"

#include <corbel/error.hpp>

#include <filesystem>

#include <fmt/core.h>

#include "models/model_rows.hpp"

namespace corbel::cli {
namespace {

constexpr std::string_view model_prefix = "model:";

AnyMatrix read(const std::string& path, FilePart part, Progress& progress, Outcome& outcome) {
  progress.show("reading " + path);
  MatrixFile file = read_file(path, part);
  outcome.warnings.insert(outcome.warnings.end(), file.warnings.begin(), file.warnings.end());
  if (part == FilePart::matrix) outcome.comments = std::move(file.comments);
  return std::move(file.matrix);
}

template <class T>
DenseMatrix<T> as_column(AnyMatrix row) {
  DenseMatrix<T> b = to_dense<T>(std::move(row));
  std::swap(b.rows, b.columns);
  return b;
}

template <class T>
Rows generate_as(std::string_view name, int rank, int ranks, Outcome& outcome) {
  auto [rows, first, all_entries] = models::model_rows<T>(name, rank, ranks);
  outcome.shape = {rows.columns, rows.columns, all_entries, is_complex<T>};
  return {std::move(rows), first};
}

}  // namespace

Shape shape_of(const AnyMatrix& matrix) {
  return std::visit(
      [](const auto& a) {
        const bool real = std::is_same_v<decltype(a.values), std::vector<double>>;
        return Shape{a.rows, a.columns, std::ssize(a.values), !real};
      },
      matrix);
}

AnyMatrix load_matrix(const Request& request, Progress& progress, Outcome& outcome) {
  const Stopwatch stopwatch;
  AnyMatrix matrix;
  if (request.matrix.starts_with(model_prefix)) {
    progress.show("generating " + request.matrix);
    matrix = any_model_problem(request.matrix.substr(model_prefix.size()));
  } else {
    matrix = read(request.matrix, FilePart::matrix, progress, outcome);
  }
  outcome.read_seconds += stopwatch.seconds();
  outcome.shape = shape_of(matrix);
  return matrix;
}

AnyMatrix load_square_matrix(const Request& request, Progress& progress, Outcome& outcome) {
  AnyMatrix matrix = load_matrix(request, progress, outcome);
  const Shape shape = *outcome.shape;
  if (shape.rows == shape.columns) return matrix;
  throw InputError(fmt::format("{} is {} x {}, but only a square matrix can be factored{}",
                               request.matrix, shape.rows, shape.columns,
                               shape.columns == 1 ? "; a right-hand side goes after --rhs" : ""));
}

bool is_made_by_rows(const Request& request) {
  return request.matrix.starts_with(model_prefix) && request.right_hand_sides.empty() &&
         request.operation == Operation::none;
}

Rows generate_rows(const Request& request, int rank, int ranks, Progress& progress,
                   Outcome& outcome) {
  const Stopwatch stopwatch;
  progress.show("generating " + request.matrix);
  const std::string name = request.matrix.substr(model_prefix.size());
  Rows rows = models::is_complex_model(name)
                  ? generate_as<std::complex<double>>(name, rank, ranks, outcome)
                  : generate_as<double>(name, rank, ranks, outcome);
  outcome.read_seconds += stopwatch.seconds();
  return rows;
}

void refuse_to_replace_matrix(const Request& request, const char* option) {
  std::error_code ignored;
  if (std::filesystem::equivalent(request.matrix, request.output, ignored)) {
    throw InputError(fmt::format("{} is the matrix; give {} another name", request.output, option));
  }
}

AnyMatrix load_right_hand_sides(const Request& request, Progress& progress, Outcome& outcome) {
  const Stopwatch stopwatch;
  AnyMatrix b = read(request.right_hand_sides, FilePart::right_hand_sides, progress, outcome);
  outcome.read_seconds += stopwatch.seconds();
  return b;
}

void fit_right_hand_sides(const Request& request, std::int64_t n, AnyMatrix& b) {
  const Shape shape = shape_of(b);
  if (shape.rows == n) return;
  if (shape.rows == 1 && shape.columns == n) {
    if (shape.complex) {
      b = as_column<std::complex<double>>(std::move(b));
    } else {
      b = as_column<double>(std::move(b));
    }
    return;
  }
  const char* hint = "";
  if (shape.rows == n + 1) hint = "; if its first row numbers the columns, remove that row";
  if (shape.columns == n) hint = "; each right-hand side should be a column, so transpose it";
  throw InputError(fmt::format("{} is {} x {}, but the matrix has {} rows{}",
                               request.right_hand_sides, shape.rows, shape.columns, n, hint));
}

}  // namespace corbel::cli
