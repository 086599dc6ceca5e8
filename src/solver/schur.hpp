// The Schur complement on a border, checked, and the partial solves that go with it.
#pragma once

#include "solver/engine.hpp"

namespace corbel {

template <class T>
class InteriorSolve;

/// All but `settle` throw unless S can be trusted, as `note_trouble` does.
template <class T>
class SchurComplement {
 public:
  explicit SchurComplement(Engine<T>& engine) : engine_(engine) {}

  /// Makes S of the present factors, and checks it. Climbs the ladder if that may mend it.
  void settle();
  void require_sound();

  void copy_to(DenseView<T> s);
  [[nodiscard]] SparseMatrix<T> sparse();
  void condense(Operation operation, DenseView<const T> b, DenseView<T> g);
  void expand(Operation operation, DenseView<const T> b, DenseView<const T> x2, DenseView<T> x);

 private:
  using Stage = std::function<void(InteriorSolve<T>&, Offset first, Offset count)>;

  /// Returns whether it calls for new factors.
  bool review();
  void unscale(const Scaling& scaling);
  void solve_panels(Operation operation, Offset columns, const Stage& fill, const Stage& deliver);

  Engine<T>& engine_;
  /// The System::factorizations whose S has been unscaled, and the one whose S has been judged.
  Offset unscaled_ = none;
  Offset settled_ = none;
};

/// The entries of S that a pattern can fill, as CSR. S is numbered by the border's order.
Pattern schur_pattern_of(const Pattern& pattern, std::span<const Index> border);

template <class T>
SparseMatrix<T> without_values(const Pattern& pattern) {
  return {pattern.n,
          pattern.n,
          {pattern.starts.begin(), pattern.starts.end()},
          {pattern.columns.begin(), pattern.columns.end()},
          {}};
}

}  // namespace corbel
