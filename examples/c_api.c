/* Solves a small symmetric system from C, and then again with new values. */
#include <corbel/corbel.h>

#include <stdio.h>
#include <stdlib.h>

static void check(corbel_status status) {
  if (status == CORBEL_OK) return;
  fprintf(stderr, "%s: %s\n", corbel_status_name(status), corbel_last_error());
  exit(EXIT_FAILURE);
}

int main(void) {
  /* The upper triangle of [4 1 0; 1 3 1; 0 1 2], in CSR. */
  enum { n = 3, entries = 5 };
  const int32_t offsets[n + 1] = {0, 2, 4, 5};
  const int32_t columns[entries] = {0, 1, 1, 2, 2};
  double values[entries] = {4, 1, 3, 1, 2};
  const double b[n] = {6, 10, 8};
  double x[n];

  corbel_pattern* pattern;
  check(corbel_pattern_create(CORBEL_CSR, n, entries, CORBEL_INT32, offsets, CORBEL_INT32, columns,
                              &pattern));
  check(corbel_pattern_set_triangle(pattern, CORBEL_UPPER));

  corbel_sparse* solver;
  check(corbel_sparse_create(CORBEL_DOUBLE, NULL, &solver));
  check(corbel_sparse_analyse(solver, pattern, values));
  corbel_pattern_destroy(pattern);
  check(corbel_sparse_factor(solver, values));
  check(corbel_sparse_solve(solver, CORBEL_NO_TRANSPOSE, 1, b, n, x, n));
  printf("x = %g %g %g\n", x[0], x[1], x[2]);

  for (int p = 0; p < entries; ++p) values[p] *= 2;
  check(corbel_sparse_refactor(solver, values));
  check(corbel_sparse_solve(solver, CORBEL_NO_TRANSPOSE, 1, b, n, x, n));
  printf("with A doubled, x = %g %g %g\n", x[0], x[1], x[2]);

  corbel_report* report;
  double error;
  check(corbel_sparse_report(solver, &report));
  check(corbel_report_real(report, CORBEL_REPORT_BACKWARD_ERROR, &error));
  printf("backward error %.1e\n", error);
  corbel_report_destroy(report);
  corbel_sparse_destroy(solver);
  return EXIT_SUCCESS;
}
