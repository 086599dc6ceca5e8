#include "batch/own_solvers.hpp"

#include <utility>

#include "batch/teamwork.hpp"
#include "numeric/cuda/executor.hpp"

namespace corbel {
namespace {

/// Values that are refused here are refused again by the factorization, for their member alone.
/// Returns whether there were values to learn from.
bool analyse_leniently(AnySolver& solver, const SparsePattern& pattern, AnyColumns values) {
  const auto analyse = [&](AnyColumns some) {
    std::visit(
        [&]<class T>(SparseSolver<T>& own) {
          own.analyse({pattern, typed_values<T>(some)});
        },
        solver);
  };
  if (values.rows > 0) {
    try {
      analyse(values);
      return true;
    } catch (const InputError&) {
    }
  }
  analyse({});
  return false;
}

bool concerns_one_member(Status status) {
  return status == Status::invalid_input || status == Status::singular ||
         status == Status::not_positive_definite || status == Status::accuracy_not_reached;
}

template <class Call>
void attempt(Job& job, AnySolver& solver, Call&& call) {
  try {
    std::visit(call, solver);
  } catch (const Error& error) {
    if (!concerns_one_member(error.status())) throw;
    job.outcome = {error.status(), error.what()};
  }
}

}  // namespace

OwnSolvers::OwnSolvers(const Roster& roster, const Settings& settings, ScalarType type)
    : roster_(roster), settings_(settings), type_(type), owners_(roster.size()) {}

void OwnSolvers::admit(Index member, Place place) {
  if (!has(member)) owners_[member] = {true, place};
}

void OwnSolvers::dismiss(Index member) { owners_[member] = {}; }

std::unique_ptr<AnySolver> OwnSolvers::make(Place place) const {
  Options options = settings_;
  if (place == Place::team) {
    options = for_one_thread(settings_);
    options.device = Device::cpu;
    options.memory_limit = 0;
  }
  return visit_scalar(type_, [&]<class T>(T) {
    return std::make_unique<AnySolver>(SparseSolver<T>(std::move(options)));
  });
}

void OwnSolvers::analyse_model(Place place, AnyColumns values) {
  std::unique_ptr<AnySolver> solver = make(place);
  const bool has_seen_values = analyse_leniently(*solver, roster_.patterns[0].view(), values);
  model_for(place) = {std::move(solver), has_seen_values};
}

/// A model without values has no matching, so each member would have to analyse again.
void OwnSolvers::prepare_models(std::span<const Job> jobs) {
  if (!roster_.is_uniform) return;
  constexpr int most_attempts = 3;
  int attempts = 0;
  for (const Job& job : jobs) {
    const Owner& owner = owners_[job.member];
    const Model& model = model_for(owner.place);
    const bool may_learn = !model.has_seen_values && job.input.rows > 0 && attempts < most_attempts;
    if (owner.solver || (model.solver && !may_learn)) continue;
    analyse_model(owner.place, job.input);
    ++attempts;
  }
}

AnySolver& OwnSolvers::ensure_solver(const Job& job) {
  Owner& owner = owners_[job.member];
  if (owner.solver) return *owner.solver;
  std::unique_ptr<AnySolver> solver = make(owner.place);
  if (roster_.is_uniform) {
    const AnySolver& model = *model_for(owner.place).solver;
    std::visit([&]<class Solver>(Solver& own) { own.analyse_like(std::get<Solver>(model)); },
               *solver);
  } else {
    Roster::concerning(job.member, [&] {
      analyse_leniently(*solver, roster_.patterns[job.member].view(), job.input);
    });
  }
  owner.solver = std::move(solver);
  return *owner.solver;
}

/// Only the calling thread touches the device, since the others may have another one current.
void OwnSolvers::run(std::span<Job> jobs, const std::function<void(Job&)>& work) {
  struct Copied {
    Job* job;
    AnyColumns output;
    ColumnsCopy copy;
  };
  std::vector<Copied> copies;
  std::array<std::vector<Job*>, 2> turns;
  for (Job& job : jobs) {
    const bool is_in_team = owners_[job.member].place == Place::team;
    turns[is_in_team ? 0 : 1].push_back(&job);
    const auto is_on_device = [](AnyColumns view) { return cuda::is_device_memory(view.data); };
    if (job.chosen_columns.empty() &&
        !(is_in_team && (is_on_device(job.input) || is_on_device(job.output)))) {
      continue;
    }
    copies.push_back({&job, job.output, {type_, settings_.stream}});
    job.input = job.output = copies.back().copy.take(job.input, job.chosen_columns);
  }
  share_out(settings_, std::ssize(turns[0]), [&](Offset k) { work(*turns[0][k]); });
  for (Job* job : turns[1]) work(*job);
  for (const auto& [job, output, copy] : copies) {
    if (output.data != nullptr && job->outcome.status == Status::ok) {
      copy.put(output, job->chosen_columns);
    }
  }
}

void OwnSolvers::require_capturable(std::span<const Job> jobs) const {
  if (jobs.empty() || !cuda::is_capturing(settings_.stream)) return;
  for (const Job& job : jobs) {
    if (owners_[job.member].place == Place::alone) continue;
    Roster::refuse(job.member, "the CPU factors it, which no graph can hold; ask for Device::gpu");
  }
}

void OwnSolvers::analyse(std::span<Job> jobs) {
  prepare_models(jobs);
  run(jobs, [&](Job& job) { ensure_solver(job); });
}

void OwnSolvers::factor(std::span<Job> jobs, Start start) {
  prepare_models(jobs);
  run(jobs, [&](Job& job) {
    const bool is_new = find(job.member) == nullptr;
    attempt(job, ensure_solver(job), [&]<class T>(SparseSolver<T>& solver) {
      const std::span<const T> values = typed_values<T>(job.input);
      if (start == Start::async) return solver.refactor_async(values);
      start == Start::afresh || is_new ? solver.factor(values) : solver.refactor(values);
    });
  });
}

void OwnSolvers::solve(std::span<Job> jobs, Operation operation, bool is_async) {
  run(jobs, [&](Job& job) {
    attempt(job, *find(job.member), [&]<class T>(SparseSolver<T>& solver) {
      const DenseView<T> b = typed<T>(job.input);
      const DenseView<T> x = typed<T>(job.output);
      is_async ? solver.solve_async(b, x, operation) : solver.solve(b, x, operation);
    });
  });
}

const AnySolver* OwnSolvers::nearest(Index member) const {
  const Owner& owner = owners_[member];
  if (!owner.is_admitted) return nullptr;
  return (owner.solver ? owner.solver : models_[owner.place == Place::alone ? 1 : 0].solver).get();
}

void OwnSolvers::follow_settings() {
  for (const Owner& owner : owners_) {
    if (!owner.solver) continue;
    std::visit(
        [&](auto& solver) {
          solver.set_stream(settings_.stream);
          solver.set_tolerance(*settings_.tolerance);
        },
        *owner.solver);
  }
}

}  // namespace corbel
