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

/// Without a limit, and then under the least that each rank can work with.
template <Scalar T>
void check_hybrid(const std::string& family, Precision precision, int count) {
  const auto a = model_problem<T>(family + "-" + std::to_string(effort(9, 32, 48)));
  on_ranks(count, [&](const Communicator& ranks) {
    SCOPED_TRACE(family);
    Options options = tested();
    options.precision = precision;
    DistributedSolver solver = factored(ranks, a, options);
    expect_solves(solver, ranks, a);
    EXPECT_EQ(solver.report().host_factor_bytes, 0);
    EXPECT_LT(solver.device_minimum(), solver.memory_estimate().device_peak);

    options.memory_limit = solver.device_minimum();
    solver = factored(ranks, a, options);
    expect_solves(solver, ranks, a);
    const Report& report = solver.report();
    EXPECT_EQ(report.device, Device::gpu);
    EXPECT_EQ(report.precision, precision);
    EXPECT_LE(report.rank_peak_bytes.at(ranks.rank()), options.memory_limit);
    EXPECT_GT(report.host_factor_bytes, 0);
    EXPECT_TRUE(mentions(report.steps, "hybrid memory"));

    if (ranks.rank() == 1) --options.memory_limit;
    EXPECT_TRUE(fails(Status::out_of_memory, {"on rank 1", "bytes) of GPU memory"},
                      [&] { factored(ranks, a, options); }));
  });
}

TEST(RanksOnGpus, StayUnderALimitWithHybridMemory) {
  check_hybrid<double>("poisson3d", Precision::mixed, 3);
  check_hybrid<float>("convection3d", Precision::full, 2);
  if (platform().is_emulated) return;
  check_hybrid<double>("kkt3d", Precision::full, 4);
  check_hybrid<Complex>("helmholtz3d", Precision::full, 2);
}

}  // namespace
}  // namespace corbel::test
