// The steps of a merge that run on the device. Each is `size()` independent items, which a CPU
// takes in a loop and a GPU a thread each, or a warp if the job names a crew. Only the vectors are
// ever in single precision.
#pragma once

#include <variant>

#include "dense/spectral/secular.hpp"

namespace corbel::cyclic::spectral {

/// The items [first, first + count) that one rank takes.
struct Share {
  Index first;
  Index count;

  static Share of(Index total, int rank, int ranks) {
    const auto start = [&](int r) { return static_cast<Index>(Offset{total} * r / ranks); };
    return {start(rank), start(rank + 1) - start(rank)};
  }
};

/// A column-major array of float or double.
struct Reals {
  void* data;
  Offset stride;
  bool single;

  [[nodiscard]] CORBEL_ON_BOTH double get(Index i, Index j) const {
    const Offset place = i + j * stride;
    return single ? static_cast<float*>(data)[place] : static_cast<double*>(data)[place];
  }
  CORBEL_ON_BOTH void set(Index i, Index j, double value) const {
    if (single) {
      static_cast<float*>(data)[i + j * stride] = static_cast<float>(value);
    } else {
      static_cast<double*>(data)[i + j * stride] = value;
    }
  }
};

struct FindRoots {
  SolvedEquation solved;
  Share share;

  [[nodiscard]] CORBEL_ON_BOTH Offset size() const { return share.count; }
  template <class Crew = Alone>
  CORBEL_ON_BOTH void operator()(Offset item, Crew /*crew*/ = {}) const {
    const Index j = share.first + static_cast<Index>(item);
    const Root root = find_root<Crew>(solved.equation, j);
    if (Crew::member() != 0) return;
    solved.origins[j] = root.origin;
    solved.offsets[j] = root.offset;
  }
};

struct FindWeights {
  SolvedEquation solved;
  Share share;

  [[nodiscard]] CORBEL_ON_BOTH Offset size() const { return share.count; }
  template <class Crew = Alone>
  CORBEL_ON_BOTH void operator()(Offset item, Crew /*crew*/ = {}) const {
    const Index i = share.first + static_cast<Index>(item);
    const double weight = solved.weight<Crew>(i);
    if (Crew::member() == 0) solved.weights[i] = weight;
  }
};

/// The first and last entry of a right vector, which are all that the next merge needs of it.
struct Ends {
  double first;
  double last;
};

/// What normalizes a root's vectors, and the ends of the merged vector.
struct Measures {
  double right_scale;
  double left_scale;
  Ends ends;
};

struct MeasureVectors {
  SolvedEquation solved;
  Share share;
  const Ends* ends;  ///< of the poles' vectors
  Measures* measures;

  [[nodiscard]] CORBEL_ON_BOTH Offset size() const { return share.count; }
  template <class Crew = Alone>
  CORBEL_ON_BOTH void operator()(Offset item, Crew /*crew*/ = {}) const {
    const Index j = share.first + static_cast<Index>(item);
    const Root root = solved.root(j);
    double right_squares = 0;
    double left_squares = 0;
    Ends sum{0, 0};
    for (Index i = Crew::member(); i < solved.equation.count; i += Crew::size) {
      const double right = solved.right_entry(i, root);
      const double left = solved.left_entry(i, right);
      right_squares += right * right;
      left_squares += left * left;
      sum.first += ends[i].first * right;
      sum.last += ends[i].last * right;
    }
    const double scale = 1 / std::sqrt(Crew::sum(right_squares));
    const Measures found{scale,
                         1 / std::sqrt(Crew::sum(left_squares)),
                         {Crew::sum(sum.first) * scale, Crew::sum(sum.last) * scale}};
    if (Crew::member() == 0) measures[j] = found;
  }
};

/// Writes the listed entries of some roots' vectors, a column for each root.
struct FormVectors {
  SolvedEquation solved;
  const Measures* measures;
  bool left;
  const Index* poles;
  Index pole_count;
  Share roots;
  Reals vectors;

  [[nodiscard]] CORBEL_ON_BOTH Offset size() const { return Offset{pole_count} * roots.count; }
  CORBEL_ON_BOTH void operator()(Offset item) const {
    const auto row = static_cast<Index>(item % pole_count);
    const auto column = static_cast<Index>(item / pole_count);
    const Index i = poles[row];
    const Index j = roots.first + column;
    const double right = solved.right_entry(i, solved.root(j));
    vectors.set(row, column,
                left ? solved.left_entry(i, right) * measures[j].left_scale
                     : right * measures[j].right_scale);
  }
};

/// The plane rotation of two columns that moves all of z from one to the other.
struct Rotation {
  Index from;
  Index to;
  double cosine;
  double sine;

  CORBEL_ON_BOTH void apply(double& in_from, double& in_to) const {
    const double emptied = cosine * in_from + sine * in_to;
    in_to = cosine * in_to - sine * in_from;
    in_from = emptied;
  }
};

/// Applies the rotations in order. An item is a row.
struct RotateColumns {
  const Rotation* rotations;
  Index count;
  Index rows;
  Reals vectors;

  [[nodiscard]] CORBEL_ON_BOTH Offset size() const { return rows; }
  CORBEL_ON_BOTH void operator()(Offset item) const {
    const auto row = static_cast<Index>(item);
    for (Index r = 0; r < count; ++r) {
      const Rotation rotation = rotations[r];
      double from = vectors.get(row, rotation.from);
      double to = vectors.get(row, rotation.to);
      rotation.apply(from, to);
      vectors.set(row, rotation.from, from);
      vectors.set(row, rotation.to, to);
    }
  }
};

using MergeJob = std::variant<FindRoots, FindWeights, MeasureVectors, FormVectors, RotateColumns>;

}  // namespace corbel::cyclic::spectral
