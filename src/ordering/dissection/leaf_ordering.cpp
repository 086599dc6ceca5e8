// The elimination graph is kept explicitly, as a row of bits for each vertex of the leaf. The
// columns are the leaf's vertices, then its halo: their neighbours in the separators.
#include "ordering/dissection/leaf_ordering.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace corbel::dissection {
namespace {

using Word = std::uint64_t;
constexpr Index word_bits = 64;

constexpr Index words_for(Index bits) { return (bits + word_bits - 1) / word_bits; }
constexpr Word bit(Index k) { return Word{1} << (static_cast<unsigned>(k) % word_bits); }

/// Numbers vertices in the order in which they are first asked for, by a hash table.
class Numbering {
 public:
  Numbering(Offset most, Scratch& scratch)
      : bits_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(most + (most / 2))))),
        slots_(scratch.filled<Index>(Offset{1} << bits_, none)),
        vertices_(scratch.take<Index>(most)) {}

  Index operator()(Index v) {
    std::size_t slot = (static_cast<std::uint64_t>(v) * 0x9e3779b97f4a7c15U) >> (64 - bits_);
    for (; slots_[slot] != none; slot = (slot + 1) & (slots_.size() - 1)) {
      if (vertices_[slots_[slot]] == v) return slots_[slot];
    }
    vertices_[count_] = v;
    return slots_[slot] = count_++;
  }

  [[nodiscard]] std::span<const Index> vertices() const { return vertices_.first(count_); }

 private:
  int bits_;
  std::span<Index> slots_;
  std::span<Index> vertices_;
  Index count_ = 0;
};

class EliminationGraph {
 public:
  EliminationGraph(const Subgraph& graph, std::span<const Index> leaf, Scratch& scratch)
      : n_(static_cast<Index>(leaf.size())),
        reach_(scratch.take<Index>(n_)),
        keys_(scratch.take<Index>(n_)) {
    Offset edges = 0;
    for (const Index v : leaf) edges += graph.vertices[v].degree;
    Numbering number(std::min<Offset>(n_ + edges, graph.n), scratch);
    for (const Index v : leaf) number(v);
    const auto columns = scratch.take<Index>(edges);
    auto column = columns.begin();
    for (const Index v : leaf) {
      for (const Index u : graph.adjacent(v)) *column++ = number(u);
    }

    const auto width = static_cast<Index>(number.vertices().size());
    weights_ = scratch.take<Index>(width);
    std::ranges::transform(number.vertices(), weights_.begin(),
                           [&](Index v) { return graph.vertices[v].weight; });
    words_ = words_for(width);
    rows_ = scratch.filled<Word>(Offset{n_} * words_, 0);
    remaining_ = scratch.filled<Word>(words_for(n_), 0);
    column = columns.begin();
    for (Index v = 0; v < n_; ++v) {
      remaining_[v / word_bits] |= bit(v);
      row(v)[v / word_bits] |= bit(v);
      reach_[v] = weights_[v];
      for (Index k = 0; k < graph.vertices[leaf[v]].degree; ++k, ++column) {
        row(v)[*column / word_bits] |= bit(*column);
        reach_[v] += weights_[*column];
      }
      rate(v, 0);
    }
  }

  /// Calls `emit(v)` for each vertex, in the order of elimination.
  template <class Emit>
  void eliminate_all(const Emit& emit) {
    for (Index key = least_key(); key != eliminated; key = least_key()) {
      eliminate(key & index_mask, emit);
    }
  }

 private:
  static constexpr Index index_mask = 1023;
  static_assert(largest_leaf <= index_mask + 1);
  static constexpr Index eliminated = std::numeric_limits<Index>::max();

  [[nodiscard]] std::span<Word> row(Index v) const {
    return rows_.subspan(static_cast<std::size_t>(v) * words_, words_);
  }

  [[nodiscard]] Index least_key() const {
    Index least = eliminated;
    for (const Index key : keys_) least = std::min(least, key);
    return least;
  }

  /// Estimates the fill from eliminating v: all pairs of its neighbours, but for those in the
  /// clique of weight `clique` that it last joined. Positive floats order as their bits do.
  void rate(Index v, Index clique) {
    const auto degree = static_cast<float>(reach_[v] - weights_[v]);
    const auto joined = static_cast<float>(clique);
    const float fill = (degree - joined) * (degree + joined - 1);
    keys_[v] = (std::bit_cast<Index>(std::max(0.0F, fill)) & ~index_mask) | v;
  }

  void retire(Index v) {
    keys_[v] = eliminated;
    remaining_[v / word_bits] &= ~bit(v);
  }

  /// Calls `visit(v)` for each remaining vertex of the leaf in `columns`.
  template <class Visit>
  void for_each_remaining(std::span<const Word> columns, const Visit& visit) const {
    for (Index k = 0; k < std::ssize(remaining_); ++k) {
      for (Word word = columns[k] & remaining_[k]; word != 0; word &= word - 1) {
        visit((k * word_bits) + std::countr_zero(word));
      }
    }
  }

  /// Joins the pivot's neighbours in a clique. Those with no neighbour outside it follow at once.
  template <class Emit>
  void eliminate(Index pivot, const Emit& emit) {
    retire(pivot);
    emit(pivot);
    const std::span<Word> clique = row(pivot);
    Index gone = weights_[pivot];
    for (Index k = 0; k < std::ssize(remaining_); ++k) {
      const Index halo_from = std::min(word_bits, n_ - (k * word_bits));
      clique[k] &= remaining_[k] | (halo_from == word_bits ? 0 : ~Word{0} << halo_from);
    }
    for_each_remaining(clique, [&](Index v) {
      const std::span<Word> columns = row(v);
      Index reach = reach_[v];
      for (Index k = 0; k < words_; ++k) {
        for (Word fill = clique[k] & ~columns[k]; fill != 0; fill &= fill - 1) {
          reach += weights_[(k * word_bits) + std::countr_zero(fill)];
        }
        columns[k] |= clique[k];
      }
      reach_[v] = reach;
      if (reach == reach_[pivot]) {
        retire(v);
        emit(v);
        gone += weights_[v];
      }
    });
    for_each_remaining(clique, [&](Index v) {
      reach_[v] -= gone;
      rate(v, reach_[pivot] - gone - weights_[v]);
    });
  }

  Index n_;
  Index words_ = 0;
  std::span<Index> reach_;  ///< The weight of each vertex and its remaining neighbours.
  std::span<Index> keys_;   ///< The rating in the high bits, the vertex in the low ones.
  std::span<Index> weights_;
  std::span<Word> rows_;  ///< Each has its diagonal. Bits of eliminated vertices linger.
  std::span<Word> remaining_;
};

}  // namespace

void order_leaf(const Subgraph& graph, std::span<const Index> leaf, std::span<Index> order,
                Team& team) {
  if (leaf.empty()) return;
  Scratch scratch(team);
  auto place = order.begin();
  EliminationGraph(graph, leaf, scratch).eliminate_all([&](Index v) { *place++ = leaf[v]; });
}

}  // namespace corbel::dissection
