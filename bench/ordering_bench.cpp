// Compares Corbel's nested dissection with METIS and AMD: time, and the size of the factor.
#include <corbel/error.hpp>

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

#include "ordering/minimum_degree.hpp"
#include "ordering/nested_dissection.hpp"
#include "problem.hpp"
#include "symbolic/column_counts.hpp"
#include "symbolic/matrix_graph.hpp"
#include "table.hpp"
#include "timing.hpp"

namespace corbel::bench {
namespace {

constexpr const char* usage = R"(usage: corbel_ordering_bench [--threads N] [--no-peers] SOURCE...

A SOURCE is a matrix file, a folder of them, or model:NAME. The graph is that of A + A^T.
Flops are the sum of the squared column counts of L.)";

struct Settings {
  int threads = omp_get_max_threads();
  bool peers = true;
  std::vector<std::string> sources;
};

Settings parse(const std::vector<std::string>& arguments) {
  Settings settings;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    if (arguments[k] == "--threads" && k + 1 < arguments.size()) {
      settings.threads = std::atoi(arguments[++k].c_str());
    } else if (arguments[k] == "--no-peers") {
      settings.peers = false;
    } else if (arguments[k].starts_with('-')) {
      throw InputError(usage);
    } else {
      settings.sources.push_back(arguments[k]);
    }
  }
  if (settings.sources.empty() || settings.threads < 1) throw InputError(usage);
  return settings;
}

Graph load_graph(const std::string& source, int threads) {
  const Pattern pattern = std::visit(
      [](const auto& a) {
        return Pattern{static_cast<Index>(a.rows),
                       {a.offsets.begin(), a.offsets.end()},
                       {a.indices.begin(), a.indices.end()}};
      },
      load_problem(source).matrix);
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

void run(const Settings& settings) {
  Cells titles{"Problem", "ms", "Gflop", "nnz(L), millions"};
  if (settings.peers) {
    titles.insert(titles.end(), {"METIS ms", "flops / METIS", "nnz / METIS", "AMD ms",
                                 "flops / AMD", "nnz / AMD"});
  }
  print_header(titles);
  std::vector<std::vector<double>> columns(titles.size() - 1);
  for (const std::string& source : list_sources(settings.sources)) {
    Cells cells{problem_name(source)};
    for (const double value : compare(load_graph(source, settings.threads), settings)) {
      columns[cells.size() - 1].push_back(value);
      cells.push_back(figure(value));
    }
    print_row(cells);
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
