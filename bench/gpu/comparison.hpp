// The Markdown tables: each problem's figures and ratios, and the means of the ratios.
#pragma once

#include <span>

#include "gpu/card.hpp"
#include "gpu/result.hpp"

namespace corbel::bench {

/// Both solvers' results on one problem.
struct Comparison {
  Result ours;
  Result peer;
};

void print_result_header();
void print_result(const Result& result, const Card& card);
/// A row of the same table.
void print_ratios(const Comparison& comparison);

/// For the model problems and for the files in turn: how many each solver got right, and the
/// geometric mean and the worst of each ratio.
void print_summary(std::span<const Result> results, std::span<const Comparison> comparisons);

}  // namespace corbel::bench
