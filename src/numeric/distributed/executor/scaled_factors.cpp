#include "numeric/distributed/executor/scaled_factors.hpp"

#include <array>

#include "numeric/cpu/matrix.hpp"
#include "numeric/cpu/scaled_factors.hpp"

namespace corbel::distributed {
namespace {

/// Right-hand sides in one sweep.
constexpr int sweep_width = 32;

comm::Route route_to_rows(const comm::Group& group, const Cross& cross,
                          const Array<Index>& positions, const Array<Index>& order, int threads) {
  return {group, std::ssize(positions),
          [&](Offset k) { return cross.rows.address(order[positions[k]]); }, threads};
}

/// The factors are in type F.
template <class T, class F>
class ScaledFactorsIn final : public ScaledFactors<T> {
 public:
  ScaledFactorsIn(const RankSetup& setup, std::shared_ptr<const Assignment> assignment)
      : setup_(setup),
        cross_(*setup.cross),
        assignment_(std::move(assignment)),
        factors_(make_factors(setup.communicator, assignment_->share, cyclic::type_of<F>,
                              setup.device, setup.settings, setup.budget)) {}

  FactorSummary factor(std::span<const T> values, const Scaling& scaling,
                       const FactorRequest& request) override {
    const Pattern& pattern = *cross_.pattern;
    const Offset first = cross_.first_own_entry();
    cpu::Buffer<F> own;
    own.reserve(*setup_.budget, cross_.own_entries());
    parallel_for(setup_.settings.threads, cross_.own, cpu::row_grain, [&](Index row) {
      const Index i = cross_.first_own + row;
      for (Offset k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k) {
        const int exponent = scaling.rows[i] + scaling.columns[pattern.columns[k]];
        own[k - first] = static_cast<F>(cpu::scaled(Wide(values[k]), exponent));
      }
    });
    F* entries = entries_.reserve(*setup_.budget, std::ssize(assignment_->share->sources));
    assignment_->entries.fetch(own.data(), entries);
    own.release();
    return factors_->factor(entries, request);
  }

  void apply_inverse(Operation operation, const Scaling& scaling, DenseView<const T> b,
                     DenseView<T> x, bool add) override {
    Side equations{&assignment_->rows, scaling.rows.data() + cross_.first_own};
    Side unknowns{&assignment_->unknowns(), scaling.columns.data() + cross_.first_own};
    if (operation != Operation::none) std::swap(equations, unknowns);
    for (Offset first = 0; first < b.columns; first += sweep_width) {
      const int count = static_cast<int>(std::min<Offset>(sweep_width, b.columns - first));
      F* vectors =
          vectors_.reserve(*setup_.budget, std::ssize(assignment_->share->positions) * count);
      const Shifts shifts =
          gather(equations, {b.data + first * b.stride, b.rows, count, b.stride}, vectors);
      factors_->solve(vectors, count, operation);
      scatter(unknowns, vectors, shifts, {x.data + first * x.stride, x.rows, count, x.stride}, add);
    }
  }

  RankFactors& factors() override { return *factors_; }

 private:
  using Wide = DoubleOf<T>;
  using Shifts = std::array<int, sweep_width>;

  struct Side {
    const comm::Route* route;
    const int* exponents;
  };

  Shifts normalizing_shifts(DenseView<const T> b, const int* exponents) const {
    Shifts shifts{};
    parallel_for(setup_.settings.threads, b.columns, 1, [&](Offset v) {
      int top = cpu::no_exponent;
      for (Offset i = 0; i < b.rows; ++i) {
        top = std::max(top, cpu::exponent_of(b.data[i + v * b.stride]) + exponents[i]);
      }
      shifts[v] = top;
    });
    comm::Group(setup_.communicator).all_reduce(shifts.data(), b.columns, std::ranges::max);
    for (int& shift : shifts) shift = cpu::shift_into_range<F>(shift);
    return shifts;
  }

  Shifts gather(Side side, DenseView<const T> b, F* vectors) const {
    const Shifts shifts = normalizing_shifts(b, side.exponents);
    const int count = static_cast<int>(b.columns);
    side.route->template fetch<F>(
        count,
        [&](Offset i, F* row) {
          for (int v = 0; v < count; ++v) {
            const Wide value = b.data[i + v * b.stride];
            row[v] = static_cast<F>(cpu::scaled(value, side.exponents[i] + shifts[v]));
          }
        },
        [&](Offset k, const F* row) { std::copy_n(row, count, vectors + k * count); });
    return shifts;
  }

  void scatter(Side side, const F* vectors, const Shifts& shifts, DenseView<T> x, bool add) const {
    const int count = static_cast<int>(x.columns);
    side.route->template send<F>(
        count, [&](Offset k, F* row) { std::copy_n(vectors + k * count, count, row); },
        [&](Offset i, const F* row) {
          for (int v = 0; v < count; ++v) {
            const Wide value = cpu::scaled(Wide(row[v]), side.exponents[i] - shifts[v]);
            T& target = x.data[i + v * x.stride];
            target = static_cast<T>(add ? Wide(target) + value : value);
          }
        });
  }

  const RankSetup& setup_;
  const Cross& cross_;
  std::shared_ptr<const Assignment> assignment_;
  std::unique_ptr<RankFactors> factors_;
  cpu::Buffer<F> entries_;
  cpu::Buffer<F> vectors_;
};

}  // namespace

Assignment::Assignment(const comm::Group& group, const Cross& cross, const Structure& structure,
                       std::shared_ptr<const distribution::Share> its_share, int threads)
    : share(std::move(its_share)),
      entries(
          group, std::ssize(share->sources),
          [&](Offset k) { return cross.entries.address(share->sources[k]); }, threads),
      rows(route_to_rows(group, cross, share->positions, structure.row_order, threads)) {
  if (structure.column_order == structure.row_order) return;
  columns = route_to_rows(group, cross, share->positions, structure.column_order, threads);
}

Offset Assignment::bytes() const {
  return distribution::packed_size(*share) + entries.bytes() + rows.bytes() +
         (columns ? columns->bytes() : 0);
}

template <class T>
std::unique_ptr<ScaledFactors<T>> make_scaled_factors(const RankSetup& setup,
                                                      std::shared_ptr<const Assignment> assignment,
                                                      Precision precision) {
  if (precision == Precision::mixed) {
    return std::make_unique<ScaledFactorsIn<T, SingleOf<T>>>(setup, std::move(assignment));
  }
  return std::make_unique<ScaledFactorsIn<T, T>>(setup, std::move(assignment));
}

#define INSTANTIATE(T)                                            \
  template std::unique_ptr<ScaledFactors<T>> make_scaled_factors( \
      const RankSetup&, std::shared_ptr<const Assignment>, Precision);
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::distributed
