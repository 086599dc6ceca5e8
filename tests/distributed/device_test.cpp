// What needs a GPU: the caller's arrays in its memory, and a limit on that.
#include "distributed/ranks.hpp"
#include "solver/device_array.hpp"

namespace corbel::test {
namespace {

TEST(RanksOnGpus, TakeArraysInDeviceMemory) {
  const auto a = random_spd<double>(80, 1);
  const std::vector<double> b = random_dense<double>(80, 2, 2).values;
  on_ranks(2, [&](const Communicator& ranks) {
    const Slab mine(a, uneven_range(80, ranks), Triangle::lower);
    const DeviceArray offsets(mine.offsets);
    const DeviceArray indices(mine.indices);
    const DeviceArray values(mine.values);
    const DeviceArray given(b);
    const DeviceArray x(std::vector<double>(b.size()));
    DistributedSolver<double> solver(ranks, tested());
    solver.analyse({{Format::csr, 80, offsets.span(), indices.span(), 0, Triangle::lower}},
                   mine.rows);
    solver.factor(values.span());
    solver.solve({given.span().data() + mine.rows.first, mine.rows.count, 2, 80}, mine.rows.first,
                 x.view(80), 0);
    EXPECT_LE(backward_error(a, b, x.to_host()), 1e-14);
  });
}

TEST(RanksOnGpus, StayUnderALimitWithHybridMemory) {
  const Index side = effort(60, 700, 700);
  const auto a = laplacian(side, side, 1);
  on_ranks(2, [&](const Communicator& ranks) {
    const MemoryEstimate unlimited = factored(ranks, a).memory_estimate();
    EXPECT_LT(unlimited.device_minimum, unlimited.device_peak);
    Options options = tested();
    options.memory_limit = unlimited.device_minimum;
    DistributedSolver solver = factored(ranks, a, options);
    expect_solves(solver, ranks, a);
    EXPECT_LE(solver.report().rank_peak_bytes.at(ranks.rank()), options.memory_limit);
    EXPECT_GT(solver.report().host_factor_bytes, 0);
    EXPECT_TRUE(mentions(solver.report().steps, "hybrid memory"));
  });
}

}  // namespace
}  // namespace corbel::test
