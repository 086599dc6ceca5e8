#include "table.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <sstream>

#include <fmt/core.h>

namespace corbel::bench {
namespace {

/// The cells on one line, none of them holding the separator.
std::string join(const Cells& cells, char separator, const char* padding) {
  std::string line;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) line += separator;
    std::string text = cell;
    std::replace_if(
        text.begin(), text.end(), [&](char c) { return c == separator || c == '\n'; }, ' ');
    line += fmt::format("{0}{1}{0}", padding, text);
  }
  return line;
}

}  // namespace

void print_header(const Cells& titles) {
  fmt::print("\n");
  print_row(titles);
  print_row(Cells(titles.size(), "---"));
}

void print_row(const Cells& cells) {
  fmt::print("|{}|\n", join(cells, '|', " "));
  std::fflush(stdout);
}

std::string figure(double value) {
  if (std::isnan(value)) return "";
  return value >= 99.95 ? fmt::format("{:.0f}", value) : fmt::format("{:#.3g}", value);
}

std::string scientific(double value) {
  return std::isnan(value) ? "" : fmt::format("{:.1e}", value);
}

TsvWriter::TsvWriter(const std::filesystem::path& path, const Cells& titles)
    : path_(path), file_(path) {
  write(titles);
}

void TsvWriter::write(const Cells& cells) {
  file_ << join(cells, '\t', "") << '\n' << std::flush;
  if (!file_) throw InputError("cannot write " + path_.string());
}

std::vector<TsvRow> read_tsv(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string titles;
  if (!std::getline(file, titles)) throw InputError("cannot read " + path.string());
  std::vector<TsvRow> rows;
  for (std::string line; std::getline(file, line);) {
    TsvRow& row = rows.emplace_back();
    std::istringstream title_stream(titles);
    std::istringstream cell_stream(line);
    for (std::string title; std::getline(title_stream, title, '\t');) {
      std::getline(cell_stream, row[title], '\t');
    }
  }
  return rows;
}

}  // namespace corbel::bench
