#include "symbolic/request_check.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <vector>

#include <fmt/core.h>

namespace corbel {
namespace {

void check_length(std::span<const Index> list, Index n, const char* name) {
  if (std::ssize(list) == n) return;
  throw InputError(
      fmt::format("the {} has {} entries, but the matrix has {} rows: give one for each", name,
                  list.size(), n));
}

void check_distinct(std::span<const Index> list, Index n, const char* name) {
  std::vector<bool> seen(list.empty() ? 0 : n);
  for (std::size_t k = 0; k < list.size(); ++k) {
    const Index row = list[k];
    if (row < 0 || row >= n) {
      throw InputError(fmt::format("entry {} of the {} is {}: rows are numbered from 0 to {}", k,
                                   name, row, n - 1));
    }
    if (seen[row]) {
      throw InputError(
          fmt::format("entry {} of the {} repeats row {}: name each row once", k, name, row));
    }
    seen[row] = true;
  }
}

void check_permutation(std::span<const Index> list, Index n, const char* name) {
  check_length(list, n, name);
  check_distinct(list, n, name);
}

void check_partners(const AnalysisRequest& request, Index n) {
  const auto partner = request.partner;
  check_length(partner, n, "list of partners");
  std::vector<bool> named(n);
  for (Index i = 0; i < n; ++i) {
    const Index j = partner[i];
    if (j == none) continue;
    if (j < 0 || j >= n || j == i || named[j] || (partner[j] != i && partner[j] != none)) {
      throw InputError(
          fmt::format("the partner of row {} is {}: it must be a row with no other partner", i, j));
    }
    named[j] = true;
  }
  for (const Index i : request.border) {
    if (partner[i] == none && !named[i]) continue;
    throw InputError(fmt::format("row {} is in the border, so it cannot have a partner", i));
  }
}

}  // namespace

AnalysisRequest checked_request(Index n, AnalysisRequest request) {
  request.threads = std::max(1, request.threads);
  if (request.symmetric) request.row_of_column = {};
  const bool unpaired = std::all_of(request.partner.begin(), request.partner.end(),
                                    [](Index partner) { return partner == none; });
  if (!request.symmetric || unpaired) request.partner = {};

  if (request.ordering == Ordering::given) check_permutation(request.permutation, n, "permutation");
  if (!request.row_of_column.empty()) check_permutation(request.row_of_column, n, "row matching");
  check_distinct(request.border, n, "border");
  if (!request.partner.empty()) check_partners(request, n);
  return request;
}

}  // namespace corbel
