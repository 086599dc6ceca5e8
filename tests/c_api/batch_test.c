/* Batches of 2 x 2 and 1 x 1 matrices. */
#include <math.h>
#include <stddef.h>

#include "check.h"

static const int32_t offsets[] = {0, 2, 4}, columns[] = {0, 1, 0, 1};
static const int32_t lone_offsets[] = {0, 1};

static void uniform_members_fail_alone(corbel_batch* batch) {
  double values[] = {2, 1, 1, 2, /**/ 1, 1, 1, 1, /**/ 1, 2, 2, 1};
  const double b[] = {4, 5, /**/ 3, 4, /**/ 5, 4}, solution[] = {1, 2};
  double x[6] = {0};
  corbel_status outcomes[3] = {0};
  corbel_pattern* pattern = make_pattern(2, offsets, columns);
  OK(corbel_batch_analyse(batch, 3, pattern, NULL));
  corbel_pattern_destroy(pattern);
  OK(corbel_batch_factor(batch, values));
  FAILS(corbel_batch_solve(batch, CORBEL_NO_TRANSPOSE, 1, b, 2, x, 2), CORBEL_SINGULAR, "member");
  OK(corbel_batch_outcomes(batch, outcomes));
  EXPECT(outcomes[0] == CORBEL_OK && outcomes[1] == CORBEL_SINGULAR && outcomes[2] == CORBEL_OK);
  EXPECT(are_near(x, solution, 2) && isnan(x[2]) && are_near(x + 4, solution, 2));
  corbel_report* report = NULL;
  OK(corbel_batch_member_report(batch, 1, &report));
  EXPECT(take_integer(report, CORBEL_REPORT_STATUS) == CORBEL_SINGULAR);

  corbel_sparse* member = NULL;
  double sign = 0, magnitude = 0;
  int64_t negative = 0;
  OK(corbel_batch_inertia(batch, 2, NULL, &negative, NULL));
  OK(corbel_batch_solver(batch, 1, &member));
  REFUSED(corbel_sparse_factor(member, values), "through its batch");
  values[4] = -1, values[5] = 2, values[6] = 2;
  x[0] = 0;
  OK(corbel_batch_set_active(batch, (const uint8_t[]){0, 1, 0}));
  OK(corbel_batch_refactor(batch, values));
  OK(corbel_batch_solve(batch, CORBEL_NO_TRANSPOSE, 1, b, 2, x, 2));
  EXPECT(negative == 1 && x[0] == 0 && are_near(x + 2, solution, 2));
  OK(corbel_batch_set_active(batch, NULL));
  OK(corbel_batch_factor(batch, values));
  OK(corbel_sparse_log_determinant(member, &sign, &magnitude));
  EXPECT(sign == -1 && fabs(magnitude - log(5)) < 1e-12);
  corbel_sparse_destroy(member);

  int64_t generation = -1, bytes = 0;
  x[4] = 0;
  OK(corbel_batch_refactor_async(batch, values));
  OK(corbel_batch_solve_async(batch, CORBEL_NO_TRANSPOSE, 1, b, 2, x, 2));
  OK(corbel_batch_async_status(batch, NULL));
  OK(corbel_batch_generation(batch, &generation));
  OK(corbel_batch_memory_estimate(batch, NULL, NULL, NULL, &bytes));
  EXPECT(are_near(x + 4, solution, 2) && generation >= 0 && bytes > 0);
  REFUSED(corbel_batch_set_tolerance(batch, -1), "tolerance");
  REFUSED(corbel_batch_solver(batch, 3, &member), "3");
  EXPECT(member == NULL);
}

static void nonuniform_members_have_their_own_arrays(corbel_batch* batch) {
  corbel_pattern *pair = make_pattern(2, offsets, columns),
                 *lone = make_pattern(1, lone_offsets, columns);
  const corbel_pattern* patterns[] = {pair, lone};
  const double pair_values[] = {2, 1, 0, 3}, lone_values[] = {4};
  const void* values[] = {pair_values, lone_values};
  double pair_x[] = {2, 7}, lone_x[] = {4, 8};
  const double solution[] = {1, 2};
  const void* b[] = {pair_x, lone_x};
  void* x[] = {pair_x, lone_x};
  const int64_t counts[] = {1, 2}, strides[] = {2, 1};
  OK(corbel_batch_analyse_each(batch, 2, patterns, values));
  OK(corbel_batch_set_stream(batch, NULL));
  OK(corbel_batch_factor_each(batch, values));
  OK(corbel_batch_refactor_each(batch, values));
  OK(corbel_batch_solve_each(batch, CORBEL_TRANSPOSE, counts, b, strides, x, strides));
  EXPECT(are_near(pair_x, solution, 2) && are_near(lone_x, solution, 2));
  const double all_b[] = {4, 6, 12}, all_x[] = {1, 2, 3};
  double waited[3], enqueued[3];
  OK(corbel_batch_solve_stacked(batch, CORBEL_NO_TRANSPOSE, 1, all_b, 3, waited, 3));
  OK(corbel_batch_solve_stacked_async(batch, CORBEL_NO_TRANSPOSE, 1, all_b, 3, enqueued, 3));
  OK(corbel_batch_async_status(batch, NULL));
  EXPECT(are_near(waited, all_x, 3) && are_near(enqueued, all_x, 3));
  corbel_report* report = NULL;
  OK(corbel_batch_report(batch, &report));
  EXPECT(take_integer(report, CORBEL_REPORT_N) == 3);

  REFUSED(corbel_batch_factor_each(batch, NULL), "null");
  REFUSED(corbel_batch_solve_each(batch, 0, NULL, b, strides, x, strides), "columns is null");
  REFUSED(corbel_batch_analyse(batch, -1, pair, NULL), "-1");
  patterns[1] = NULL;
  REFUSED(corbel_batch_analyse_each(batch, 2, patterns, NULL), "pattern is null");
  corbel_pattern_destroy(pair);
  corbel_pattern_destroy(lone);
}

int main(void) {
  corbel_batch* batch = NULL;
  OK(corbel_batch_create(CORBEL_DOUBLE, NULL, &batch));
  REFUSED(corbel_batch_factor(batch, NULL), "analyse");
  REFUSED(corbel_batch_factor(NULL, NULL), "batch is null");
  uniform_members_fail_alone(batch);
  nonuniform_members_have_their_own_arrays(batch);
  corbel_batch_destroy(batch);
  return exit_status();
}
