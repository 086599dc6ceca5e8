// The inverse iteration that starts a test for singularity, in the sweeps' own vector.
#include "numeric/cuda/batch/member.cuh"

namespace corbel::cuda::batch {
namespace {

/// In (-1, 1), by the finalizer of MurmurHash3.
CORBEL_DEVICE double scattered(unsigned k) {
  k = (k ^ k >> 16) * 0x85ebca6bU;
  k = (k ^ k >> 13) * 0xc2b2ae35U;
  return (static_cast<double>(k ^ k >> 16) + 0.5) * 0x1p-31 - 1;
}

template <class W>
__global__ void __launch_bounds__(most_threads)
    start_probe(const __grid_constant__ SolveArguments a) {
  const Member member = a.batch.members[blockIdx.x];
  const FactorScalars<W> work(a.batch, a.work, member.first_row);
  const bool is_probed = a.batch.factors[member.index].verdict == Verdict::doubtful;
  for (Index i = thread_index(); i < member.seat.rows; i += thread_count()) {
    work.set(i, W(is_probed ? scattered(i + 1) : 0));
  }
  if (thread_index() != 0) return;
  a.columns[member.index] = {.state = is_probed ? Column::State::running : Column::State::idle};
}

template <class W>
__global__ void __launch_bounds__(most_threads)
    normalize_probe(const __grid_constant__ SolveArguments a) {
  const Member member = a.batch.members[blockIdx.x];
  Column& column = a.columns[member.index];
  if (column.state != Column::State::running) return;
  const FactorScalars<W> work(a.batch, a.work, member.first_row);
  OrderedBits largest[1] = {0};
  for (Index i = thread_index(); i < member.seat.rows; i += thread_count()) {
    raise_to(largest[0], modulus(work.get(i)));
  }
  maxima_in_block(largest);
  const double size = size_from(largest[0]);
  double squares[1] = {0};
  for (Index i = thread_index(); i < member.seat.rows; i += thread_count()) {
    const W entry = work.get(i) * (1 / size);
    work.set(i, entry);
    squares[0] += real_part(conjugate_if(true, entry) * entry);
  }
  sums_in_block(squares);
  if (thread_index() != 0) return;
  column.scaled_x = size;
  column.length = std::sqrt(squares[0]);
}

}  // namespace

void start_probes(Context& context, const SolveArguments& arguments) {
  const bool is_complex = arguments.batch.rules.scalar.is_complex;
  launch_members(context, is_complex ? start_probe<Complex<double>> : start_probe<double>,
                 arguments, 1, "testing for singularity");
}

void normalize_probes(Context& context, const SolveArguments& arguments) {
  const bool is_complex = arguments.batch.rules.scalar.is_complex;
  launch_members(context, is_complex ? normalize_probe<Complex<double>> : normalize_probe<double>,
                 arguments, 1, "testing for singularity");
}

}  // namespace corbel::cuda::batch
