// The steps of a reduction, one rank's part at a time, on matrices of many tiles. Whole routines
// of that size would take the emulator too long.
#include "dense/harness.hpp"
#include "dense/spectral/device.hpp"

namespace corbel::cyclic::spectral {
namespace {

using test::Case;
using test::Plain;

/// Host matrices on their way to the back end and back.
class Stage {
 public:
  explicit Stage(Case& c) : case_(c), workspace_(c.mesh()) {}

  Block room(Index rows, Index columns = 1) { return workspace_.block(case_.type, rows, columns); }
  Block put(const Plain& a) {
    const Block block = room(a.rows, a.columns);
    upload_numbers(case_.mesh().queue(), a.values, block);
    return block;
  }
  Plain get(Block a) { return {a.rows, a.columns, download_numbers(case_.mesh().queue(), a)}; }
  template <class Operand>
  Operand operator()(const Operand& a) {
    return exposed(case_.mesh(), a);
  }

 private:
  Case& case_;
  Workspace workspace_;
};

void check_product(Case& c, Action action, const Axis& rows, const Axis& columns) {
  const bool hermitian = action == Action::hermitian;
  Plain local = c.matrix(rows.local_size(), columns.local_size());
  Plain own{rows.size, columns.size};
  for (Index j = 0; j < local.columns; ++j) {
    for (Index i = 0; i < local.rows; ++i) {
      const Index row = rows.global(i);
      const Index column = columns.global(j);
      if (hermitian && row < column) {
        local(i, j) = NAN;
        continue;
      }
      if (hermitian) own(column, row) = std::conj(local(i, j));
      own(row, column) = local(i, j);
    }
  }
  if (action == Action::adjoint) own = own.op(adjoint);
  const Plain outer = c.matrix(own.rows, 11);
  const Plain inner = c.matrix(own.columns, 11);
  const Plain v = c.matrix(own.columns, 1);

  Stage stage(c);
  const Matrix a{stage.put(local), rows, columns};
  const Block blocks[] = {stage.put(outer), stage.put(inner), stage.put(v), stage.room(own.rows)};
  run(c.mesh(), c.type,
      Multiply{{stage(a), action, stage(blocks[0]), stage(blocks[1])},
               stage(blocks[2]),
               stage(blocks[3]),
               stage(stage.room(local.rows, row_sum_count(local.columns))),
               stage(stage.room(local.columns, column_sum_count(local.rows))),
               stage(stage.room(11))});
  const Plain expected = own * v - outer * (inner.op(adjoint) * v);
  EXPECT_TRUE(c.is_small(stage.get(blocks[3]) - expected, expected.norm(), v.rows));
}

TEST(SpectralKernels, ProductsSpanManyTiles) {
  if (test::launched) GTEST_SKIP() << "nothing here communicates";
  constexpr Index n = 560;
  for (const Type type : {Type::real_double, Type::complex_single}) {
    test::on_grid(1, 1, type, [](Case& c) {
      const Axis rows{.size = n, .block = 16, .offset = 5, .source = 1, .ranks = 2, .rank = 0};
      const Axis columns{.size = n, .block = 16, .offset = 5, .source = 0, .ranks = 3, .rank = 2};
      check_product(c, Action::hermitian, Axis::whole(n), Axis::whole(n));
      check_product(c, Action::hermitian, rows, columns);
      check_product(c, Action::plain, rows, columns.from(50));
      check_product(c, Action::adjoint, rows, columns.from(50));
    });
  }
}

TEST(SpectralKernels, ALongReflectorLeavesOneRealEntry) {
  constexpr Index n = 2100;
  test::on_grid(1, 1, Type::complex_double, [](Case& c) {
    const Plain x = c.matrix(n, 1);
    Stage stage(c);
    const Block given = stage.put(x);
    const Block results[] = {stage.room(n), stage.room(1), stage.room(1), stage.room(n),
                             stage.room(n)};
    const auto& [v, tau, beta, w, twin] = results;
    run(c.mesh(), c.type, Reflect{stage(given), stage(v), {}, {}, stage(tau), stage(beta), {}});
    run(c.mesh(), c.type, Complete{stage(given), stage(v), stage(tau), stage(w), stage(twin)});

    const Plain u = stage.get(v);
    const Number t = stage.get(tau)(0, 0);
    const Number dot = (u.op(adjoint) * x)(0, 0);
    const Plain image = stage.get(beta)(0, 0).real() * Plain::identity(n, 1);
    EXPECT_TRUE(c.is_small(x - std::conj(t) * dot * u - image, x.norm(), n));
    EXPECT_TRUE(c.is_small(t * x - std::norm(t) * dot.real() / 2 * u - stage.get(w), x.norm(), n));
    EXPECT_TRUE(stage.get(twin) == stage.get(w));
  });
}

}  // namespace
}  // namespace corbel::cyclic::spectral
