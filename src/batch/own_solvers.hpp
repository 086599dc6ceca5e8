// Members with a SparseSolver each: all of a batch on the CPU, and on a GPU those that need more
// than the fast path. Members of one pattern share its analysis.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <vector>

#include "batch/any_solver.hpp"
#include "batch/roster.hpp"
#include "solver/settings.hpp"

namespace corbel {

enum class Place {
  team,   ///< side by side with other members, on one thread of the CPU
  alone,  ///< in its turn, with all threads and the caller's choice of device
};

/// One call for one member.
struct Job {
  Index member = 0;
  AnyColumns input{};                        ///< values or b
  AnyColumns output{};                       ///< x
  std::span<const Offset> chosen_columns{};  ///< empty for all
  Outcome outcome{};
};

/// A member's own failure goes to its job, and any other is thrown.
class OwnSolvers {
 public:
  OwnSolvers(const Roster& roster, const Settings& settings, ScalarType type);

  /// The solver itself is made when it is first needed.
  void admit(Index member, Place place);
  void dismiss(Index member);
  [[nodiscard]] bool has(Index member) const { return owners_[member].is_admitted; }

  /// Analyses for those that lack a solver. Values may be empty. Bad patterns are thrown.
  void analyse(std::span<Job> jobs);
  /// Analyses a uniform batch's pattern, for members to share.
  void analyse_model(Place place, AnyColumns values);

  enum class Start { afresh, continued, async };
  void factor(std::span<Job> jobs, Start start);
  void solve(std::span<Job> jobs, Operation operation, bool is_async);
  /// Throws InputError if the stream is being captured, and the jobs would spoil that.
  void require_capturable(std::span<const Job> jobs) const;

  /// The member's solver, or the model that it will copy, or null.
  [[nodiscard]] const AnySolver* nearest(Index member) const;
  [[nodiscard]] const Report* report(Index member) const {
    return nearest(member) != nullptr ? &report_of(*nearest(member)) : nullptr;
  }
  /// Null until it is made.
  [[nodiscard]] AnySolver* find(Index member) const { return owners_[member].solver.get(); }
  /// Passes on the stream and the tolerance of the settings.
  void follow_settings();

 private:
  struct Owner {
    bool is_admitted = false;
    Place place = Place::team;
    std::unique_ptr<AnySolver> solver{};
  };
  struct Model {
    std::unique_ptr<AnySolver> solver;
    bool has_seen_values = false;
  };

  [[nodiscard]] Model& model_for(Place place) { return models_[place == Place::alone ? 1 : 0]; }
  [[nodiscard]] std::unique_ptr<AnySolver> make(Place place) const;
  void prepare_models(std::span<const Job> jobs);
  AnySolver& ensure_solver(const Job& job);
  void run(std::span<Job> jobs, const std::function<void(Job&)>& work);

  const Roster& roster_;
  const Settings& settings_;
  ScalarType type_;
  std::vector<Owner> owners_;
  std::array<Model, 2> models_;
};

}  // namespace corbel
