#include "solver/problem.hpp"

#include <corbel/error.hpp>

#include <algorithm>

#include <fmt/core.h>

#include "core/given_pattern.hpp"
#include "core/intake.hpp"
#include "core/system.hpp"
#include "numeric/cuda/executor.hpp"
#include "solver/memory.hpp"

namespace corbel {
namespace {

/// Less than any analysis takes for a row or an entry, so that no feasible problem is refused.
constexpr double least_bytes_per_row = 64;
constexpr double least_bytes_per_entry = 12;

template <class T>
T sum_of_sources(const Problem& problem, std::span<const T> values, Offset entry) {
  const ValueMap& map = *problem.map;
  const auto value_of = [&](Offset s) {
    const T value = values[map.sources[s] / 2];
    return problem.conjugated && map.sources[s] % 2 == 1 ? conjugate(value) : value;
  };
  if (map.starts.empty()) return map.sources.empty() ? values[entry] : value_of(entry);
  T sum{};
  for (Offset s = map.starts[entry]; s < map.starts[entry + 1]; ++s) sum += value_of(s);
  return sum;
}

}  // namespace

IndexSpan on_host(const IndexSpan& indices, Array<std::byte>& copy, CUstream_st* stream) {
  if (indices.size() == 0 || !cuda::is_device_memory(indices.data())) return indices;
  system::resize_large(copy, indices.size() * indices.width());
  cuda::copy_bytes(copy.data(), indices.data(), copy.size(), stream);
  const void* data = copy.data();
  if (indices.width() == 4) return {static_cast<const std::int32_t*>(data), indices.size()};
  return {static_cast<const std::int64_t*>(data), indices.size()};
}

Problem conventions_of(const SparsePattern& given, bool is_complex, const Settings& settings) {
  Problem problem;
  problem.base = given.base;
  problem.border = settings.schur_rows;
  problem.mirrored = given.triangle != Triangle::both;
  problem.conjugated = settings.kind == Kind::hermitian || settings.kind == Kind::spd;
  if (problem.mirrored && is_complex && !problem.conjugated && settings.kind != Kind::symmetric) {
    throw InputError(
        "one triangle of a complex matrix does not say whether the other is its conjugate; set "
        "the kind to symmetric, hermitian or spd");
  }
  return problem;
}

Problem make_problem(const SparsePattern& given, bool is_complex, const Settings& settings) {
  check_shape(given);
  settings.check_size(given.n);
  Problem problem = conventions_of(given, is_complex, settings);
  require_host_memory("the analysis",
                      least_bytes_per_row * static_cast<double>(given.n) +
                          least_bytes_per_entry * static_cast<double>(entry_count(given)));

  Array<std::byte> rows;
  Array<std::byte> columns;
  SparsePattern host = given;
  host.rows = on_host(given.rows, rows, settings.stream);
  host.columns = on_host(given.columns, columns, settings.stream);
  for (const std::int8_t sign : settings.regularization.signs) {
    problem.shift.push_back(sign * settings.regularization.size);
  }
  Intake intake = take_in(host, !problem.shift.empty(), settings.threads);
  problem.pattern = std::make_shared<const Pattern>(std::move(intake.pattern));
  problem.map = std::make_shared<const ValueMap>(std::move(intake.map));
  return problem;
}

std::shared_ptr<const ValueMap> identity_map(const Pattern& pattern) {
  auto map = std::make_shared<ValueMap>();
  map->given = pattern.size();
  return map;
}

void check_value_count(Offset entries, const void* values, std::size_t count) {
  if (static_cast<Offset>(count) != entries) {
    throw InputError(fmt::format(
        "the pattern has {} entries, but {} values were given; a new pattern needs a new analysis",
        entries, count));
  }
  if (count > 0 && values == nullptr) throw InputError("the array of values is null");
}

void refuse_non_finite(const Problem& problem, Offset entry) {
  const Pattern& pattern = *problem.pattern;
  const Offset row = std::ranges::upper_bound(pattern.starts, entry) - pattern.starts.begin() - 1;
  throw InputError(fmt::format(
      "the matrix holds NaN or Inf in {}; look for an unset value, an overflow or a division by "
      "zero where it is assembled",
      name_entry(problem.name_of(row), problem.name_of(pattern.columns[entry]), problem.base)));
}

Offset find_entry(const Pattern& pattern, Index row, Index column) {
  const std::span<const Index> columns = pattern.row(row);
  const auto found = std::ranges::lower_bound(columns, column);
  if (found == columns.end() || *found != column) return none;
  return pattern.starts[row] + (found - columns.begin());
}

template <class T>
std::span<const T> HostValues<T>::as_given(std::span<const T> values, const Settings& settings) {
  if (values.empty() || !cuda::is_device_memory(values.data())) return values;
  system::resize_large(downloaded_, values.size());
  cuda::copy_bytes(downloaded_.data(), values.data(), values.size_bytes(), settings.stream);
  return downloaded_;
}

template <class T>
std::span<const T> HostValues<T>::in_pattern_order(const Problem& problem,
                                                   std::span<const T> values,
                                                   const Settings& settings) {
  const Pattern& pattern = *problem.pattern;
  const std::span<const T> given = as_given(values, settings);
  if (problem.map->sources.empty() && problem.shift.empty()) return given.first(pattern.size());
  system::resize_large(gathered_, pattern.size());
  parallel_for(settings.threads, pattern.size(), entry_grain,
               [&](Offset entry) { gathered_[entry] = sum_of_sources(problem, given, entry); });
  for (Index i = 0; i < std::ssize(problem.shift); ++i) {
    gathered_[find_entry(pattern, i, i)] += static_cast<RealOf<T>>(problem.shift[i]);
  }
  return gathered_;
}

#define INSTANTIATE(T) template class HostValues<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
