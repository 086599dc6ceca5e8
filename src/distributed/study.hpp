// What the ranks find out together about values. Each has those of its cross, in pattern order.
#pragma once

#include <span>

#include "distributed/input.hpp"
#include "solver/preparation.hpp"

namespace corbel::distributed {

/// All calls are collective, and answer and fail alike on all ranks, as their namesakes do for a
/// whole matrix. It refers to what it is made of.
template <class T>
struct Study {
  const comm::Group& group;
  const Input& input;
  const Settings& settings;

  void require_finite(std::span<const T> values) const;
  [[nodiscard]] Kind find_kind(std::span<const T> values) const;
  [[nodiscard]] bool has_symmetry(Kind kind, std::span<const T> values) const;
  /// Of the whole matrix. Only if it is to be matched, rank 0 gathers the graph and magnitudes.
  [[nodiscard]] Preparation prepare(Kind kind, std::span<const T> values, bool always) const;
  [[nodiscard]] double one_norm(std::span<const T> values) const;
};

/// The kind to plan for while there are no values.
Kind guess_kind(const comm::Group& group, const Input& input, const Settings& settings);

/// Whether it holds on all ranks.
bool on_all(const comm::Group& group, bool holds);

}  // namespace corbel::distributed
