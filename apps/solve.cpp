// `corbel solve`, in one process or on all ranks. Rank 0 alone reads and writes files.
#include <corbel/distributed_solver.hpp>

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "commands.hpp"
#include "core/system_machine.hpp"
#include "input.hpp"
#include "known_solution.hpp"
#include "ranks.hpp"
#include "solver_use.hpp"

namespace corbel::cli {
namespace {

using Complex = std::complex<double>;

constexpr double single_tolerance = 1e-5;

/// Each rank holds the same rows of A and of b, perhaps none.
class Solution {
 public:
  Solution(const Request& request, const Communicator& ranks, Progress& progress, Outcome& outcome)
      : request_(request), ranks_(ranks), progress_(progress), outcome_(outcome) {}

  void run() {
    Rows a;
    std::optional<AnyMatrix> b;
    if (ranks_.rank() == 0) check_request();
    if (is_made_by_rows(request_)) {
      a = generate_rows(request_, ranks_.rank(), ranks_.size(), progress_, outcome_);
    } else if (ranks_.rank() == 0) {
      // The small file first, so that a slip in it is found at once.
      if (!request_.right_hand_sides.empty())
        b = load_right_hand_sides(request_, progress_, outcome_);
      a.matrix = load_square_matrix(request_, progress_, outcome_);
      if (b) fit_right_hand_sides(request_, outcome_.shape->rows, *b);
    }
    first_row_ = a.first;
    outcome_.shape = gather(ranks_, outcome_.shape.value_or(Shape{})).front();
    const Shape of_b = gather(ranks_, b ? shape_of(*b) : Shape{.columns = 1}).front();
    outcome_.right_hand_sides = of_b.columns;
    if (outcome_.shape->complex || of_b.complex) {
      run_as<Complex>(std::move(a.matrix), std::move(b));
    } else {
      run_as<double>(std::move(a.matrix), std::move(b));
    }
  }

 private:
  /// Finds what would make a solve fail before its matrix is even read.
  void check_request() const {
    if (!request_.output.empty()) {
      check_writable(request_.output);
      refuse_to_replace_matrix(request_, "--output");
    }
    if (ranks_.size() == 1 && request_.options.device == Device::gpu) require_gpu();
  }

  template <class T>
  void run_as(AnyMatrix given_a, std::optional<AnyMatrix> given_b) {
    const SparseMatrix<T> a = to_sparse<T>(std::move(given_a));
    if (!is_made_by_rows(request_)) outcome_.shape->entries = std::ssize(a.values);
    DenseMatrix<T> b =
        given_b ? to_dense<T>(std::move(*given_b)) : known_right_hand_side(a, request_.operation);
    b.columns = outcome_.right_hand_sides;
    if (request_.arithmetic != Arithmetic::single_precision) {
      return finish(solve(a, b, ranks_.rank() == 0));
    }
    const auto rounded = to_sparse<SingleOf<T>>(a);
    const auto x = solve(rounded, to_dense<SingleOf<T>>(b), ranks_.rank() == 0 || a.rows > 0);
    check_before_rounding(
        std::ranges::max(gather(ranks_, backward_error(a, request_.operation, b, x))));
    finish(x);
  }

  /// Returns all rows of x, or none.
  template <class T>
  DenseMatrix<T> solve(const SparseMatrix<T>& a, const DenseMatrix<T>& b, bool wants_x) {
    const Offset n = outcome_.shape->rows;
    DenseMatrix<T> x{wants_x ? n : 0, b.columns, std::vector<T>(wants_x ? n * b.columns : 0)};
    Options options = options_showing(request_, progress_);
    // A real symmetric matrix keeps its inertia when a complex b makes it complex.
    if (is_complex<T> && !outcome_.shape->complex && options.kind == Kind::symmetric) {
      options.kind = Kind::hermitian;
    }
    if (ranks_.size() == 1) {
      SparseSolver<T> solver(std::move(options));
      solver.analyse(a);
      factor_and_solve(solver, a, [&] { solver.solve(b.view(), x.view(), request_.operation); });
    } else {
      DistributedSolver<T> solver(ranks_, std::move(options));
      solver.analyse({{.n = n, .rows = a.offsets, .columns = a.indices}, a.values},
                     {first_row_, a.rows});
      factor_and_solve(
          solver, a, [&] { solver.solve(b.view(), first_row_, x.view(), 0, request_.operation); });
    }
    return x;
  }

  /// Copies the solver's report into the outcome, whether or not it succeeds.
  template <template <class> class Solver, class T, class Solve>
  void factor_and_solve(Solver<T>& solver, const SparseMatrix<T>& a, const Solve& solve) {
    double factor_seconds = 0;
    try {
      const Stopwatch stopwatch;
      solver.factor(a.values);
      outcome_.factored = true;
      find_properties(solver);
      factor_seconds = stopwatch.seconds();
      progress_.show("solving");
      solve();
    } catch (const Error&) {
      take_report(solver.report());
      throw;
    }
    take_report(solver.report());
    outcome_.report->seconds.factor = factor_seconds;
    outcome_.solved = true;
  }

  void take_report(const Report& report) {
    record(report, outcome_);
    if (!outcome_.factored) return;
    outcome_.peak_bytes = report.rank_peak_bytes;
    if (outcome_.peak_bytes.empty()) outcome_.peak_bytes = {report.peak_bytes};
    outcome_.ranks = static_cast<int>(outcome_.peak_bytes.size());
    if (ranks_.size() == 1) return;
    outcome_.transport = ranks_.transport();
    if (report.device == Device::gpu) outcome_.transport += "; GPUs by " + ranks_.device_route();
  }

  template <template <class> class Solver, class T>
  void find_properties(Solver<T>& solver) {
    const Kind kind = solver.report().kind;
    const bool has_inertia = kind != Kind::general && !(is_complex<T> && kind == Kind::symmetric);
    if (request_.inertia && has_inertia) {
      std::ignore = solver.inertia();
    } else if (request_.inertia) {
      outcome_.warnings.emplace_back(
          "there is no inertia: the matrix was not factored as real symmetric or Hermitian");
    }
    if (request_.determinant) {
      const LogDeterminant<T> determinant = solver.log_determinant();
      outcome_.determinant = {Complex(determinant.sign), determinant.log_magnitude};
    }
    if (request_.condition) outcome_.condition = solver.condition_estimate();
  }

  void check_before_rounding(double error) {
    outcome_.report->backward_error = error;
    const double tolerance = request_.options.tolerance.value_or(single_tolerance);
    if (error <= tolerance) return;
    throw AccuracyError(
        fmt::format("the backward error is {:.1e}, above the tolerance of {:g}, because single "
                    "precision cannot hold the system's values; use --precision mixed or double",
                    error, tolerance));
  }

  template <class T>
  void finish(const DenseMatrix<T>& x) {
    if (ranks_.rank() != 0) return;
    if (request_.right_hand_sides.empty()) outcome_.forward_error = forward_error(x);
    if (request_.output.empty()) return;
    progress_.show("writing " + request_.output);
    write_matrix(request_.output, x);
  }

  const Request& request_;
  const Communicator& ranks_;
  Progress& progress_;
  Outcome& outcome_;
  Offset first_row_ = 0;
};

/// The solver compares its options over the ranks, but never sees these.
void require_one_request(const Request& request, const Communicator& ranks) {
  if (ranks.size() > 1 && !request.options.devices.empty()) {
    throw InputError("--gpus is for one process; ranks take the GPUs of their host in turn");
  }
  const std::vector<std::size_t> digests =
      gather(ranks, std::hash<std::string>{}(fmt::format("{}\n{}\n{}\n{}", request.matrix,
                                                         request.right_hand_sides, request.output,
                                                         static_cast<int>(request.operation))));
  const auto odd = std::ranges::adjacent_find(digests, std::not_equal_to{});
  if (odd == digests.end()) return;
  throw InputError(fmt::format(
      "ranks 0 and {} were given different systems or outputs; all ranks solve one system together",
      odd - digests.begin() + 1));
}

}  // namespace

void solve(const Request& request, const Communicator& ranks, Progress& progress,
           Outcome& outcome) {
  together(ranks, [&] {
    require_one_request(request, ranks);
    Solution(request, ranks, progress, outcome).run();
    outcome.host_bytes = gather(ranks, system::peak_resident_bytes());
  });
  outcome.message =
      request.right_hand_sides.empty() ? "solved, with b = A x for a known x" : "solved";
}

}  // namespace corbel::cli
