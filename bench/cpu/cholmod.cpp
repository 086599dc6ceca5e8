// CHOLMOD, for positive definite matrices.
#include <stdexcept>

#include <cholmod.h>

#include "cpu/contenders.hpp"

namespace corbel::bench {
namespace {

struct Cholmod {
  cholmod_common common{};
  cholmod_factor* factor = nullptr;
  cholmod_dense* x = nullptr;

  Cholmod() {
    cholmod_l_start(&common);
    common.print = 0;
  }
  Cholmod(const Cholmod&) = delete;
  Cholmod& operator=(const Cholmod&) = delete;
  ~Cholmod() {
    cholmod_l_free_dense(&x, &common);
    cholmod_l_free_factor(&factor, &common);
    cholmod_l_finish(&common);
  }

  void check() const {
    if (common.status == CHOLMOD_OK) return;
    throw std::runtime_error("status " + std::to_string(common.status));
  }
};

}  // namespace

template <class T>
Attempt<T> run_cholmod(const Trial<T>& trial) {
  if (trial.kind != Kind::spd) return std::nullopt;
  const std::size_t n = trial.b.size();
  Columns<T, SuiteSparse_long> lower(lower_triangle(trial.a));
  cholmod_sparse a{};
  a.nrow = a.ncol = n;
  a.nzmax = lower.values.size();
  a.p = lower.starts.data();
  a.i = lower.rows.data();
  a.x = lower.values.data();
  a.stype = -1;
  a.itype = CHOLMOD_LONG;
  a.xtype = std::is_same_v<T, double> ? CHOLMOD_REAL : CHOLMOD_COMPLEX;
  a.sorted = a.packed = 1;
  Outcome<T> outcome{.x = trial.b};
  cholmod_dense b{n, 1, n, n, outcome.x.data(), nullptr, a.xtype, CHOLMOD_DOUBLE};

  Cholmod state;
  outcome.analysis = trial.time([&] { state.factor = cholmod_l_analyze(&a, &state.common); });
  state.check();
  outcome.factor = trial.time([&] { cholmod_l_factorize(&a, state.factor, &state.common); });
  state.check();
  outcome.solve =
      trial.time([&] { state.x = cholmod_l_solve(CHOLMOD_A, state.factor, &b, &state.common); });
  state.check();
  std::copy_n(static_cast<const T*>(state.x->x), n, outcome.x.begin());
  return outcome;
}

CORBEL_INSTANTIATE_CONTENDER(run_cholmod);

}  // namespace corbel::bench
