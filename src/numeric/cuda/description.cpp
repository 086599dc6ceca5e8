// The stored C = X₀ S X₁ᵀ has X = L N⁻¹ on each side, so D = N₀⁻¹ S N₁⁻ᵀ, and a forward sweep gives
// N L⁻¹ x in the order of elimination.
#include "numeric/cuda/description.hpp"

#include <algorithm>

#include "numeric/cuda/moves.hpp"
#include "numeric/cuda/recovered_block.hpp"

namespace corbel::cuda {
namespace {

/// The factors in host memory, whatever their scalar type.
struct HostFactors {
  /// Each block column's pivot block, for one side after the other.
  std::vector<Square> blocks;
  std::vector<unsigned> signs;  ///< empty if S = I
  std::function<void(Offset start, Index count, Number* to)> read;
  Index first_slot = 0;
};

/// One side of one block column.
class BlockColumn {
 public:
  /// `positions` are those of the panel's rows. Takes the pivot block alone unless `with_columns`.
  void load(const HostFactors& factors, const Square& square, const schedule::Panel& panel,
            Index block, const Index* positions, bool with_columns) {
    size_ = square.size;
    const Index first = panel.first_row(block);
    height_ = with_columns ? panel.rows() - first : size_;
    const Index pivot_rows = std::min(height_, panel.pivots - first);
    stored_.resize(Offset{height_} * size_);
    for (Index j = 0; j < size_; ++j) {
      const Offset start = square.start + Offset{j} * square.stride;
      Number* column = stored_.data() + Offset{j} * height_;
      factors.read(start, pivot_rows, column);
      if (height_ == pivot_rows) continue;
      factors.read(start + panel.update_row - first, height_ - pivot_rows, column + pivot_rows);
    }
    block_.recover(stored_.data(), height_, size_);
    positions_.assign(positions + first, positions + first + height_);
    for (Index k = 0; k < size_; ++k) positions_[k] = positions[first + block_.row_of(k)];
    unit_lower_ = with_columns ? block_.unit_lower() : std::vector<Number>();
  }

  /// Of the pivot at step k of the block, which is at `slot` among all steps. The result lasts
  /// until the next call.
  Pivot::Side side(Index k, Index slot) {
    const PivotMatrix gain = block_.gain(k);
    const Index end = k + gain.order;
    Pivot::Side result{{positions_[k], positions_[end - 1]}, {slot, slot + 1}, gain, {}, {}};
    if (unit_lower_.empty()) return result;
    below_.clear();
    for (int j = 0; j < gain.order; ++j) {
      const Number* column = unit_lower_.data() + Offset{k + j} * size_;
      below_.insert(below_.end(), column + end, column + size_);
      for (Index i = size_; i < height_; ++i) {
        Number entry = stored_[Offset{k} * height_ + i] * gain(0, j);
        if (gain.order == 2) entry += stored_[Offset{k + 1} * height_ + i] * gain(1, j);
        below_.push_back(entry);
      }
    }
    result.below = below_;
    result.below_positions = std::span(positions_).subspan(end);
    return result;
  }

 private:
  Index size_ = 0;
  Index height_ = 0;
  std::vector<Number> stored_;
  RecoveredBlock block_;
  std::vector<Index> positions_;
  std::vector<Number> unit_lower_;
  std::vector<Number> below_;
};

int stored_sides(Method method) { return method == Method::lu ? 2 : 1; }

std::vector<Square> list_pivot_blocks(const Elimination& elimination, int sides, Offset side_size) {
  std::vector<Square> blocks;
  Offset packed = 0;
  for (const schedule::Panel& panel : elimination.panels) {
    for (Index k = 0; k < panel.pivot_blocks(); ++k) {
      const Index size = panel.block_rows(k);
      for (int s = 0; s < sides; ++s, packed += Offset{size} * size) {
        blocks.push_back({s * side_size + panel.tile(k, k), panel.stride(k), size, packed});
      }
    }
  }
  return blocks;
}

/// `signs` are the pivot's entries of S. A symmetric method comes with side 0 alone.
void complete(Pivot& pivot, PivotMatrix signs, Method method) {
  auto& [rows, columns] = pivot.sides;
  const bool hermitian = method == Method::cholesky || method == Method::ldlh;
  if (method != Method::lu) {
    columns = {rows.positions, rows.slots, rows.gain.conjugated_if(hermitian), {}, {}};
  }
  PivotMatrix& d = pivot.d = rows.gain.inverse() * signs * columns.gain.inverse().transposed();
  if (method == Method::lu) return;
  // Rounding must not spoil the symmetry.
  d.b = hermitian ? conj(d.c) : d.c;
  if (hermitian) d = {d.order, d.a.real(), d.b, d.c, d.d.real()};
}

void describe(const HostFactors& factors, const Elimination& elimination, Method method,
              bool with_columns, const PivotVisitor& visit) {
  const int sides = stored_sides(method);
  std::array<BlockColumn, 2> columns;
  const Square* square = factors.blocks.data();
  Offset first_row = 0;
  Index slot = factors.first_slot;
  Offset sign_block = 0;
  for (std::size_t f = 0; f < elimination.panels.size(); ++f) {
    const schedule::Panel& panel = elimination.panels[f];
    if (!elimination.sign_blocks.empty()) sign_block = elimination.sign_blocks[f];
    for (Index block = 0; block < panel.pivot_blocks(); ++block, ++sign_block) {
      for (int s = 0; s < sides; ++s) {
        const Elimination::Side& side = s == 0 ? elimination.sides[0] : elimination.sides.back();
        columns[s].load(factors, *square++, panel, block, &side.positions[first_row], with_columns);
      }
      const auto sign = [&](Index k) {
        if (factors.signs.empty()) return 1.0;
        return (factors.signs[2 * sign_block + k / 32] >> (k % 32) & 1U) != 0 ? -1.0 : 1.0;
      };
      for (Index k = 0; k < panel.block_rows(block);) {
        Pivot pivot;
        for (int s = 0; s < sides; ++s) pivot.sides[s] = columns[s].side(k, slot);
        const int order = pivot.sides[0].gain.order;
        complete(pivot, {order, sign(k), 0, 0, sign(k + order - 1)}, method);
        visit(pivot);
        k += order;
        slot += order;
      }
    }
    first_row += panel.rows();
  }
}

template <class Element>
std::vector<Element> download(Context& context, const Element* device, Offset count) {
  std::vector<Element> host(count);
  context.download(host.data(), device, count * sizeof(Element));
  return host;
}

/// Leaves the blocks saying where they are in the result.
template <class T>
std::vector<T> download_blocks(Context& context, const T* factors, std::vector<Square>& blocks) {
  const Square& last = blocks.back();
  const Offset size = last.packed_start + Offset{last.size} * last.size;
  Buffer<Square> squares(context);
  Buffer<T> packed(context);
  pack_squares(context, {squares.assign(blocks), blocks.size()}, factors, packed.reserve(size));
  for (Square& block : blocks) block = {block.packed_start, block.size, block.size};
  return download(context, packed.data(), size);
}

/// All but the values.
HostFactors outline(Context& context, Offset side_size, const unsigned* signs,
                    const Elimination& elimination, Method method) {
  HostFactors factors{list_pivot_blocks(elimination, stored_sides(method), side_size), {}, {}};
  if (!factors.blocks.empty() && (method == Method::ldlt || method == Method::ldlh)) {
    const std::size_t blocks = std::max(factors.blocks.size(), elimination.sign_blocks.size());
    factors.signs = download(context, signs, 2 * static_cast<Offset>(blocks));
  }
  return factors;
}

template <class T>
auto reader_of(const T* values) {
  return
      [values](Offset start, Index count, Number* to) { std::copy_n(values + start, count, to); };
}

}  // namespace

template <class T>
void describe_factors(Context& context, const FactorOutput<OnDevice<T>>& stored,
                      const Elimination& elimination, Method method, bool with_columns,
                      const PivotVisitor& visit) {
  HostFactors factors = outline(context, stored.side_size, stored.signs, elimination, method);
  if (factors.blocks.empty()) return;
  const auto* on_card = reinterpret_cast<const T*>(stored.factors);
  const std::vector<T> values =
      with_columns ? download(context, on_card, stored_sides(method) * stored.side_size)
                   : download_blocks(context, on_card, factors.blocks);
  factors.read = reader_of(values.data());
  describe(factors, elimination, method, with_columns, visit);
}

template <class T>
void describe_factors_on_host(Context& context, const FactorsOnHost<T>& stored,
                              const Elimination& elimination, Method method, bool with_columns,
                              const PivotVisitor& visit) {
  HostFactors factors = outline(context, stored.side_size, stored.signs, elimination, method);
  factors.read = reader_of(stored.factors);
  factors.first_slot = stored.first_slot;
  describe(factors, elimination, method, with_columns, visit);
}

#define CORBEL_INSTANTIATE(T)                                                                   \
  template void describe_factors<T>(Context&, const FactorOutput<OnDevice<T>>&,                 \
                                    const Elimination&, Method, bool, const PivotVisitor&);     \
  template void describe_factors_on_host(Context&, const FactorsOnHost<T>&, const Elimination&, \
                                         Method, bool, const PivotVisitor&);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel::cuda
