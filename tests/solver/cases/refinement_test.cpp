// Refinement and FGMRES, with the factors of a nearby matrix in the place of inaccurate ones.
#include "solver/refinement.hpp"

#include <limits>

#include "solver/fixture.hpp"
#include "solver/ladder.hpp"
#include "solver/system.hpp"

namespace corbel::test {
namespace {

TEST(Refinement, FgmresConvergesWhereRefinementDiverges) {
  constexpr Index n = 60;
  const auto nearby = random_matrix<Complex>(random_pattern(n, 5, 1, false), Symmetry::general,
                                             Diagonal::positive, 1);
  // A change of rank three, far too large for refinement.
  const auto a = changed(nearby, [](Index i, Index j, Complex& value) {
    if (i == j && i % 20 == 0) value *= Complex(-3, i);
  });
  const Settings settings(tested(), std::numeric_limits<double>::epsilon());
  Report report;
  System<Complex> system(make_problem(view_of(nearby).pattern, true, settings), nearby.values,
                         settings, report);
  Ladder<Complex>(system, settings, report).factor(nearby.values, Start::as_analysed);
  system.load(a.values, Start::continued);

  Workbench<Complex>& workbench = system.workbench();
  for (const Operation operation : {Operation::none, Operation::conjugate_transpose}) {
    const DenseMatrix<Complex> b = random_dense<Complex>(n, 1, 1);
    DenseMatrix<Complex> x{n, 1, std::vector<Complex>(n)};
    workbench.copy(b.view(), workbench.b.reserve(1));
    workbench.copy(x.view(), workbench.x.reserve(1));
    Iterate<Complex> iterate{workbench,
                             operation,
                             workbench.b.reserve(1),
                             workbench.x.reserve(1),
                             workbench.r.reserve(1),
                             {Residual{}}};
    iterate.measure(0);
    EXPECT_LE(refine(iterate, settings.standards()), 3);
    EXPECT_GT(error_of(iterate.residuals[0]), 1e-3);
    EXPECT_LE(fgmres(iterate, 0, 1e-14), 8);
    workbench.copy(iterate.x, x.view());
    EXPECT_LE(backward_error(a, b.values, x.values, operation), 1e-14);
  }
}

}  // namespace
}  // namespace corbel::test
