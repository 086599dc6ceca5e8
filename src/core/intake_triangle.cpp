// A *line* is a row of CSR or a column of CSC. Row i of the whole matrix is line i, and the entries
// with index i in the lines that cross it. Each task owns a range of rows and picks their entries
// out of the lines in order, so rows come out sorted and no counter is shared.
#include "core/intake_triangle.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include "core/given_pattern.hpp"
#include "core/system.hpp"

namespace corbel {
namespace {

/// Tasks pass over whole groups of this many lines if none of them reaches their rows.
constexpr Index group_lines = 128;

/// The integers from `begin` up to, but without, `end`.
struct Range {
  Index begin;
  Index end;

  [[nodiscard]] bool meets(Range other) const { return begin < other.end && other.begin < end; }
};

class Mirror {
 public:
  Mirror(const SparsePattern& given, int threads)
      : by_rows_(given.format == Format::csr),
        ends_at_diagonal_(by_rows_ == (given.triangle == Triangle::lower)),
        offsets_(by_rows_ ? given.rows : given.columns),
        indices_(by_rows_ ? given.columns : given.rows),
        base_(given.base),
        n_(static_cast<Index>(given.n)),
        tasks_(static_cast<int>(std::clamp<Offset>(indices_.size() / entry_grain, 1, threads))),
        reaches_(n_ / group_lines + 1, Range{0, 0}) {}

  /// Whether the lines are as required. Notes which indices each group of them reaches.
  bool survey(bool whole_diagonal, int threads) {
    std::atomic<bool> ordered = true;
    const Offset groups_per_task = std::ssize(reaches_) / tasks_ + 1;
    parallel_for(threads, static_cast<Index>(reaches_.size()), groups_per_task, [&](Index group) {
      Range reach{n_, 0};
      for (Index line = lines_of(group).begin; line < lines_of(group).end; ++line) {
        if (!is_ordered(line, whole_diagonal)) ordered = false;
        if (start(line) == start(line + 1)) continue;
        reach = {std::min(reach.begin, index(start(line))),
                 std::max(reach.end, index(start(line + 1) - 1) + 1)};
      }
      reaches_[group] = reach;
    });
    return ordered;
  }

  [[nodiscard]] Intake build(int threads) const {
    Intake intake;
    Pattern& pattern = intake.pattern;
    pattern.n = n_;
    system::resize_large(pattern.starts, Offset{n_} + 1);
    parallel_for(threads, tasks_, 1, [&](int task) { count(rows_of(task), pattern.starts); });
    std::partial_sum(pattern.starts.begin(), pattern.starts.end(), pattern.starts.begin());
    system::resize_large(pattern.columns, pattern.size());
    system::resize_large(intake.map.sources, pattern.size());
    parallel_for(threads, tasks_, 1, [&](int task) { fill(rows_of(task), intake); });
    return intake;
  }

 private:
  [[nodiscard]] Offset start(Index line) const { return index_at(offsets_, line) - base_; }
  [[nodiscard]] Index index(Offset place) const {
    return static_cast<Index>(index_at(indices_, place) - base_);
  }

  [[nodiscard]] Range lines_of(Index group) const {
    const Index begin = group * group_lines;
    return {begin, begin + std::min(group_lines, n_ - begin)};
  }

  [[nodiscard]] Range rows_of(int task) const {
    return {static_cast<Index>(Offset{n_} * task / tasks_),
            static_cast<Index>(Offset{n_} * (task + 1) / tasks_)};
  }

  [[nodiscard]] bool is_ordered(Index line, bool needs_diagonal) const {
    const Offset begin = start(line);
    const Offset end = start(line + 1);
    if (begin == end) return !needs_diagonal;
    bool ascends = true;
    for (Offset p = begin + 1; p < end; ++p) ascends &= index(p - 1) < index(p);
    const Index innermost = index(ends_at_diagonal_ ? end - 1 : begin);
    const bool is_within = ends_at_diagonal_ ? innermost < line : innermost > line;
    return ascends && (innermost == line || (is_within && !needs_diagonal));
  }

  /// Calls `visit(row, line, place)` for each entry off the diagonal whose index is one of `rows`.
  template <class Visit>
  void for_each_crossing(Range rows, const Visit& visit) const {
    for (Index group = 0; group < std::ssize(reaches_); ++group) {
      if (!reaches_[group].meets(rows)) continue;
      for (Index line = lines_of(group).begin; line < lines_of(group).end; ++line) {
        Offset p = start(line);
        const Offset end = start(line + 1);
        if (p == end || index(end - 1) < rows.begin) continue;
        if (index(p) < rows.begin) p = first_place_from(rows.begin, p, end);
        for (; p < end; ++p) {
          const Index row = index(p);
          if (row >= rows.end) break;
          if (row != line) visit(row, line, p);
        }
      }
    }
  }

  /// The first place in [begin, end) whose index is at least `least`.
  [[nodiscard]] Offset first_place_from(Index least, Offset begin, Offset end) const {
    while (begin < end) {
      const Offset middle = std::midpoint(begin, end);
      if (index(middle) < least) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    return begin;
  }

  /// Sets `lengths[i + 1]` to the length of row i.
  void count(Range rows, std::span<Offset> lengths) const {
    for (Index i = rows.begin; i < rows.end; ++i) lengths[i + 1] = start(i + 1) - start(i);
    for_each_crossing(rows, [&](Index row, Index, Offset) { ++lengths[row + 1]; });
  }

  void fill(Range rows, Intake& intake) const {
    const std::span<const Offset> starts = intake.pattern.starts;
    const auto put = [&](Offset entry, Index column, Offset place, bool is_mirrored) {
      intake.pattern.columns[entry] = column;
      intake.map.sources[entry] = 2 * place + (is_mirrored ? 1 : 0);
    };
    Array<Offset> next(rows.end - rows.begin);
    for (Index i = rows.begin; i < rows.end; ++i) {
      const Offset begin = start(i);
      const Offset end = start(i + 1);
      Offset entry = ends_at_diagonal_ ? starts[i] : starts[i + 1] - (end - begin);
      for (Offset p = begin; p < end; ++p) put(entry++, index(p), p, !by_rows_ && index(p) != i);
      next[i - rows.begin] = ends_at_diagonal_ ? entry : starts[i];
    }
    for_each_crossing(rows, [&](Index row, Index line, Offset place) {
      put(next[row - rows.begin]++, line, place, by_rows_);
    });
  }

  bool by_rows_;
  bool ends_at_diagonal_;  ///< or else each line starts there
  IndexSpan offsets_;
  IndexSpan indices_;
  int base_;
  Index n_;
  int tasks_;
  std::vector<Range> reaches_;
};

}  // namespace

std::optional<Intake> mirror_if_ordered(const SparsePattern& given, bool whole_diagonal,
                                        int threads) {
  if (given.format == Format::triplets || given.triangle == Triangle::both) return std::nullopt;
  Mirror mirror(given, std::max(threads, 1));
  if (!mirror.survey(whole_diagonal, threads)) return std::nullopt;
  return mirror.build(threads);
}

}  // namespace corbel
