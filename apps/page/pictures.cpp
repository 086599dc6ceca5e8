#include "page/pictures.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "page/png.hpp"

namespace corbel::cli {
namespace {

/// About the width at which a picture is shown, so that no line of cells is lost in scaling.
constexpr Index most_cells = 320;
/// Entries of the factor that are visited, in a fraction of a second.
constexpr Offset most_visits = 100'000'000;
constexpr int shades = 16;
/// The opacity of a cell with a single entry, which must still be seen.
constexpr double faintest = 0.3;

/// Counts of entries, in a square of cells.
class Grid {
 public:
  explicit Grid(Index n) : cells_(std::min(n, most_cells)), cell_of_(n), counts_(cells_ * cells_) {
    for (Index i = 0; i < n; ++i) cell_of_[i] = static_cast<Index>(Offset{i} * cells_ / n);
  }

  [[nodiscard]] Index cells() const { return cells_; }
  [[nodiscard]] Index cell_of(Index i) const { return cell_of_[i]; }
  [[nodiscard]] const std::vector<Offset>& counts() const { return counts_; }

  void add(Index i, Index j, Offset count = 1) {
    counts_[cell_of_[i] * cells_ + cell_of_[j]] += count;
  }

  /// Fills the upper triangle from the lower.
  void mirror() {
    for (Index i = 0; i < cells_; ++i) {
      for (Index j = 0; j < i; ++j) counts_[j * cells_ + i] = counts_[i * cells_ + j];
    }
  }

 private:
  Index cells_;
  std::vector<Index> cell_of_;
  std::vector<Offset> counts_;
};

/// Shades go by the logarithm of the count. A cell is fill if `original` has under half of it.
std::string paint(const Grid& grid, const Grid& original) {
  std::vector<Colour> palette{{0, 0}};
  for (const unsigned ink : {entry_colour, fill_colour}) {
    for (int shade = 0; shade < shades; ++shade) {
      palette.push_back({ink, faintest + (1 - faintest) * shade / (shades - 1)});
    }
  }
  const auto fullest = static_cast<double>(std::ranges::max(grid.counts()));
  std::vector<std::uint8_t> pixels(grid.counts().size());
  for (std::size_t k = 0; k < pixels.size(); ++k) {
    const auto count = static_cast<double>(grid.counts()[k]);
    if (count == 0) continue;
    const bool is_fill = 2 * original.counts()[k] < grid.counts()[k];
    const double depth = fullest > 1 ? std::log(count) / std::log(fullest) : 1;
    pixels[k] =
        static_cast<std::uint8_t>(1 + (is_fill ? shades : 0) + std::lround(depth * (shades - 1)));
  }
  return encode_png(grid.cells(), pixels, palette);
}

std::vector<Index> inverse(const std::vector<Index>& permutation) {
  std::vector<Index> places(permutation.size());
  for (Index k = 0; k < std::ssize(permutation); ++k) places[permutation[k]] = k;
  return places;
}

/// The strict lower triangle of C + Cᵀ, with rows in no order and perhaps with repeats.
template <class ForEachEntry>
Pattern lower_triangle(Index n, const ForEachEntry& for_each_entry) {
  Pattern lower{n, Array<Offset>(n + 1, 0), {}};
  for_each_entry([&](Index i, Index j) { lower.starts[std::max(i, j)] += i != j; });
  std::partial_sum(lower.starts.begin(), lower.starts.end(), lower.starts.begin());
  lower.columns.resize(lower.size());
  for_each_entry([&](Index i, Index j) {
    if (i != j) lower.columns[--lower.starts[std::max(i, j)]] = std::min(i, j);
  });
  return lower;
}

/// Row i of L is the part of the elimination tree between the entries of row i and i itself (Liu).
/// Of a cell's rows every `stride`th is drawn, back from the last, and stands for those before it.
void draw_factor(const Pattern& lower, Index stride, Grid& grid) {
  const Index n = lower.n;
  std::vector<Index> parent(n, none);
  std::vector<Index> ancestor(n, none);
  for (Index i = 0; i < n; ++i) {
    for (Index j : lower.row(i)) {
      while (j != none && j != i) {
        const Index next = std::exchange(ancestor[j], i);
        if (next == none) parent[j] = i;
        j = next;
      }
    }
  }
  std::vector<Index> last_row(n, none);
  for (Index i = n - 1, weight = 1; i >= 0; i -= weight) {
    weight = 1;
    while (weight < stride && weight <= i && grid.cell_of(i - weight) == grid.cell_of(i)) ++weight;
    last_row[i] = i;
    grid.add(i, i, weight);
    for (Index j : lower.row(i)) {
      for (; last_row[j] != i; j = parent[j]) {
        last_row[j] = i;
        grid.add(i, j, weight);
      }
    }
  }
}

}  // namespace

Pictures draw(const Pattern& pattern, const EliminationOrder& order, bool symmetric,
              Offset factor_nonzeros) {
  const Index n = pattern.n;
  const std::vector<Index> row_place = inverse(order.rows);
  const std::vector<Index> column_place = inverse(order.columns);
  const auto for_each_reordered = [&](const auto& visit) {
    for (Index i = 0; i < n; ++i) {
      for (const Index j : pattern.row(i)) visit(row_place[i], column_place[j]);
    }
  };
  Grid given(n);
  Grid reordered = given;
  Grid factor = given;
  for (Index i = 0; i < n; ++i) {
    for (const Index j : pattern.row(i)) given.add(i, j);
  }
  for_each_reordered([&](Index i, Index j) { reordered.add(i, j); });

  const Pattern lower = lower_triangle(n, for_each_reordered);
  const auto stride = static_cast<Index>(std::min<Offset>(1 + factor_nonzeros / most_visits, n));
  draw_factor(lower, stride, factor);
  // A sample may miss rows, and the factor certainly holds the entries of A.
  for (Index i = 0; stride > 1 && i < n; ++i) {
    for (const Index j : lower.row(i)) factor.add(i, j);
  }
  if (!symmetric) factor.mirror();
  return {paint(given, given), paint(reordered, reordered), paint(factor, reordered), given.cells(),
          stride > 1};
}

}  // namespace corbel::cli
