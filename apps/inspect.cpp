// `corbel inspect`: analyses a matrix, and predicts what solving it would take.
#include <algorithm>

#include <fmt/core.h>

#include "commands.hpp"
#include "core/system.hpp"
#include "input.hpp"
#include "page/page.hpp"
#include "solver_use.hpp"

namespace corbel::cli {
namespace {

/// What ranks on machines like this one would take for all but small problems.
Device device_of_ranks() {
  try {
    require_gpu();
    return Device::gpu;
  } catch (const Error&) {
    return Device::cpu;
  }
}

template <class T>
Offset bytes_of(const SparseMatrix<T>& a) {
  return std::ssize(a.offsets) * Offset{sizeof(Offset)} +
         std::ssize(a.values) * Offset{sizeof(Index) + sizeof(T)};
}

class Inspection {
 public:
  Inspection(const Request& request, Progress& progress, Outcome& outcome)
      : request_(request), progress_(progress), outcome_(outcome) {}

  template <class T>
  void run(const SparseMatrix<T>& a) {
    outcome_.shape->entries = std::ssize(a.values);
    const EliminationOrder order = request_.arithmetic == Arithmetic::single_precision
                                       ? analyse(to_sparse<SingleOf<T>>(a), bytes_of(a))
                                       : analyse(a, 0);
    if (request_.output.empty()) return;
    progress_.show("writing " + request_.output);
    const Survey survey = survey_matrix(a, order, *outcome_.report, request_);
    system::OutputFile file(request_.output);
    file.write(html_page(request_, outcome_, survey));
    file.commit();
  }

 private:
  /// Returns the order if there is a page to draw.
  template <class T>
  EliminationOrder analyse(const SparseMatrix<T>& a, Offset unrounded_bytes) {
    Options options = options_showing(request_, progress_);
    if (request_.ranks > 1 && options.device == Device::automatic)
      options.device = device_of_ranks();
    SparseSolver<T> solver(std::move(options));
    solver.analyse(a);
    const Report& report = solver.report();
    record(report, outcome_);
    if (request_.ranks == 1) {
      const MemoryEstimate memory = solver.memory_estimate();
      predict({{report.predicted_bytes, memory.host_peak, report.factor_flops, 0}},
              bytes_of(a) + unrounded_bytes);
      if (report.device == Device::gpu) outcome_.minimum_bytes = solver.device_minimum();
    } else {
      progress_.show(fmt::format("sharing the work among {} ranks", request_.ranks));
      predict(solver.estimate_ranks(request_.ranks), bytes_of(a) + unrounded_bytes);
      speak_of_ranks(*outcome_.report);
    }
    return request_.output.empty() ? EliminationOrder{} : solver.elimination_order();
  }

  /// `solve` would hold `matrix_bytes` beside what the solver does.
  void predict(const std::vector<RankEstimate>& ranks, Offset matrix_bytes) {
    outcome_.ranks = request_.ranks;
    const int holders = is_made_by_rows(request_) ? request_.ranks : 1;
    for (int rank = 0; rank < request_.ranks; ++rank) {
      const RankEstimate& estimate = ranks[rank];
      outcome_.peak_bytes.push_back(estimate.peak_bytes);
      outcome_.host_bytes.push_back(estimate.host_bytes +
                                    (rank < holders ? matrix_bytes / holders : 0));
      outcome_.rank_flops.push_back(estimate.flops);
      outcome_.sent_bytes.push_back(estimate.sent_bytes);
    }
    const Offset needed = std::ranges::max(outcome_.peak_bytes);
    if (const Offset limit = request_.options.memory_limit; limit > 0 && needed > limit) {
      outcome_.warnings.push_back(
          fmt::format("{} bytes are needed, above the memory limit of {}", needed, limit));
    }
  }

  /// Takes out of the report what holds only for one process alone.
  void speak_of_ranks(Report& report) const {
    report.predicted_bytes = std::ranges::max(outcome_.peak_bytes);
    report.host_factor_bytes = 0;
    report.device_reason = request_.options.device == Device::automatic
                               ? "as on this machine; --device says what the ranks have"
                               : "requested";
  }

  const Request& request_;
  Progress& progress_;
  Outcome& outcome_;
};

}  // namespace

void inspect(const Request& request, Progress& progress, Outcome& outcome) {
  if (!request.output.empty()) {
    system::OutputFile::check(request.output);
    refuse_to_replace_matrix(request, "--report");
  }
  AnyMatrix a = load_square_matrix(request, progress, outcome);
  Inspection inspection(request, progress, outcome);
  if (outcome.shape->complex) {
    inspection.run(to_sparse<std::complex<double>>(std::move(a)));
  } else {
    inspection.run(to_sparse<double>(std::move(a)));
  }
  outcome.message = "analysed";
}

}  // namespace corbel::cli
