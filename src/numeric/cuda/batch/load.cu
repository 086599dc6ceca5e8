// From the caller's values to the scaled entries of the factorization, in one launch. A member's
// values stay in the cache from step to step, and so does a pattern that many members share.
#include "numeric/cuda/batch/member.cuh"
#include "numeric/cuda/scaling_steps.cuh"

namespace corbel::cuda::batch {
namespace {

template <class V>
class Loader {
 public:
  CORBEL_DEVICE Loader(const LoadArguments& arguments, const Member& member)
      : a_(arguments),
        member_(member),
        layout_(arguments.batch.layouts[member.layout]),
        given_(static_cast<V*>(arguments.batch.values) + member.given),
        values_(static_cast<V*>(arguments.batch.values) + member.ordered) {}

  CORBEL_DEVICE void run(bool takes_values, bool has_values) const {
    Index non_finite = none;
    bool is_asymmetric = false;
    if (takes_values) copy();
    if (has_values) {
      non_finite = put_in_order();
      is_asymmetric = layout_.mirrors != nullptr && lacks_symmetry();
    }
    layout_.method == Method::cholesky ? scale_diagonal(has_values) : equilibrate(has_values);
    scatter(has_values && non_finite == none);

    if (thread_index() != 0 || !has_values) return;
    MemberFactors& record = a_.batch.factors[member_.index];
    record.verdict = is_asymmetric ? Verdict::asymmetric : Verdict::pending;
    if (non_finite != none) record.verdict = Verdict::non_finite;
    record.non_finite = non_finite;
    record.shows_inertia = false;
    ++record.loads;
    if (a_.is_afresh) record.cleared_perturbed = none;
  }

 private:
  [[nodiscard]] CORBEL_DEVICE int* exponents(int side) const {
    return a_.batch.exponents + first_exponent(a_.batch, member_, side);
  }

  CORBEL_DEVICE void copy() const {
    const V* source = static_cast<const V*>(a_.source.of(member_.seat, a_.batch.rules.scalar).data);
    const auto count = static_cast<Index>(member_.seat.values);
#pragma unroll 4
    for (Index k = thread_index(); k < count; k += thread_count()) given_[k] = source[k];
    __syncthreads();
  }

  [[nodiscard]] CORBEL_DEVICE V sum_of_sources(Index place) const {
    const auto term = [&](Index k) {
      const Index source = layout_.map_sources[k];
      return conjugate_if(layout_.conjugated && (source & 1) != 0, given_[source >> 1]);
    };
    if (layout_.map_starts == nullptr) {
      return layout_.map_sources == nullptr ? given_[place] : term(place);
    }
    V sum(0);
    for (Index k = layout_.map_starts[place]; k < layout_.map_starts[place + 1]; ++k)
      sum += term(k);
    return sum;
  }

  /// Returns the first place that holds NaN or Inf, or `none`.
  [[nodiscard]] CORBEL_DEVICE Index put_in_order() const {
    unsigned first[1] = {0};
    const auto look_at = [&](Index place, V value) {
      if (!has_finite_parts(value)) first[0] = max(first[0], key_of_place(place));
    };
    const Index count = layout_.sides[0].starts[layout_.n];
    for (Index place = thread_index(); place < count; place += thread_count()) {
      const V value = sum_of_sources(place);
      if (values_ != given_) values_[place] = value;
      look_at(place, value);
    }
    if (a_.shift != nullptr) {
      __syncthreads();
      for (Index i = thread_index(); i < layout_.n; i += thread_count()) {
        const Index place = layout_.diagonal[i];
        look_at(place, values_[place] += V(static_cast<Real<V>>(a_.shift[i])));
      }
    }
    maxima_in_block(first);
    return place_of_key(first[0]);
  }

  [[nodiscard]] CORBEL_DEVICE V value_at(Index place) const {
    return place == none ? V(0) : values_[place];
  }

  /// By the test of solver/kind.cpp.
  [[nodiscard]] CORBEL_DEVICE bool lacks_symmetry() const {
    const Rows rows = layout_.sides[0];
    const double allowed = asymmetry_epsilons * a_.batch.rules.standards.epsilon;
    const auto diagonal = [&](Index i) { return modulus(value_at(layout_.diagonal[i])); };
    bool differs = false;
    for_each_row(rows, layout_.n, [&](const Share& share) {
      for_each_place(rows, share, [&](Index place, Index column) {
        const V value = values_[place];
        const V mirror =
            conjugate_if(layout_.method != Method::ldlt, value_at(layout_.mirrors[place]));
        if (magnitude(value - mirror) == 0) return;
        const Real<V> size =
            max(max(modulus(value), modulus(mirror)), min(diagonal(share.row), diagonal(column)));
        differs = differs || modulus(value - mirror) > allowed * size;
      });
    });
    return __syncthreads_or(differs) != 0;
  }

  CORBEL_DEVICE void scale_diagonal(bool has_values) const {
    for (Index i = thread_index(); i < layout_.n; i += thread_count()) {
      const double size = has_values ? size_of(real_part(value_at(layout_.diagonal[i]))) : 0;
      exponents(0)[i] = size > 0 ? -half_step(std::ilogb(size)) : 0;
    }
    __syncthreads();
  }

  /// The step that brings each row of a side nearer to size 1. Returns the thread's largest.
  [[nodiscard]] CORBEL_DEVICE int find_steps(int side, int* steps) const {
    constexpr int no_entry = -(1 << 28);
    const Rows rows = layout_.sides[side];
    const int* own = exponents(side);
    const int* other = exponents(1 - side);
    int largest_step = 0;
    for_each_row(rows, layout_.n, [&](const Share& share) {
      int largest = no_entry;
      for_each_place(rows, share, [&](Index place, Index column) {
        const double size = size_of(values_[place]);
        largest = max(largest, size > 0 ? std::ilogb(size) + other[column] : no_entry);
      });
      for (int distance = 1; distance < share.lanes; distance *= 2) {
        largest = max(largest, from_lane(largest, lane_index() ^ distance));
      }
      const int step = largest == no_entry ? 0 : half_step(largest + own[share.row]);
      if (share.leads()) steps[share.row] = step;
      largest_step = max(largest_step, std::abs(step));
    });
    return largest_step;
  }

  /// Ruiz's iteration, as in scaling.cu, but for as long as this member needs.
  CORBEL_DEVICE void equilibrate(bool has_values) const {
    const int sides = layout_.method == Method::lu ? 2 : 1;
    const auto steps = [&](int side) { return a_.steps + first_exponent(a_.batch, member_, side); };
    const auto for_each_exponent = [&](auto&& change) {
      for (int side = 0; side < sides; ++side) {
        int* all = exponents(side);
        for (Index i = thread_index(); i < layout_.n; i += thread_count()) change(side, i, all[i]);
      }
      __syncthreads();
    };
    for_each_exponent([&](int side, Index i, int& exponent) {
      const Index* start = layout_.sides[side].starting_exponents;
      exponent = start != nullptr ? start[i] : 0;
    });
    for (int sweeps = 1; has_values; ++sweeps) {
      int largest[1] = {0};
      for (int side = 0; side < sides; ++side) {
        largest[0] = max(largest[0], find_steps(side, steps(side)));
      }
      maxima_in_block(largest);
      for_each_exponent([&](int side, Index i, int& exponent) { exponent -= steps(side)[i]; });
      if (is_settled_by(sweeps, largest[0])) break;
    }
  }

  /// A member without usable values stands in the forest as the identity, which does no harm.
  CORBEL_DEVICE void scatter(bool is_usable) const {
    const Rows rows = layout_.sides[0];
    const FactorScalars<Wide<V>> entries(a_.batch, a_.entries, member_.first_entry);
    const int* of_rows = exponents(0);
    const int* of_columns = exponents(1);
    for_each_row(rows, layout_.n, [&](const Share& share) {
      for_each_place(rows, share, [&](Index place, Index column) {
        const Index slot = layout_.slots[place];
        if (slot == none) return;
        const int exponent = of_rows[share.row] + of_columns[column];
        entries.set(slot, is_usable ? times_power_of_two(values_[place], exponent)
                                    : Wide<V>(column == share.row ? 1 : 0));
      });
    });
  }

  const LoadArguments& a_;
  const Member& member_;
  const Layout& layout_;
  V* given_;
  V* values_;
};

template <class V>
__global__ void __launch_bounds__(most_threads)
    load_member(const __grid_constant__ LoadArguments a) {
  const Member member = a.batch.members[blockIdx.x];
  const bool is_active = a.batch.roles[member.index].is_active;
  const bool has_values = is_active || a.batch.factors[member.index].verdict != Verdict::no_values;
  if (is_active || a.is_new_plan) Loader<V>(a, member).run(is_active, has_values);
}

}  // namespace

void load_members(Context& context, const LoadArguments& arguments) {
  const auto kernel = visit_scalar(arguments.batch.rules.scalar,
                                   []<class T>(T) { return load_member<OnDevice<T>>; });
  launch_members(context, kernel, arguments, 1, "taking the values of a batch");
}

}  // namespace corbel::cuda::batch
