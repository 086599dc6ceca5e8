// Compares Corbel's nested dissection with METIS and AMD: time, and the size of the factor.
#include <corbel/error.hpp>
#include <corbel/sparse_solver.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <limits>
#include <string>
#include <variant>
#include <vector>

#include <fmt/core.h>
#include <metis.h>
#include <omp.h>

#include "ordering/matching.hpp"
#include "ordering/minimum_degree.hpp"
#include "ordering/nested_dissection.hpp"
#include "problem.hpp"
#include "symbolic/column_counts.hpp"
#include "symbolic/matrix_graph.hpp"
#include "table.hpp"
#include "timing.hpp"

namespace corbel::bench {
namespace {

constexpr const char* usage =
    R"(usage: corbel_ordering_bench [--threads N] [--no-peers | --solver] SOURCE...

A SOURCE is a matrix file, a folder of them, or model:NAME. The graph is that of A + A^T.
Flops are the sum of the squared column counts of L.

--solver compares the flops that the solver reports for a GPU, which need not be there, with its
2 x 2 pivots and its choice of ordering. The peers get the same row matching, and no pairs to keep
together. Only problems on which both peers need over 1e8 flops are listed.)";

/// Below this, the solver prefers a shallow tree to few flops.
constexpr double significant_flops = 1e8;

struct Settings {
  int threads = omp_get_max_threads();
  bool peers = true;
  bool solver = false;
  std::vector<std::string> sources;
};

Settings parse(const std::vector<std::string>& arguments) {
  Settings settings;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    if (arguments[k] == "--threads" && k + 1 < arguments.size()) {
      settings.threads = std::atoi(arguments[++k].c_str());
    } else if (arguments[k] == "--no-peers") {
      settings.peers = false;
    } else if (arguments[k] == "--solver") {
      settings.solver = true;
    } else if (arguments[k].starts_with('-')) {
      throw InputError(usage);
    } else {
      settings.sources.push_back(arguments[k]);
    }
  }
  if (settings.sources.empty() || settings.threads < 1) throw InputError(usage);
  return settings;
}

template <class T>
Pattern pattern_of(const SparseMatrix<T>& a) {
  return {static_cast<Index>(a.rows),
          {a.offsets.begin(), a.offsets.end()},
          {a.indices.begin(), a.indices.end()}};
}

Graph load_graph(const std::string& source, int threads) {
  const Pattern pattern =
      std::visit([](const auto& a) { return pattern_of(a); }, load_problem(source).matrix);
  return graph_of({&pattern, {}}, threads).graph;
}

Array<Index> metis_order(const Graph& graph) {
  if (graph.starts.back() > std::numeric_limits<idx_t>::max()) {
    throw InputError("the graph has too many edges for this build of METIS; use --no-peers");
  }
  idx_t n = graph.n;
  std::vector<idx_t> starts(graph.starts.begin(), graph.starts.end());
  std::vector<idx_t> neighbours(graph.neighbours.begin(), graph.neighbours.end());
  std::vector<idx_t> order(n);
  std::vector<idx_t> inverse(n);
  if (METIS_NodeND(&n, starts.data(), neighbours.data(), nullptr, nullptr, order.data(),
                   inverse.data()) != METIS_OK) {
    throw InputError("METIS failed on this graph; use --no-peers");
  }
  return {order.begin(), order.end()};
}

struct Outcome {
  double milliseconds = 0;
  double flops = 0;
  double nonzeros = 0;
};

template <class Order>
Outcome measure(const Graph& graph, int threads, Repeats repeats, const Order& order_of) {
  Array<Index> order;
  const double seconds = median_seconds(repeats, [&] { order = order_of(graph); });
  const ColumnCounts counts =
      column_counts(graph, elimination_tree(graph, order, 0, threads), threads);
  return {1e3 * seconds, counts.flops, static_cast<double>(counts.nonzeros)};
}

/// The figures of one row of the table.
std::vector<double> compare(const Graph& graph, const Settings& settings) {
  const int threads = settings.threads;
  const Outcome ours = measure(graph, threads, {.most = 5, .budget_seconds = 1},
                               [&](const Graph& g) { return nested_dissection(g, threads); });
  std::vector<double> figures{ours.milliseconds, 1e-9 * ours.flops, 1e-6 * ours.nonzeros};
  if (!settings.peers) return figures;
  for (const auto peer : {metis_order, minimum_degree}) {
    const Outcome theirs = measure(graph, threads, {}, peer);
    figures.insert(figures.end(), {theirs.milliseconds, ours.flops / theirs.flops,
                                   ours.nonzeros / theirs.nonzeros});
  }
  return figures;
}

/// The row that the solver puts on the diagonal of each column, or nothing if it moves none.
template <class T>
Array<Index> matched_rows(const SparseMatrix<T>& a, const Pattern& pattern, int threads) {
  std::vector<double> magnitudes;
  for (const T value : a.values) magnitudes.push_back(std::abs(value));
  if (!diagonal_is_weak(pattern, magnitudes, threads)) return {};
  return match_rows(pattern, magnitudes, threads).row_of_column;
}

/// The figures of one row of the table for --solver, or none if the flops are few.
template <class T>
std::vector<double> compare_solver(const SparseMatrix<T>& a, Kind kind, int threads) {
  const bool general = kind == Kind::general;
  const Pattern pattern = pattern_of(a);
  const Array<Index> rows = general ? matched_rows(a, pattern, threads) : Array<Index>{};
  const Graph graph = graph_of({&pattern, rows}, threads).graph;
  const double scale = (general ? 2 : 1) * (is_complex<T> ? 4 : 1);
  const double metis = scale * measure(graph, threads, {.most = 1}, metis_order).flops;
  const double amd = scale * measure(graph, threads, {.most = 1}, minimum_degree).flops;
  if (std::min(metis, amd) <= significant_flops) return {};

  SparseSolver<T> solver(Options{.kind = kind, .device = Device::gpu, .threads = threads});
  solver.analyse(a);
  const double ours = solver.report().factor_flops;
  return {1e-9 * ours, 1e-9 * metis, 1e-9 * amd, ours / std::min(metis, amd)};
}

std::vector<double> figures_of(const std::string& source, const Settings& settings) {
  if (!settings.solver) return compare(load_graph(source, settings.threads), settings);
  const Problem problem = load_problem(source);
  return std::visit(
      [&](const auto& a) { return compare_solver(a, problem.kind, settings.threads); },
      problem.matrix);
}

Cells titles_of(const Settings& settings) {
  if (settings.solver) return {"Problem", "Gflop", "METIS", "AMD", "flops / the better"};
  Cells titles{"Problem", "ms", "Gflop", "nnz(L), millions"};
  if (settings.peers) {
    titles.insert(titles.end(), {"METIS ms", "flops / METIS", "nnz / METIS", "AMD ms",
                                 "flops / AMD", "nnz / AMD"});
  }
  return titles;
}

void run(const Settings& settings) {
  const Cells titles = titles_of(settings);
  print_header(titles);
  std::vector<std::vector<double>> columns(titles.size() - 1);
  for (const std::string& source : list_sources(settings.sources)) {
    Cells cells{problem_name(source)};
    for (const double value : figures_of(source, settings)) {
      columns[cells.size() - 1].push_back(value);
      cells.push_back(figure(value));
    }
    if (cells.size() > 1) print_row(cells);
  }
  Cells means{"Geometric mean"};
  for (const auto& column : columns) means.push_back(figure(geometric_mean(column)));
  print_row(means);
}

}  // namespace
}  // namespace corbel::bench

int main(int argc, char** argv) try {
  corbel::bench::run(corbel::bench::parse({argv + 1, argv + argc}));
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
