// S v is compared with (A x)₂, where x₂ = v and (A x)₁ = 0 to working accuracy. That x takes a step
// of refinement even where none is needed, since the step moves it by as much as rounding errors
// can.
#include "solver/schur_error.hpp"

#include "solver/interior_solve.hpp"
#include "solver/scattered.hpp"

namespace corbel {
namespace {

/// Scales within this many powers of two of each other weigh all errors much alike.
constexpr int alike_exponents = 4;

/// The exponents of the border's rows or columns.
std::vector<int> border_part(const Array<int>& exponents, std::span<const Index> border) {
  std::vector<int> part;
  for (const Index i : border) part.push_back(exponents[i]);
  return part;
}

bool are_alike(const std::vector<int>& exponents) {
  const auto [least, most] = std::ranges::minmax(exponents);
  return most - least <= alike_exponents;
}

/// ‖R |A₂| |x|‖∞, where A₂ is the border's rows: the size of the terms that add up to S v.
template <class T>
double size_of_terms(Engine<T>& engine, InteriorSolve<T>& solve, const std::vector<int>& rows) {
  const Problem& problem = engine.system.problem();
  const Pattern& pattern = *problem.pattern;
  const Array<T> values = engine.executor().values();
  std::vector<T> x(pattern.n);
  solve.get_x({x.data(), pattern.n});
  double size = 0;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    double sum = 0;
    for (Offset p = pattern.starts[problem.border[k]]; p < pattern.starts[problem.border[k] + 1];
         ++p) {
      sum += std::abs(DoubleOf<T>(values[p])) * std::abs(DoubleOf<T>(x[pattern.columns[p]]));
    }
    size = std::max(size, std::ldexp(sum, rows[k]));
  }
  return size;
}

/// The error of R S C, for these exponents of R and C.
template <class T>
SchurError probe(Engine<T>& engine, const std::vector<int>& rows, const std::vector<int>& columns) {
  Workbench<T>& workbench = engine.system.workbench();
  const Index q = workbench.q;
  HostVector<T> v = scattered_vector<T>(q);
  std::vector<T> rounded(q);
  for (Index k = 0; k < q; ++k)
    v[k] = rounded[k] = static_cast<T>(v[k] * std::ldexp(1.0, columns[k]));
  if (const double size = largest(rounded); !std::isfinite(size)) return {size, size};
  InteriorSolve<T> solve(engine, Operation::none, 1);
  solve.set_x_part({rounded.data(), q});
  solve.run(1, 0);
  const DenseView<T> part = solve.b_part();
  const std::vector<T> expected = workbench.download(part, 0);
  workbench.executor->combine(workbench.schur.reserve(q), v, 0, part.data);
  const std::vector<T> found = workbench.download(part, 0);

  HostVector<T> sizes(q);
  HostVector<T> errors(q);
  for (Index k = 0; k < q; ++k) {
    const double scale = std::ldexp(1.0, rows[k]);
    sizes[k] = DoubleOf<T>(expected[k]) * scale;
    errors[k] = DoubleOf<T>(found[k]) * scale - sizes[k];
  }
  const double error = largest(errors);
  if (error == 0 || !std::isfinite(error)) return {error, error};
  const double relative = error / largest(sizes);
  if (relative <= std::sqrt(engine.settings.epsilon)) return {relative, relative};
  // S may be what cancellation left of far larger terms, as for a singular A. Finding out takes a
  // download of A, so it is the second resort.
  const double terms = size_of_terms(engine, solve, rows);
  return {error / terms, error / std::max(terms, engine.settings.standards().trusted_share())};
}

}  // namespace

template <class T>
SchurError estimate_schur_error(Engine<T>& engine, const Scaling& scaling) {
  const std::vector<Index>& border = engine.system.problem().border;
  std::vector<int> rows = border_part(scaling.rows, border);
  std::vector<int> columns = border_part(scaling.columns, border);
  const SchurError scaled = probe(engine, rows, columns);
  if (are_alike(rows) && are_alike(columns)) return scaled;
  // One scale for all is as good as none, and the smallest keeps clear of overflow.
  std::ranges::fill(rows, std::ranges::min(rows));
  std::ranges::fill(columns, std::ranges::min(columns));
  const double plain = probe(engine, rows, columns).strict;
  return {std::max(scaled.strict, plain), std::max(scaled.lenient, plain)};
}

#define INSTANTIATE(T) template SchurError estimate_schur_error(Engine<T>&, const Scaling&);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
