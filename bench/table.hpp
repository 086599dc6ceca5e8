// Tables in Markdown and TSV. Each row is flushed, so a run that is cut short keeps its results.
#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

namespace corbel::bench {

using Cells = std::vector<std::string>;

/// Starts a Markdown table on standard output.
void print_header(const Cells& titles);
void print_row(const Cells& cells);

/// Three significant digits, or all before the point; empty for NaN.
std::string figure(double value);
/// As in 1.2e-16; empty for NaN.
std::string scientific(double value);

class TsvWriter {
 public:
  TsvWriter(const std::filesystem::path& path, const Cells& titles);
  void write(const Cells& cells);

 private:
  std::filesystem::path path_;
  std::ofstream file_;
};

/// A row's cells by their titles.
using TsvRow = std::map<std::string, std::string>;
std::vector<TsvRow> read_tsv(const std::filesystem::path& path);

}  // namespace corbel::bench
