// The factorization keeps one tally for a whole forest. This finds each member's own.
#include "numeric/cuda/batch/member.cuh"

namespace corbel::cuda::batch {
namespace {

/// The largest part, as `size_key` measures it. Infinite for a NaN.
template <class W>
CORBEL_DEVICE double largest_part(W x) {
  if constexpr (has_imaginary_part<W>) {
    return max(largest_part(x.re), largest_part(x.im));
  } else {
    return std::fabs(x) <= DBL_MAX ? std::fabs(x) : HUGE_VAL;
  }
}

/// At least the growth of any member of the forest.
CORBEL_DEVICE double growth_of_forest(const InspectArguments& a, bool is_lu) {
  const auto largest = [&](int side) {
    const unsigned key = a.tally->largest_entry[side] + 1;  // a key may have lost low bits
    const double size = a.batch.rules.factor_scalar.is_single()
                            ? __uint_as_float(key)
                            : __hiloint2double(static_cast<int>(key), 0);
    return key >> 31 != 0 ? HUGE_VAL : max(largest_part(size), double{harmless_entry});
  };
  return largest(0) * largest(is_lu ? 1 : 0);
}

/// The largest entry under the pivot blocks of one side of a member's factors. A warp takes a
/// front.
template <class W>
CORBEL_DEVICE double largest_entry(const InspectArguments& a, const Member& member, Index fronts,
                                   int side) {
  const FactorScalars<W> factors(a.batch, a.factors, side * a.side_size);
  double largest[1] = {harmless_entry};
  for (Index f = warp_index(); f < fronts; f += warp_count()) {
    const schedule::Panel panel = a.panels[member.first_front + f];
    for (Index column = 0; column < panel.pivot_blocks(); ++column) {
      for (Index row = column + 1; row < panel.row_blocks(); ++row) {
        const Index height = panel.block_rows(row);
        for (Index k = lane_index(); k < height * panel.block_rows(column); k += warp_size) {
          const Offset place =
              panel.tile(row, column) + Offset{k / height} * panel.stride(column) + k % height;
          largest[0] = max(largest[0], largest_part(factors.get(place)));
        }
      }
    }
  }
  maxima_in_block(largest);
  return largest[0];
}

struct Pivots {
  Index negative;
  Index perturbed;
  double smallest;
  double largest;
};

template <class W>
CORBEL_DEVICE Pivots survey_pivots(const InspectArguments& a, const Member& member, Index n) {
  const FactorScalars<W> pivots(a.batch, a.pivots, member.first_row - a.batch.members[0].first_row);
  Index counts[2] = {0, 0};
  double extremes[2] = {-HUGE_VAL, 0};
  for (Index k = thread_index(); k < n; k += thread_count()) {
    const W pivot = pivots.get(k);
    const double size = largest_part(pivot);
    counts[0] += real_part(pivot) < 0 ? 1 : 0;
    counts[1] += size == a.perturbation ? 1 : 0;
    extremes[0] = max(extremes[0], -size);
    extremes[1] = max(extremes[1], size);
  }
  sums_in_block(counts);
  maxima_in_block(extremes);
  return {counts[0], counts[1], -extremes[0], extremes[1]};
}

/// As Ladder::review would judge these factors, up to its first change of method.
template <class W>
CORBEL_DEVICE void judge(const InspectArguments& a, const Member& member, MemberFactors& record) {
  const BatchRules& rules = a.batch.rules;
  const Layout& layout = a.batch.layouts[member.layout];
  const bool is_lu = layout.method == Method::lu;
  const Pivots pivots = survey_pivots<W>(a, member, layout.n);
  const Standards& standards = rules.standards;
  const auto is_suspicious = [&](double growth) {
    return pivots.perturbed > 0 || pivots.smallest <= standards.suspicious_pivot(layout.n, growth);
  };

  // The factors are read only if the bound for the whole forest does not settle the matter.
  double growth = growth_of_forest(a, is_lu);
  if (is_suspicious(growth) || !standards.is_modest(growth)) {
    const double lower = largest_entry<W>(a, member, layout.fronts, 0);
    growth = is_lu ? lower * max(largest_entry<W>(a, member, layout.fronts, 1), pivots.largest)
                   : max(lower * lower, pivots.largest);
  }
  record.negative = pivots.negative;
  record.perturbed = pivots.perturbed;
  record.smallest_pivot = pivots.smallest;
  record.is_stable = pivots.perturbed == 0 && standards.is_modest(growth);
  record.shows_inertia = record.is_stable && !is_suspicious(growth);
  const bool is_familiar = pivots.perturbed == record.cleared_perturbed &&
                           pivots.smallest * familiar_margin >= record.cleared_pivot;
  if (layout.method == Method::cholesky && pivots.negative + pivots.perturbed > 0) {
    record.verdict = Verdict::not_definite;
  } else if (growth == HUGE_VAL || (!rules.check && !record.is_stable)) {
    record.verdict = Verdict::unstable;
  } else if (rules.check && is_suspicious(growth) && !is_familiar) {
    // A member with a solver of its own is tested there.
    const bool is_apart = a.batch.roles[member.index].is_apart;
    record.verdict = is_apart ? Verdict::near_singular : Verdict::doubtful;
  } else {
    record.verdict = Verdict::sound;
  }
}

template <class W>
__global__ void __launch_bounds__(most_threads)
    inspect_member(const __grid_constant__ InspectArguments a) {
  const Member member = a.batch.members[blockIdx.x];
  MemberFactors record = a.batch.factors[member.index];
  // A pivot on which Cholesky fails becomes 1, and cannot be told from the others.
  const bool is_known = a.tally->failed_position == 0 && a.tally->abort == 0;
  if (record.verdict == Verdict::pending && is_known) judge<W>(a, member, record);
  __syncthreads();
  if (thread_index() != 0) return;
  a.batch.factors[member.index] = record;
  if (a.batch.async == nullptr || !a.batch.roles[member.index].is_active) return;
  atomicAdd(&a.batch.async->factorizations, 1ULL);
  note_async(a.batch, member, outcome_of(record.verdict));
}

}  // namespace

void inspect_members(Context& context, const InspectArguments& arguments) {
  const bool is_complex = arguments.batch.rules.scalar.is_complex;
  launch_members(context, is_complex ? inspect_member<Complex<double>> : inspect_member<double>,
                 arguments, 1, "inspecting the factors of a batch");
}

}  // namespace corbel::cuda::batch
