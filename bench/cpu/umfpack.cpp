// UMFPACK, for every kind of matrix.
#include <stdexcept>

#include <umfpack.h>

#include "cpu/contenders.hpp"

namespace corbel::bench {
namespace {

void check(SuiteSparse_long status) {
  if (status != UMFPACK_OK) throw std::runtime_error("status " + std::to_string(status));
}

/// A Symbolic or Numeric object.
struct Handle {
  void (*release)(void**);
  void* object = nullptr;

  ~Handle() { release(&object); }
};

}  // namespace

// The complex routines take interleaved values where the array of imaginary parts is null.
template <class T>
Attempt<T> run_umfpack(const Trial<T>& trial) {
  constexpr bool real = std::is_same_v<T, double>;
  const Columns<T, SuiteSparse_long> a(trial.a);
  Outcome<T> outcome{.x = trial.b};
  const auto n = trial.a.rows;
  const auto* starts = a.starts.data();
  const auto* rows = a.rows.data();
  const auto* values = reinterpret_cast<const double*>(a.values.data());
  const auto* b = reinterpret_cast<const double*>(trial.b.data());
  auto* x = reinterpret_cast<double*>(outcome.x.data());

  Handle symbolic{real ? umfpack_dl_free_symbolic : umfpack_zl_free_symbolic};
  Handle numeric{real ? umfpack_dl_free_numeric : umfpack_zl_free_numeric};
  outcome.analysis = trial.time([&] {
    check(real ? umfpack_dl_symbolic(n, n, starts, rows, values, &symbolic.object, nullptr, nullptr)
               : umfpack_zl_symbolic(n, n, starts, rows, values, nullptr, &symbolic.object, nullptr,
                                     nullptr));
  });
  outcome.factor = trial.time([&] {
    check(real ? umfpack_dl_numeric(starts, rows, values, symbolic.object, &numeric.object, nullptr,
                                    nullptr)
               : umfpack_zl_numeric(starts, rows, values, nullptr, symbolic.object, &numeric.object,
                                    nullptr, nullptr));
  });
  outcome.solve = trial.time([&] {
    check(real ? umfpack_dl_solve(UMFPACK_A, starts, rows, values, x, b, numeric.object, nullptr,
                                  nullptr)
               : umfpack_zl_solve(UMFPACK_A, starts, rows, values, nullptr, x, nullptr, b, nullptr,
                                  numeric.object, nullptr, nullptr));
  });
  return outcome;
}

CORBEL_INSTANTIATE_CONTENDER(run_umfpack);

}  // namespace corbel::bench
