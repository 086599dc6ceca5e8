#include "numeric/cuda/record.hpp"

#include <bit>
#include <limits>

#include "numeric/cuda/elementwise.cuh"
#include "numeric/cuda/factor/arguments.cuh"

namespace corbel::cuda {

/// Starts as zeros and only grows, as a Tally does.
struct DeviceRecord::Figures {
  Tally worst;
  unsigned long long factorizations;
  unsigned long long right_hand_sides;
  OrderedBits backward_error;
  OrderedBits scaled_error;
  OrderedBits componentwise;
  OrderedBits x_over_b;
  OrderedBits r_over_b;
  int refinement_steps;
  unsigned has_non_finite_value;
  unsigned has_non_finite_b;
};

namespace {

using Figures = DeviceRecord::Figures;

struct FactorizationArguments {
  const Tally* tally;
  FirstPlace* non_finite;
  Figures* figures;
};

/// One thread.
__global__ void record_factorization(const FactorizationArguments a) {
  const auto keep_larger = [](unsigned& worst, unsigned found) { worst = max(worst, found); };
  Tally& worst = a.figures->worst;
  const Tally& tally = *a.tally;
  keep_larger(worst.abort, tally.abort);
  keep_larger(worst.failed_position, tally.failed_position);
  keep_larger(worst.smallest_pivot, tally.smallest_pivot);
  keep_larger(worst.largest_entry[0], tally.largest_entry[0]);
  keep_larger(worst.largest_entry[1], tally.largest_entry[1]);
  keep_larger(worst.perturbed, tally.perturbed);
  ++a.figures->factorizations;
  if (*a.non_finite != no_place) a.figures->has_non_finite_value = 1;
  *a.non_finite = no_place;
}

struct CheckArguments {
  DeviceResiduals residuals;
  unsigned* words;
  Offset words_per_column;
  Offset stride;
  Offset columns;
  int step;
  double aim;
  Figures* figures;
};

/// A thread takes one word of r. A NaN meets no aim.
__global__ void hold_finished_columns(const CheckArguments a) {
  const Offset column = global_thread() / a.words_per_column;
  const Offset word = global_thread() % a.words_per_column;
  if (column >= a.columns) return;
  const double* measures = a.residuals.measures + column * measure_count;
  if (measures[backward_error] <= a.aim && measures[scaled_error] <= a.aim) {
    a.words[column * a.stride + word] = 0;
  } else if (word == 0) {
    atomicMax(&a.figures->refinement_steps, a.step + 1);
  }
}

/// A thread records one column.
__global__ void record_columns(const CheckArguments a) {
  const Offset column = global_thread();
  if (column >= a.columns) return;
  const auto keep_larger = [](OrderedBits& worst, double size) {
    atomicMax(&worst, static_cast<OrderedBits>(__double_as_longlong(size)));
  };
  const double* measures = a.residuals.measures + column * measure_count;
  const VectorNorms x = a.residuals.norms[column];
  const double b = measures[scaled_b];
  const auto over_b = [b](double size) { return size == 0 ? 0 : size / b; };
  Figures& figures = *a.figures;
  keep_larger(figures.backward_error,
              has_finite_parts(x.plain) ? measures[backward_error] : HUGE_VAL);
  keep_larger(figures.scaled_error, measures[scaled_error]);
  keep_larger(figures.componentwise, measures[componentwise]);
  keep_larger(figures.x_over_b, over_b(x.scaled));
  keep_larger(figures.r_over_b, over_b(measures[scaled_r]));
  if (!has_finite_parts(b)) atomicMax(&figures.has_non_finite_b, 1U);
  atomicAdd(&figures.right_hand_sides, 1ULL);
}

double size_of(OrderedBits bits) {
  const auto size = std::bit_cast<double>(bits);
  return std::isnan(size) ? std::numeric_limits<double>::infinity() : size;
}

}  // namespace

Figures* DeviceRecord::figures() {
  if (figures_.data() == nullptr) {
    context_.fill(figures_.reserve(sizeof(Figures)), 0, sizeof(Figures));
  }
  return reinterpret_cast<Figures*>(figures_.data());
}

void DeviceRecord::add_factorization(const DeviceOutcome& outcome, Method method) {
  method_ = method;
  summarize_ = outcome.summarize;
  check(launch(record_factorization, {}, context_.stream(),
               {outcome.tally, outcome.non_finite, figures()}),
        "recording the factorization");
}

void DeviceRecord::add_check(const DeviceResiduals& residuals, DenseView<unsigned> r,
                             CheckStep step) {
  launch_elementwise(
      context_, step.is_last ? record_columns : hold_finished_columns,
      step.is_last ? r.columns : r.rows * r.columns,
      {residuals, r.data, r.rows, r.stride, r.columns, step.step, step.aim, figures()},
      "recording the check");
}

Record DeviceRecord::take() {
  // The wait comes last, so that a graph launched next, on any stream, finds the record cleared.
  const Figures* downloaded = context_.download_later<Figures>(figures());
  context_.fill(figures(), 0, sizeof(Figures));
  context_.finish();
  const Figures& found = *downloaded;
  return {.factorizations = static_cast<Offset>(found.factorizations),
          .factors = found.factorizations > 0 ? summarize_(found.worst, method_, Pivoting::local)
                                              : FactorSummary{},
          .has_non_finite_value = found.has_non_finite_value != 0,
          .right_hand_sides = static_cast<Offset>(found.right_hand_sides),
          .has_non_finite_b = found.has_non_finite_b != 0,
          .backward_error = size_of(found.backward_error),
          .scaled_error = size_of(found.scaled_error),
          .componentwise = size_of(found.componentwise),
          .x_over_b = size_of(found.x_over_b),
          .r_over_b = size_of(found.r_over_b),
          .refinement_steps = found.refinement_steps};
}

}  // namespace corbel::cuda
