// Factors and solves many small systems at once on a GPU, with local pivoting, and judges each.
#pragma once

#include <corbel/report.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "numeric/batch_operands.hpp"
#include "numeric/standards.hpp"

namespace corbel {

/// What members of one pattern share.
struct SharedPlan {
  std::shared_ptr<const Pattern> pattern;
  std::shared_ptr<const ValueMap> map;
  std::shared_ptr<const Structure> structure;
  Scaling scaling;  ///< to start from; empty for none
  Method method = Method::lu;
  /// Whether one triangle stands for both, and whether its mirror image is then conjugated.
  bool mirrored = false;
  bool conjugated = false;
};

/// What all members are held to. The names are those of the options.
struct BatchRules {
  ScalarType scalar;
  ScalarType factor_scalar;
  bool check = true;
  Standards standards;
  int async_refinement_steps = 0;
};

struct Role {
  bool is_active = true;
  /// It has a solver of its own, so a synchronous solve passes it over.
  bool is_apart = false;

  friend bool operator==(const Role&, const Role&) = default;
};

enum class Verdict : std::uint8_t {
  no_values,
  pending,  ///< its values are new, and nothing is known of its factors
  sound,
  doubtful,  ///< small pivots call for a test for singularity
  non_finite,
  asymmetric,    ///< it lacks the symmetry of its method
  not_definite,  ///< though its method is Cholesky's
  unstable,
  near_singular,
};

struct MemberFactors {
  Verdict verdict = Verdict::no_values;
  /// Whether `negative` holds for the matrix, and not only for its factors.
  bool shows_inertia = false;
  bool is_stable = false;
  /// Counts the times that it has taken values.
  unsigned loads = 0;
  Index non_finite = none;  ///< the first such entry, in pattern order
  Index negative = 0;
  Index perturbed = 0;
  /// Pivots like these have passed the test for singularity, unless this is `none`.
  Index cleared_perturbed = none;
  double cleared_pivot = 0;
  double smallest_pivot = 0;
};

struct MemberSolution {
  double backward_error = 0;
  double componentwise_error = 0;
  int refinement_steps = 0;
  bool is_large = false;  ///< some x shows the matrix to be ill-conditioned
  /// The first NaN or Inf in b.
  Index non_finite_row = none;
  Offset non_finite_column = none;
  /// The columns that need a safer method, ascending. Those of b are as they were.
  std::vector<Offset> unsolved{};
};

/// The worst of the asynchronous work so far.
struct AsyncFindings {
  AsyncStatus status;         ///< without a reason
  Index first_member = none;  ///< of those with that outcome
};

/// Lists of members are parallel to the seats that the executor was made with. Operands may be in
/// any memory, and those of members that are not active are left alone.
class BatchExecutor {
 public:
  virtual ~BatchExecutor() = default;

  /// Gives each member one of the plans. Members keep their values.
  virtual void plan(std::span<const SharedPlan> plans, std::span<const Index> plan_of_member) = 0;
  virtual void set_roles(std::span<const Role> roles) = 0;
  virtual void set_stream(CUstream_st* stream) = 0;
  virtual void set_tolerance(double tolerance) = 0;

  enum class Call { factor, refactor, refactor_async };
  /// Takes values, and enqueues the factorization.
  virtual void factor(const Operands& values, Call call) = 0;
  /// Waits for the factors, and settles every verdict that is `pending` or `doubtful`.
  virtual std::span<const MemberFactors> review() = 0;
  /// The executor's copy of a member's values, as they were given.
  [[nodiscard]] virtual AnyColumns values_of(Index member) const = 0;

  /// Solves for the members that are active, sound and not apart. Those that are not active keep
  /// their last results.
  virtual std::span<const MemberSolution> solve(Operation operation, const Operands& b,
                                                const Operands& x) = 0;
  /// Enqueues a solve for all active members. A column that fails gets NaN, unless it is b's.
  virtual void solve_async(Operation operation, const Operands& b, const Operands& x) = 0;
  /// Waits for the stream, and starts a new record.
  virtual AsyncFindings async_findings() = 0;

  /// Changes whenever work that was captured earlier may no longer be replayed.
  [[nodiscard]] virtual Offset generation() const = 0;
  [[nodiscard]] virtual Offset peak_bytes() const = 0;
};

/// A thread block walks a member's entries. Beyond this many that takes about as long as factoring
/// the member alone.
inline constexpr Offset most_member_entries = Offset{1} << 20;

/// A uniform batch is cut into forests of so many members, and equal forests share a plan.
constexpr Offset members_per_forest(Offset members, Index rows) {
  // On an H200, 4.6 million rows in forests of this size are planned in a quarter of the time of
  // one forest, and refactored and solved 9% more slowly. With 300,000 it would be 75%.
  constexpr Offset forest_rows = Offset{1} << 20;
  const Offset fewest = std::max<Offset>(members * rows / forest_rows, 1);
  for (Offset forests = fewest; forests < 2 * fewest; ++forests) {
    if (members % forests == 0) return members / forests;
  }
  return (members + fewest - 1) / fewest;
}

namespace cuda {

/// The seats are ascending, and none is empty. `shift` is added to each member's diagonal.
std::unique_ptr<BatchExecutor> make_batch_executor(std::vector<Seat> seats, const BatchRules& rules,
                                                   std::span<const double> shift,
                                                   const ExecutorSettings& settings);

}  // namespace cuda
}  // namespace corbel
