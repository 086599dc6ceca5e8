// What the kernels of a batch are given. Each thread block works for one member, so a member's
// results depend on no other's, and its maxima need no atomic operation.
#pragma once

#include "numeric/batch_executor.hpp"
#include "numeric/cuda/context.hpp"
#include "numeric/cuda/factor/arguments.cuh"

namespace corbel::cuda::batch {

/// A thread takes a row of up to this many entries, and a warp a longer one.
inline constexpr Index short_row_entries = 48;
inline constexpr int most_threads = 512;

/// The rows of A or of Aᵀ, and how they relate to the factors.
struct Rows {
  const Index* starts = nullptr;
  const Index* columns = nullptr;
  const Index* places = nullptr;  ///< of the entries in A's pattern order; null for A itself
  const Index* long_rows = nullptr;
  Index long_row_count = 0;
  const Index* positions = nullptr;
  const Index* starting_exponents = nullptr;  ///< null for zeros
};

/// A SharedPlan in device memory.
struct Layout {
  Index n = 0;
  Method method = Method::lu;
  bool conjugated = false;
  Rows sides[2];  ///< of A and of Aᵀ
  const Index* map_starts = nullptr;
  const Index* map_sources = nullptr;
  const Index* slots = nullptr;
  const Index* diagonal = nullptr;  ///< row -> place, or `none`
  /// Place -> that of the mirror image, or `none`. Null if any values have the method's symmetry.
  const Index* mirrors = nullptr;
  Index fronts = 0;
};

/// A member, and where its parts of the batch's arrays start.
struct Member {
  Seat seat;
  Index index = 0;  ///< among the executor's members
  Index layout = 0;
  Offset given = 0;    ///< its values as they were given
  Offset ordered = 0;  ///< in pattern order; the same if there is no difference
  Offset first_entry = 0;
  Offset first_row = 0;
  Index first_front = 0;  ///< in its forest
};

/// One member's right-hand side, on its way to a solution.
struct Column {
  enum class State : std::uint8_t { idle, running, solved, unsolved, non_finite };

  State state = State::idle;
  bool is_large = false;
  short solves = 0;
  /// Narrow factors see b and r divided by two to this power, which keeps them in range.
  int exponent = 0;
  Index non_finite_row = none;
  double backward_error = 0;
  double componentwise_error = 0;
  double error = 0;     ///< what the tolerance bounds
  double scaled_x = 0;  ///< ‖C⁻¹ x‖∞
  double length = 0;    ///< the 2-norm of a probe's normalized vector
};

/// Starts as zeros, and only grows. Errors are the bits of doubles.
struct AsyncRecord {
  unsigned long long worst;  ///< an AsyncOutcome, above the complement of a member
  unsigned long long factorizations;
  unsigned long long right_hand_sides;
  unsigned long long backward_error;
  unsigned long long componentwise_error;
  int refinement_steps;
};

struct Batch {
  BatchRules rules;
  /// Those of one forest are consecutive. Block b works for member b, or for one of its columns.
  const Member* members = nullptr;
  Index member_count = 0;
  int threads = 0;
  const Layout* layouts = nullptr;
  const Role* roles = nullptr;       ///< by Member::index
  MemberFactors* factors = nullptr;  ///< likewise
  void* values = nullptr;
  int* exponents = nullptr;  ///< of the rows, and from `rows` on, of the columns
  Offset rows = 0;
  AsyncRecord* async = nullptr;  ///< null unless the call is asynchronous
};

struct LoadArguments {
  Batch batch;
  Operands source;
  /// Whether members that take no values need their entries too.
  bool is_new_plan = false;
  bool is_afresh = false;
  const double* shift = nullptr;
  int* steps = nullptr;  ///< room like `exponents`
  void* entries = nullptr;
};

/// For the members of one forest.
struct InspectArguments {
  Batch batch;
  const Tally* tally = nullptr;
  const void* pivots = nullptr;  ///< from the first member's on
  const void* factors = nullptr;
  Offset side_size = 0;
  const schedule::Panel* panels = nullptr;
  double perturbation = 0;  ///< rounded as the factors have it
};

struct SolveArguments {
  Batch batch;
  Operation operation = Operation::none;
  Operands b{};
  Operands x{};
  Offset first_column = 0;
  int width = 1;
  int most_steps = 0;
  /// A probe refines A x = 0, and leaves it to the host to stop.
  bool is_probe = false;
  void* work = nullptr;       ///< the sweeps' vectors, `width` interleaved
  void* iterates = nullptr;   ///< x so far: `width` columns of `batch.rows`
  Column* columns = nullptr;  ///< `width` for each Member::index
};

/// Takes the active members' values, checks and scales them, and hands them to the factorization.
void load_members(Context& context, const LoadArguments& arguments);
/// Gives a verdict on each member's new factors, unless Cholesky failed for one of them.
void inspect_members(Context& context, const InspectArguments& arguments);

/// Puts b in the sweeps' vectors.
void start_columns(Context& context, const SolveArguments& arguments);
/// Adds the sweeps' vectors to x. Delivers each x that is good enough, and puts the residuals of
/// the others in the sweeps' vectors.
void improve_columns(Context& context, const SolveArguments& arguments);
/// Puts a scattered vector in the sweeps' for each doubtful member.
void start_probes(Context& context, const SolveArguments& arguments);
/// Divides the sweeps' vector by its largest entry, which goes to Column::scaled_x.
void normalize_probes(Context& context, const SolveArguments& arguments);

}  // namespace corbel::cuda::batch
