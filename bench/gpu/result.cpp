#include "gpu/result.hpp"

#include <fmt/core.h>

namespace corbel::bench {
namespace {

/// Calls `visit(title, member)` for each column of the TSV file, in order.
template <class R, class Visit>
void for_each_column(R& result, Visit visit) {
  visit("problem", result.problem);
  visit("solver", result.solver);
  visit("kind", result.kind);
  visit("n", result.n);
  visit("scalar_bytes", result.scalar_bytes);
  visit("analysis_s", result.analysis);
  visit("factor_s", result.factor);
  visit("refactor_s", result.refactor);
  visit("solve_s", result.solve);
  visit("solve16_s", result.solve_many);
  visit("first_solve_s", result.first_solve);
  visit("first_automatic_s", result.first_automatic);
  visit("refactor_solve_s", result.refactor_solve);
  visit("peak_bytes", result.peak_bytes);
  visit("stated_bytes", result.stated_bytes);
  visit("backward_error", result.backward_error);
  visit("backward_error16", result.backward_error_many);
  visit("flops", result.flops);
  visit("factor_nonzeros", result.factor_nonzeros);
  visit("failure", result.failure);
  visit("notes", result.notes);
}

std::string to_cell(const std::string& text) { return text; }
std::string to_cell(double value) { return std::isnan(value) ? "" : fmt::format("{:.8g}", value); }

void parse(const std::string& cell, std::string& text) { text = cell; }
void parse(const std::string& cell, double& value) {
  value = cell.empty() ? NAN : std::strtod(cell.c_str(), nullptr);
}

}  // namespace

void Result::add_note(std::string_view note) {
  if (!notes.empty()) notes += "; ";
  notes += note;
}

void Result::add_count(std::int64_t count, std::string_view what) {
  if (count != 0) add_note(fmt::format("{} {}", count, what));
}

Cells tsv_titles() {
  Cells titles;
  const Result any;
  for_each_column(any, [&](const char* title, const auto&) { titles.emplace_back(title); });
  return titles;
}

Cells to_tsv(const Result& result) {
  Cells cells;
  for_each_column(result,
                  [&](const char*, const auto& member) { cells.push_back(to_cell(member)); });
  return cells;
}

Result from_tsv(TsvRow row) {
  Result result;
  for_each_column(result, [&](const char* title, auto& member) { parse(row[title], member); });
  return result;
}

}  // namespace corbel::bench
