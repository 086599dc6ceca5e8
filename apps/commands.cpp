#include "commands.hpp"

#include <corbel/corbel.hpp>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include <fmt/core.h>

#include "comm/mpi_library.hpp"
#include "core/system.hpp"
#include "doctor/probes/examine.hpp"
#include "input.hpp"
#include "known_solution.hpp"
#include "page/page.hpp"
#include "wording.hpp"

namespace corbel::cli {
namespace {

using Complex = std::complex<double>;

constexpr double single_tolerance = 1e-5;

/// Copies the solver's report into the outcome, whether or not `work` succeeds.
template <class T, class Work>
void reporting(const SparseSolver<T>& solver, Outcome& outcome, const Work& work) {
  const auto record = [&] {
    outcome.report = solver.report();
    const std::vector<std::string>& warnings = outcome.report->warnings;
    outcome.warnings.insert(outcome.warnings.end(), warnings.begin(), warnings.end());
  };
  try {
    work();
  } catch (const Error&) {
    record();
    throw;
  }
  record();
}

/// The work of `solve` and `inspect` on a loaded matrix.
class Job {
 public:
  Job(const Request& request, Progress& progress, Outcome& outcome)
      : request_(request), progress_(progress), outcome_(outcome) {}

  /// Chooses the scalar type.
  void run(AnyMatrix a, std::optional<AnyMatrix> b) {
    if (outcome_.shape->complex || (b && shape_of(*b).complex)) {
      run_as<Complex>(std::move(a), std::move(b));
    } else {
      run_as<double>(std::move(a), std::move(b));
    }
  }

 private:
  template <class T>
  void run_as(AnyMatrix given_a, std::optional<AnyMatrix> given_b) {
    const SparseMatrix<T> a = to_sparse<T>(std::move(given_a));
    outcome_.shape->entries = std::ssize(a.values);
    const bool single = request_.arithmetic == Arithmetic::single_precision;
    if (request_.command == Command::inspect) {
      const EliminationOrder order = single ? inspect(to_sparse<SingleOf<T>>(a)) : inspect(a);
      if (!request_.output.empty()) write_page(a, order);
      return;
    }
    const DenseMatrix<T> b =
        given_b ? to_dense<T>(std::move(*given_b)) : known_right_hand_side(a, request_.operation);
    outcome_.right_hand_sides = b.columns;
    if (!single) return finish(solve(a, b));

    const auto rounded = to_sparse<SingleOf<T>>(a);
    const auto x = solve(rounded, to_dense<SingleOf<T>>(b));
    check_before_rounding(backward_error(a, request_.operation, b, x));
    finish(x);
  }

  template <class T>
  [[nodiscard]] SparseSolver<T> analyse(const SparseMatrix<T>& a) const {
    Options options = request_.options;
    options.progress = [this](std::string_view step) { progress_.show(step); };
    // A real symmetric matrix keeps its inertia when a complex b makes it complex.
    if (is_complex<T> && !outcome_.shape->complex && options.kind == Kind::symmetric) {
      options.kind = Kind::hermitian;
    }
    SparseSolver<T> solver(std::move(options));
    solver.analyse(a);
    return solver;
  }

  /// Returns the order if there is a page to draw.
  template <class T>
  EliminationOrder inspect(const SparseMatrix<T>& a) {
    const SparseSolver<T> solver = analyse(a);
    reporting(solver, outcome_, [] {});
    return request_.output.empty() ? EliminationOrder{} : solver.elimination_order();
  }

  template <class T>
  void write_page(const SparseMatrix<T>& a, const EliminationOrder& order) {
    progress_.show("writing " + request_.output);
    const Survey survey = survey_matrix(a, order, *outcome_.report, request_);
    system::OutputFile file(request_.output);
    file.write(html_page(request_, outcome_, survey));
    file.commit();
  }

  template <class T>
  DenseMatrix<T> solve(const SparseMatrix<T>& a, const DenseMatrix<T>& b) {
    DenseMatrix<T> x{b.rows, b.columns, std::vector<T>(b.values.size())};
    SparseSolver<T> solver = analyse(a);
    double factor_seconds = 0;
    reporting(solver, outcome_, [&] {
      const Stopwatch stopwatch;
      solver.factor(a.values);
      outcome_.factored = true;
      find_properties(solver);
      factor_seconds = stopwatch.seconds();
      progress_.show("solving");
      solver.solve(b.view(), x.view(), request_.operation);
    });
    outcome_.report->seconds.factor = factor_seconds;
    outcome_.solved = true;
    return x;
  }

  template <class T>
  void find_properties(SparseSolver<T>& solver) {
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
                    "precision cannot "
                    "hold the system's values; use --precision mixed or double",
                    error, tolerance));
  }

  template <class T>
  void finish(const DenseMatrix<T>& x) {
    if (request_.right_hand_sides.empty()) outcome_.forward_error = forward_error(x);
    if (request_.output.empty()) return;
    progress_.show("writing " + request_.output);
    write_matrix(request_.output, x);
  }

  const Request& request_;
  Progress& progress_;
  Outcome& outcome_;
};

void refuse_to_replace_matrix(const Request& request, const char* option) {
  std::error_code ignored;
  if (std::filesystem::equivalent(request.matrix, request.output, ignored)) {
    throw InputError(fmt::format("{} is the matrix; give {} another name", request.output, option));
  }
}

/// Finds what would make a solve fail before its matrix is even read.
void check_solve_request(const Request& request) {
  if (!request.output.empty()) {
    check_writable(request.output);
    refuse_to_replace_matrix(request, "--output");
  }
  // Only factoring, here of an empty matrix, asks whether there is a GPU.
  if (request.options.device == Device::gpu) {
    const SparseSolver<double> trial(SparseMatrix<double>{}, {.device = Device::gpu});
  }
}

}  // namespace

void solve(const Request& request, Progress& progress, Outcome& outcome) {
  if (const auto launch = comm::find_launch(); launch && launch->size > 1) {
    outcome.warnings.emplace_back(
        "the sparse solver runs in one process, so rank 0 solves alone; without mpirun it may get "
        "more cores");
  }
  check_solve_request(request);
  // The small file first, so that a slip in it is found at once.
  std::optional<AnyMatrix> b;
  if (!request.right_hand_sides.empty()) b = load_right_hand_sides(request, progress, outcome);
  AnyMatrix a = load_square_matrix(request, progress, outcome);
  if (b) fit_right_hand_sides(request, outcome.shape->rows, *b);
  outcome.message = b ? "solved" : "solved, with b = A x for a known x";
  Job(request, progress, outcome).run(std::move(a), std::move(b));
}

void inspect(const Request& request, Progress& progress, Outcome& outcome) {
  if (!request.output.empty()) {
    system::OutputFile::check(request.output);
    refuse_to_replace_matrix(request, "--report");
  }
  Job(request, progress, outcome).run(load_square_matrix(request, progress, outcome), std::nullopt);
  outcome.message = "analysed";
}

void convert(const Request& request, Progress& progress, Outcome& outcome) {
  check_writable(request.output);
  const AnyMatrix matrix = load_matrix(request, progress, outcome);
  progress.show("writing " + request.output);
  std::visit([&](const auto& a) { write_matrix(request.output, a); }, matrix);
  outcome.message = "converted";
}

void diagnose(const Request& request, Outcome& outcome) {
  std::optional<doctor::Readings> other;
  if (!request.other_machine.empty() && is_first_rank()) {
    other = read_saved_readings(request.other_machine);
  }
  doctor::ExaminationSettings settings;
  settings.timeout = request.timeout.value_or(settings.timeout);
  auto [ranks, findings] = doctor::examine(settings);
  const auto faults = std::ranges::count_if(findings, doctor::is_fault, &doctor::Finding::severity);
  outcome.message = faults == 0 ? "no fault found" : counted(faults, "fault") + " found";
  Diagnosis& diagnosis = outcome.diagnosis.emplace();
  if (other) diagnosis.differences = doctor::compare(ranks.front(), *other);
  diagnosis.ranks = std::move(ranks);
  diagnosis.findings = std::move(findings);
  diagnosis.faults = faults;
}

bool is_first_rank() {
  const std::optional<comm::Launch> launch = comm::find_launch();
  return !launch || launch->rank == 0;
}

}  // namespace corbel::cli
