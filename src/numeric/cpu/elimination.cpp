#include "numeric/cpu/elimination.hpp"

#include "core/interruption.hpp"

namespace corbel::cpu {
namespace {

/// Shorter runs gain nothing over single pivots.
constexpr Index shortest_run = 8;
/// A single candidate is updated by a matrix-vector product with the whole panel, so the panel is
/// kept this shallow while runs fail.
constexpr Index search_depth = 64;

/// Decides how many pivots to try at once. A failed run wastes its work, so runs halve after a
/// failure and, when too short, wait for a streak of single pivots that would have made one.
class RunLength {
 public:
  [[nodiscard]] Index width() const { return width_; }
  void after_run(Index tried, Index taken) {
    width_ = taken == tried ? std::min(2 * width_, run_width) : taken / 2;
  }
  void after_single(bool in_place) { width_ = in_place ? std::min(width_ + 1, run_width) : 0; }

 private:
  Index width_ = run_width;
};

template <class T>
bool try_pivot(Panel<T>& panel, bool forced) {
  if (panel.request.method == Method::cholesky) return try_cholesky_pivot(panel);
  return panel.symmetric() ? try_symmetric_pivot(panel, forced) : try_lu_pivot(panel, forced);
}

template <class T>
void flush_and_poll(Panel<T>& panel) {
  panel.flush();
  Interruption::poll();
}

/// Tries each uneliminated column once, moving those that fail to the end. Returns whether any
/// pivot was taken after a failure, which may have cured it.
template <class T>
bool sweep_candidates(Panel<T>& panel, bool forced) {
  const Front<T>& front = panel.front;
  RunLength run;
  Index end = front.summed;
  Index first_failure = none;
  while (panel.next < end) {
    const Index k = panel.next;
    const Index width = std::min(run.width(), end - k);
    if (width >= shortest_run) {
      if (panel.depth() + width > panel_width) flush_and_poll(panel);
      run.after_run(width, take_run(panel, width));
      if (panel.next == k + width) continue;
    }
    const bool searching = run.width() < shortest_run;
    if (panel.depth() + 2 > (searching ? search_depth : panel_width)) flush_and_poll(panel);
    const Index candidate = panel.next;
    const Index row = front.rows[candidate];
    if (try_pivot(panel, forced)) {
      run.after_single(panel.next == candidate + 1 && front.rows[candidate] == row);
      continue;
    }
    if (panel.request.method == Method::cholesky) return false;
    if (first_failure == none) first_failure = candidate;
    panel.exchange(candidate, --end);
    run.after_single(false);
  }
  return first_failure != none && panel.next > first_failure;
}

}  // namespace

template <class T>
void eliminate(Front<T>& front, const FactorRequest& request, bool root, bool shared, T* workspace,
               Tally& tally) {
  const Block<T> pending{workspace, front.order};
  const Block<T> scratch = pending.at(0, std::min(front.summed, panel_width));
  Panel<T> panel{front, request, tally, root, shared, pending, scratch};
  while (sweep_candidates(panel, false)) {
  }
  if (root && request.method != Method::cholesky) sweep_candidates(panel, true);
  panel.flush();
  if (request.method == Method::lu) drop_null_pairs(panel);
  front.eliminated = panel.next;
}

#define INSTANTIATE(T) \
  template void eliminate(Front<T>&, const FactorRequest&, bool, bool, T*, Tally&);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::cpu
