#include "solver/factor_export.hpp"

#include <numeric>

#include "solver/convention.hpp"
#include "solver/kind.hpp"

namespace corbel {
namespace {

template <class T>
void append(SparseMatrix<T>& a, Index column, Number value) {
  if (value == 0.0) return;  // fronts are padded
  a.indices.push_back(column);
  a.values.push_back(narrowed<T>(value));
}

template <class T>
void end_row(SparseMatrix<T>& a) {
  a.offsets.push_back(std::ssize(a.indices));
  a.columns = ++a.rows;
}

/// Of a square matrix. The result has ascending columns, even if `a` has not.
template <class T>
SparseMatrix<T> transposed(const SparseMatrix<T>& a) {
  SparseMatrix<T> t{a.rows, a.rows, std::vector<Offset>(a.rows + 1), a.indices, a.values};
  for (const Index j : a.indices) ++t.offsets[j + 1];
  std::partial_sum(t.offsets.begin(), t.offsets.end(), t.offsets.begin());
  std::vector<Offset> next = t.offsets;
  for (Index i = 0; i < a.rows; ++i) {
    for (Offset p = a.offsets[i]; p < a.offsets[i + 1]; ++p) {
      const Offset place = next[a.indices[p]]++;
      t.indices[place] = i;
      t.values[place] = a.values[p];
    }
  }
  return t;
}

template <class T>
class Exporter {
 public:
  Exporter(Engine<T>& engine, FactorParts parts)
      : engine_(engine),
        structure_(engine.system.structure()),
        scaling_(engine.executor().scaling()),
        method_(method_for<T>(engine.system.kind())),
        with_columns_(parts == FactorParts::all),
        stored_sides_(method_ == Method::lu ? 2 : 1),
        pivots_(structure_.n - structure_.border) {}

  Factorization<T> run() {
    engine_.executor().factors()->describe(with_columns_, [&](const Pivot& pivot) { add(pivot); });
    add_border();
    number_side(0, result_.order.rows, result_.row_scale);
    number_side(1, result_.order.columns, result_.column_scale);
    if (!with_columns_) return std::move(result_);
    result_.l = triangle(0);
    result_.u = transposed(method_ == Method::lu ? triangle(1) : result_.l);
    if (method_ == Method::cholesky || method_ == Method::ldlh) {
      for (T& value : result_.u.values) value = conjugate(value);
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] Index row_of(int side, Index position) const {
    return (side == 0 ? structure_.row_order : structure_.column_order)[position];
  }
  [[nodiscard]] int exponent_of(int side, Index position) const {
    return (side == 0 ? scaling_.rows : scaling_.columns)[row_of(side, position)];
  }

  void add(const Pivot& pivot) {
    const PivotShares shares = share_out(pivot.d, method_);
    const auto first = static_cast<Index>(result_.diagonal.size());
    for (int i = 0; i < pivot.d.order; ++i) {
      const PivotMatrix& shown = method_ == Method::cholesky ? shares.ends[0] : pivot.d;
      result_.diagonal.push_back(narrowed<T>(shown(i, i)));
      for (int s = 0; s < 2; ++s) positions_[s].push_back(pivot.sides[s].positions[i]);
      if (!with_columns_) continue;
      for (int j = 0; j < pivot.d.order; ++j) append(result_.d, first + j, shares.middle(i, j));
      end_row(result_.d);
      for (int s = 0; s < stored_sides_; ++s)
        add_column(s, pivot.sides[s], i, shares.ends[s](i, i));
    }
  }

  void add_column(int s, const Pivot::Side& side, int column, Number diagonal) {
    append(columns_[s], side.positions[column], diagonal);
    const Number* below = side.below.data() + column * side.below_positions.size();
    for (const Index position : side.below_positions) {
      const double unscale = position < pivots_ ? 1 : std::ldexp(1.0, -exponent_of(s, position));
      append(columns_[s], position, *below++ * diagonal * unscale);
    }
    end_row(columns_[s]);
  }

  void add_border() {
    const Offset q = structure_.border;
    Array<T> schur(with_columns_ ? q * q : 0);
    if (!schur.empty()) {
      engine_.executor().copy(engine_.system.workbench().schur.reserve(q), {schur.data(), q, q});
    }
    for (Index i = 0; i < q; ++i) {
      result_.diagonal.push_back(0);
      for (Array<Index>& positions : positions_) positions.push_back(pivots_ + i);
      if (!with_columns_) continue;
      for (Index j = 0; j < q; ++j) append(result_.d, pivots_ + j, schur[j * q + i]);
      end_row(result_.d);
      for (SparseMatrix<T>& columns : columns_) {
        append(columns, pivots_ + i, 1);
        end_row(columns);
      }
    }
  }

  void number_side(int side, std::vector<Index>& order, std::vector<double>& scale) const {
    scale.resize(structure_.n);
    for (const Index position : positions_[side]) {
      order.push_back(row_of(side, position));
      scale[order.back()] = position < pivots_ ? std::ldexp(1.0, exponent_of(side, position)) : 1;
    }
  }

  /// L or Uᵀ.
  SparseMatrix<T> triangle(int side) {
    SparseMatrix<T> columns = std::move(columns_[side]);
    Array<Index> step_of(structure_.n);
    for (Index k = 0; k < structure_.n; ++k) step_of[positions_[side][k]] = k;
    for (Index& index : columns.indices) index = step_of[index];
    return transposed(columns);
  }

  Engine<T>& engine_;
  const Structure& structure_;
  Scaling scaling_;
  Method method_;
  bool with_columns_;
  int stored_sides_;
  Index pivots_;
  /// Of each step.
  std::array<Array<Index>, 2> positions_;
  /// Row k is column k of L or Uᵀ, indexed by position.
  std::array<SparseMatrix<T>, 2> columns_;
  Factorization<T> result_;
};

}  // namespace

template <class T>
Factorization<T> export_factors(Engine<T>& engine, FactorParts parts) {
  return engine.system.n() == 0 ? Factorization<T>{} : Exporter<T>(engine, parts).run();
}

#define INSTANTIATE(T) template Factorization<T> export_factors(Engine<T>&, FactorParts);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
