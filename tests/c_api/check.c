#include "check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int failures;

void expect(int holds, const char* condition, int line) {
  if (holds) return;
  ++failures;
  printf("line %d: %s\n  last error: %s\n", line, condition, corbel_last_error());
}

int has_message(const char* words) { return strstr(corbel_last_error(), words) != NULL; }

int are_near(const double* actual, const double* expected, int count) {
  for (int i = 0; i < count; ++i) {
    if (!(fabs(actual[i] - expected[i]) < 1e-12)) return 0;
  }
  return 1;
}

int64_t take_integer(corbel_report* report, corbel_report_field field) {
  int64_t value = INT64_MIN;
  OK(corbel_report_integer(report, field, &value));
  corbel_report_destroy(report);
  return value;
}

corbel_pattern* make_pattern(int n, const int32_t* offsets, const int32_t* columns) {
  corbel_pattern* pattern = NULL;
  OK(corbel_pattern_create(CORBEL_CSR, n, offsets[n], CORBEL_INT32, offsets, CORBEL_INT32, columns,
                           &pattern));
  return pattern;
}

int exit_status(void) { return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE; }
