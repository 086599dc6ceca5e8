// MUMPS, with MPI or without, for every kind of matrix. It takes a Hermitian one as general.
#include <stdexcept>

#include <dmumps_c.h>
#include <zmumps_c.h>

#include "cpu/contenders.hpp"

namespace corbel::bench {
namespace {

enum class Job { start = -1, end = -2, analyse = 1, factor = 2, solve = 3 };

constexpr int default_communicator = -987654;
/// Places in ICNTL, from zero.
constexpr int output_streams = 3;
constexpr int extra_workspace_percent = 13;

template <class T>
class Mumps {
 public:
  static constexpr bool real = std::is_same_v<T, double>;
  std::conditional_t<real, DMUMPS_STRUC_C, ZMUMPS_STRUC_C> data{};

  /// 0 for general, 1 for positive definite, 2 for symmetric.
  explicit Mumps(int symmetry) {
    data.sym = symmetry;
    data.par = 1;
    data.comm_fortran = default_communicator;
    run(Job::start);
    std::fill_n(data.icntl, output_streams, -1);
  }
  Mumps(const Mumps&) = delete;
  Mumps& operator=(const Mumps&) = delete;
  ~Mumps() { run(Job::end); }

  void run(Job job) {
    data.job = static_cast<int>(job);
    if constexpr (real) {
      dmumps_c(&data);
    } else {
      zmumps_c(&data);
    }
  }

  [[nodiscard]] bool lacked_workspace() const { return data.infog[0] == -8 || data.infog[0] == -9; }
  void check() const {
    if (data.infog[0] < 0) throw std::runtime_error("status " + std::to_string(data.infog[0]));
  }
};

}  // namespace

template <class T>
Attempt<T> run_mumps(const Trial<T>& trial) {
  const bool symmetric =
      trial.kind == Kind::symmetric || (Mumps<T>::real && trial.kind != Kind::general);
  SparseMatrix<T> a = symmetric ? lower_triangle(trial.a) : trial.a;
  std::vector<MUMPS_INT> rows;
  for (MUMPS_INT i = 0; i < a.rows; ++i) rows.resize(a.offsets[i + 1], i + 1);
  for (auto& column : a.indices) ++column;
  Outcome<T> outcome{.x = trial.b};

  Mumps<T> mumps(!symmetric ? 0 : (trial.kind == Kind::spd ? 1 : 2));
  mumps.data.n = static_cast<MUMPS_INT>(a.rows);
  mumps.data.nnz = std::ssize(rows);
  mumps.data.irn = rows.data();
  mumps.data.jcn = a.indices.data();
  mumps.data.a = reinterpret_cast<decltype(mumps.data.a)>(a.values.data());
  mumps.data.rhs = reinterpret_cast<decltype(mumps.data.rhs)>(outcome.x.data());
  outcome.analysis = trial.time([&] { mumps.run(Job::analyse); });
  mumps.check();
  // Delayed pivots may outgrow the workspace. Only the attempt that succeeds is counted.
  constexpr int most_attempts = 8;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    outcome.factor = trial.time([&] { mumps.run(Job::factor); });
    if (!mumps.lacked_workspace()) break;
    mumps.data.icntl[extra_workspace_percent] = 3 * mumps.data.icntl[extra_workspace_percent] + 20;
  }
  mumps.check();
  outcome.solve = trial.time([&] { mumps.run(Job::solve); });
  mumps.check();
  return outcome;
}

CORBEL_INSTANTIATE_CONTENDER(run_mumps);

}  // namespace corbel::bench
