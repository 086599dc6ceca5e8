/* The distributed solver through the C API, on as many ranks as were started. */
#include <math.h>

#include "check.h"

enum { n = 40 };

/* Some rows of the matrix with 2 on its diagonal and -1 beside it, whose determinant is n + 1. */
typedef struct {
  int32_t offsets[n + 1];
  int32_t columns[3 * n];
  double values[3 * n];
  corbel_pattern* pattern;
} Rows;

static void make_rows(int first, int count, Rows* rows) {
  int entries = 0;
  rows->offsets[0] = 0;
  for (int i = first; i < first + count; ++i) {
    for (int j = i > 0 ? i - 1 : 0; j <= i + 1 && j < n; ++j) {
      rows->columns[entries] = j;
      rows->values[entries++] = i == j ? 2 : -1;
    }
    rows->offsets[i - first + 1] = entries;
  }
  OK(corbel_pattern_create(CORBEL_CSR, n, entries, CORBEL_INT32, rows->offsets, CORBEL_INT32,
                           rows->columns, &rows->pattern));
}

static void check_ranks(const corbel_communicator* world) {
  const int rank = corbel_communicator_rank(world);
  const int size = corbel_communicator_size(world);
  const int first = n * rank / size;
  const int count = n * (rank + 1) / size - first;
  Rows rows;
  make_rows(first, count, &rows);
  corbel_distributed* solver;
  REFUSED(corbel_distributed_create(world, rank == 0 ? 9 : CORBEL_DOUBLE, NULL,
                                    CORBEL_OVERLAP_REFUSED, &solver),
          "scalar type");
  OK(corbel_distributed_create(world, CORBEL_DOUBLE, NULL, CORBEL_OVERLAP_REFUSED, &solver));
  OK(corbel_distributed_analyse(solver, rows.pattern, first, count, NULL));
  REFUSED(corbel_distributed_factor(solver, rank == 0 ? NULL : rows.values), "0 values");
  OK(corbel_distributed_factor(solver, rows.values));
  OK(corbel_distributed_refactor(solver, rows.values));

  /* x is all ones. */
  const double b[n] = {[0] = 1, [n - 1] = 1};
  double x[n];
  REFUSED(corbel_distributed_solve(solver, rank == 0 ? 9 : CORBEL_NO_TRANSPOSE, 1, first, count,
                                   b + first, n, 0, n, x, n),
          "operation");
  OK(corbel_distributed_solve(solver, CORBEL_TRANSPOSE, 1, first, count, b + first, n, 0, n, x, n));
  for (int i = 0; i < n; ++i) EXPECT(fabs(x[i] - 1) < 1e-12);

  int64_t positive;
  int64_t host_peak;
  double number;
  OK(corbel_distributed_inertia(solver, &positive, NULL, NULL));
  EXPECT(positive == n);
  OK(corbel_distributed_log_determinant(solver, NULL, &number));
  EXPECT(fabs(number - log(n + 1)) < 1e-12);
  OK(corbel_distributed_condition_estimate(solver, &number));
  EXPECT(fabs(number - n * (n + 2) / 2.0) < 1e-6);
  OK(corbel_distributed_memory_estimate(solver, NULL, NULL, NULL, &host_peak));
  EXPECT(host_peak > 0);
  int64_t least = -1;
  OK(corbel_distributed_device_minimum(solver, &least));
  EXPECT(least == 0);

  corbel_report* report;
  int ranks;
  const int64_t* peaks;
  OK(corbel_distributed_report(solver, &report));
  OK(corbel_report_rank_peak_bytes(report, &ranks, &peaks));
  EXPECT(ranks == size && peaks[rank] > 0);
  corbel_report_destroy(report);
  corbel_distributed_destroy(solver);
  corbel_pattern_destroy(rows.pattern);
}

static void check_one_process(void) {
  Rows rows;
  make_rows(0, n, &rows);
  corbel_options* options;
  corbel_sparse* solver;
  OK(corbel_options_create(&options));
  OK(corbel_options_set_device(options, CORBEL_DEVICE_CPU));
  OK(corbel_sparse_create(CORBEL_DOUBLE, options, &solver));
  OK(corbel_sparse_analyse(solver, rows.pattern, rows.values));
  int64_t bytes[2];
  double flops[2];
  OK(corbel_sparse_estimate_ranks(solver, 2, bytes, NULL, flops, NULL));
  EXPECT(bytes[0] > 0 && bytes[1] > 0 && flops[0] + flops[1] > 0);
  OK(corbel_sparse_device_minimum(solver, bytes));
  EXPECT(bytes[0] == 0);
  corbel_sparse_destroy(solver);

  const int devices[] = {0, 0};
  corbel_report* report;
  int ranks;
  OK(corbel_options_set_devices(options, 2, devices));
  OK(corbel_sparse_create(CORBEL_DOUBLE, options, &solver));
  OK(corbel_sparse_analyse(solver, rows.pattern, rows.values));
  OK(corbel_sparse_factor(solver, rows.values));
  OK(corbel_sparse_report(solver, &report));
  OK(corbel_report_rank_peak_bytes(report, &ranks, NULL));
  EXPECT(ranks == 2);
  EXPECT(take_integer(report, CORBEL_REPORT_HOST_FACTOR_BYTES) == 0);
  corbel_sparse_destroy(solver);
  corbel_options_destroy(options);
  corbel_pattern_destroy(rows.pattern);
}

int main(void) {
  corbel_communicator* world;
  OK(corbel_communicator_from_launcher(CORBEL_DEVICE_CPU, &world));
  check_ranks(world);
  corbel_communicator_destroy(world);
  check_one_process();
  return exit_status();
}
