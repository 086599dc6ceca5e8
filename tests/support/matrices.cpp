#include "support/matrices.hpp"

#include <algorithm>
#include <numeric>

#include "support/random.hpp"

namespace corbel::test {
namespace {

/// The entry across the diagonal from `value`.
template <class T>
T mirror(T value, Symmetry symmetry) {
  return symmetry == Symmetry::hermitian ? conjugate(value) : value;
}

template <class T>
T diagonal_entry(Diagonal diagonal, Symmetry symmetry, RealOf<T> others, Random& random) {
  const T value = random.scalar<T>();
  const RealOf<T> dominant = others + 1 + std::abs(value);
  switch (diagonal) {
    case Diagonal::positive:
      return dominant;
    case Diagonal::mixed_signs:
      return std::real(value) < 0 ? -dominant : dominant;
    case Diagonal::random:
      return symmetry == Symmetry::hermitian ? T(std::real(value)) : value;
    case Diagonal::zero:
      break;
  }
  return T(0);
}

template <class T>
std::vector<Triplet<T>> random_triplets(const Pattern& pattern, Symmetry symmetry,
                                        Diagonal diagonal, Random& random) {
  std::vector<Triplet<T>> triplets;
  // The sum of the sizes in each row and its column, so that dominance holds both ways.
  std::vector<RealOf<T>> others(pattern.n);
  for (Index i = 0; i < pattern.n; ++i) {
    for (const Index j : pattern.row(i)) {
      if (j == i || (j > i && symmetry != Symmetry::general)) continue;
      const T value = random.scalar<T>();
      triplets.push_back({i, j, value});
      if (symmetry != Symmetry::general) triplets.push_back({j, i, mirror(value, symmetry)});
      others[i] += std::abs(value);
      others[j] += std::abs(value);
    }
  }
  for (Index i = 0; i < pattern.n; ++i) {
    const auto row = pattern.row(i);
    if (!std::binary_search(row.begin(), row.end(), i)) continue;
    triplets.push_back({i, i, diagonal_entry<T>(diagonal, symmetry, others[i], random)});
  }
  return triplets;
}

}  // namespace

template <Scalar T>
SparseMatrix<T> from_triplets(Index n, std::vector<Triplet<T>> triplets) {
  std::vector<std::pair<Index, Index>> places;
  places.reserve(triplets.size());
  for (const auto& triplet : triplets) places.emplace_back(triplet.row, triplet.column);
  const Pattern pattern = pattern_from_entries(n, places);
  SparseMatrix<T> a{n,
                    n,
                    {pattern.starts.begin(), pattern.starts.end()},
                    {pattern.columns.begin(), pattern.columns.end()},
                    std::vector<T>(pattern.columns.size())};
  for (const auto& [i, j, value] : triplets) {
    const auto row = pattern.row(i);
    a.values[pattern.starts[i] + (std::lower_bound(row.begin(), row.end(), j) - row.begin())] +=
        value;
  }
  return a;
}

template <Scalar T>
SparseMatrix<T> random_matrix(const Pattern& pattern, Symmetry symmetry, Diagonal diagonal,
                              std::uint64_t seed) {
  Random random(~seed);
  return from_triplets(pattern.n, random_triplets<T>(pattern, symmetry, diagonal, random));
}

template <Scalar T>
SparseMatrix<T> random_saddle_point(Index unknowns, Index constraints, Symmetry symmetry,
                                    std::uint64_t seed) {
  Random random(~seed);
  auto triplets =
      random_triplets<T>(random_pattern(unknowns, 4, seed), symmetry, Diagonal::positive, random);
  const auto couple = [&](Index constraint, Index unknown, T value) {
    triplets.push_back({unknowns + constraint, unknown, value});
    triplets.push_back({unknown, unknowns + constraint,
                        symmetry == Symmetry::symmetric ? value : conjugate(value)});
  };
  for (Index k = 0; k < constraints; ++k) {
    couple(k, k, T(4));  // dominates the two entries below, so the rows are independent
    for (int extra = 0; extra < 2; ++extra) {
      const Index unknown = random.below(unknowns);
      couple(k, unknown, random.scalar<T>());
    }
  }
  return from_triplets(unknowns + constraints, std::move(triplets));
}

template <Scalar T>
DenseMatrix<T> random_dense(Offset rows, Offset columns, std::uint64_t seed) {
  Random random(seed);
  DenseMatrix<T> a{rows, columns, std::vector<T>(rows * columns)};
  for (T& value : a.values) value = random.scalar<T>();
  return a;
}

template <Scalar T>
DenseMatrix<T> to_dense(const SparseMatrix<T>& a) {
  DenseMatrix<T> dense{a.rows, a.columns, std::vector<T>(a.rows * a.columns)};
  for (Offset i = 0; i < a.rows; ++i) {
    for (Offset k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      dense.values[i + a.indices[k] * a.rows] += a.values[k];
    }
  }
  return dense;
}

#define INSTANTIATE(T)                                                                       \
  template SparseMatrix<T> from_triplets(Index, std::vector<Triplet<T>>);                    \
  template SparseMatrix<T> random_matrix(const Pattern&, Symmetry, Diagonal, std::uint64_t); \
  template SparseMatrix<T> random_saddle_point(Index, Index, Symmetry, std::uint64_t);       \
  template DenseMatrix<T> random_dense(Offset, Offset, std::uint64_t);                       \
  template DenseMatrix<T> to_dense(const SparseMatrix<T>&);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::test
