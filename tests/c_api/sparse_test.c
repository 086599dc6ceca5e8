/* The sparse solver, on matrices small enough to work out by hand. */
#include <complex.h>
#include <math.h>
#include <string.h>

#include "check.h"

/* A = [4 1 0; 2 3 1; 0 1 -2], with det A = -24, A (1 2 3) = b and (1 2 3) A = c. */
enum { n = 3 };
static const int32_t offsets[] = {0, 2, 5, 7}, columns[] = {0, 1, 0, 1, 2, 1, 2};
static const double general[] = {4, 1, 2, 3, 1, 1, -2}, symmetric[] = {4, 1, 1, 3, 1, 1, -2};
static const double b[] = {6, 11, -4}, c[] = {8, 10, -4}, counting[] = {1, 2, 3};

static corbel_options* options;

/* With the options that have been set, which it then resets. */
static corbel_sparse* analysed(void) {
  corbel_sparse* solver = NULL;
  corbel_pattern* pattern = make_pattern(n, offsets, columns);
  OK(corbel_sparse_create(CORBEL_DOUBLE, options, &solver));
  corbel_options_destroy(options);
  OK(corbel_options_create(&options));
  OK(corbel_sparse_analyse(solver, pattern, NULL));
  corbel_pattern_destroy(pattern);
  return solver;
}

static int64_t field_of(const corbel_sparse* solver, corbel_report_field field) {
  corbel_report* report = NULL;
  OK(corbel_sparse_report(solver, &report));
  return take_integer(report, field);
}

static void solves_and_tells_properties(void) {
  corbel_sparse *solver = analysed(), *twin = NULL;
  double x[7] = {0}, sign = 0, number = 0;
  const double two[] = {6, 11, -4, 99, 12, 22, -8}, twice[] = {1, 2, 3, 2, 4, 6};
  OK(corbel_sparse_factor(solver, general));
  OK(corbel_sparse_solve(solver, CORBEL_NO_TRANSPOSE, 2, two, 4, x, n));
  EXPECT(are_near(x, twice, 6));
  OK(corbel_sparse_log_determinant(solver, &sign, &number));
  EXPECT(sign == -1 && fabs(number - log(24)) < 1e-12);
  OK(corbel_sparse_condition_estimate(solver, &number));
  EXPECT(number > 1 && number < 6);
  EXPECT(field_of(solver, CORBEL_REPORT_KIND) == CORBEL_KIND_GENERAL);
  EXPECT(field_of(solver, CORBEL_REPORT_NONZEROS) == 7);

  int64_t positive = 0, negative = 0, bytes = 0;
  OK(corbel_sparse_create(CORBEL_DOUBLE, NULL, &twin));
  OK(corbel_sparse_analyse_like(twin, solver));
  OK(corbel_sparse_memory_estimate(twin, NULL, NULL, NULL, &bytes));
  OK(corbel_sparse_refactor(twin, general));
  OK(corbel_sparse_solve(twin, CORBEL_TRANSPOSE, 1, c, n, x, n));
  EXPECT(are_near(x, counting, n) && bytes > 0);
  corbel_sparse_destroy(solver);
  solver = analysed();
  OK(corbel_sparse_factor(solver, symmetric));
  OK(corbel_sparse_inertia(solver, &positive, &negative, NULL));
  EXPECT(positive == 2 && negative == 1);
  corbel_sparse_destroy(solver);
  corbel_sparse_destroy(twin);
}

/* The lower triangle of [2 -i; i 2], as triplets with base 1 and two widths of index. */
static void takes_other_types_and_formats(void) {
  const int64_t rows[] = {2, 1, 2};
  const int32_t others[] = {1, 1, 2};
  const float complex values[] = {I, 2, 2};
  float complex x[] = {3, 3 * I};
  corbel_pattern* pattern = NULL;
  corbel_sparse* solver = NULL;
  OK(corbel_pattern_create(CORBEL_TRIPLETS, 2, 3, CORBEL_INT64, rows, CORBEL_INT32, others,
                           &pattern));
  OK(corbel_pattern_set_base(pattern, 1));
  OK(corbel_pattern_set_triangle(pattern, CORBEL_LOWER));
  OK(corbel_options_set_kind(options, CORBEL_KIND_HERMITIAN));
  OK(corbel_sparse_create(CORBEL_COMPLEX_FLOAT, options, &solver));
  OK(corbel_options_set_kind(options, CORBEL_KIND_AUTOMATIC));
  OK(corbel_sparse_analyse(solver, pattern, values));
  OK(corbel_sparse_factor(solver, values));
  OK(corbel_sparse_solve(solver, CORBEL_NO_TRANSPOSE, 1, x, 2, x, 2));
  EXPECT(cabsf(x[0] - 1) < 1e-5 && cabsf(x[1] - I) < 1e-5);
  corbel_sparse_destroy(solver);
  corbel_pattern_destroy(pattern);
}

static double entry(const corbel_csr* matrix, int i, int j) {
  const int64_t* starts = NULL;
  const int32_t* indices = NULL;
  const void* values = NULL;
  OK(corbel_csr_arrays(matrix, NULL, &starts, &indices, &values));
  for (int64_t p = starts[i]; p < starts[i + 1]; ++p) {
    if (indices[p] == j) return ((const double*)values)[p];
  }
  return 0;
}

static void exports_factors_that_outlive_it(void) {
  const int32_t order[] = {2, 1, 0};
  int32_t planned[n] = {0};
  double x[n];
  OK(corbel_options_set_permutation(options, n, order));
  corbel_sparse* solver = analysed();
  corbel_factors* factors = NULL;
  OK(corbel_sparse_elimination_order(solver, planned, NULL));
  EXPECT(memcmp(planned, order, sizeof order) == 0);
  OK(corbel_sparse_factor(solver, general));
  OK(corbel_sparse_solve_steps(solver, CORBEL_STEP_PERMUTE, CORBEL_STEP_FORWARD, 0, 1, b, n, x, n));
  OK(corbel_sparse_solve_steps(solver, CORBEL_STEP_DIAGONAL, CORBEL_STEP_UNPERMUTE, 0, 1, x, n, x,
                               n));
  EXPECT(are_near(x, counting, n));
  OK(corbel_sparse_factorization(solver, CORBEL_FACTOR_ALL, &factors));
  corbel_sparse_destroy(solver);

  const double a[n][n] = {{4, 1, 0}, {2, 3, 1}, {0, 1, -2}}, *row_scale, *column_scale;
  const int32_t *row, *column;
  const corbel_csr *l, *d, *u;
  const void* diagonal;
  OK(corbel_factors_order(factors, &row, &column));
  OK(corbel_factors_scales(factors, &row_scale, &column_scale));
  OK(corbel_factors_matrices(factors, &l, &d, &u));
  OK(corbel_factors_diagonal(factors, &diagonal));
  for (int i = 0; i < n; ++i) {
    EXPECT(((const double*)diagonal)[i] == entry(u, i, i));
    for (int j = 0; j < n; ++j) {
      double rest = row_scale[row[i]] * a[row[i]][column[j]] * column_scale[column[j]];
      for (int k = 0; k < n; ++k) rest -= entry(l, i, k) * entry(d, k, k) * entry(u, k, j);
      EXPECT(fabs(rest) < 1e-14);
    }
  }
  corbel_factors_destroy(factors);
}

static void has_a_schur_complement(void) {
  const int32_t kept[] = {2, 1};
  const double expected[] = {-2, 1, 1, 2.5}, condensed[] = {-4, 8}, x2[] = {3, 2};
  double s[4], g[2], x[n];
  corbel_csr *sparse = NULL, *pattern = NULL;
  OK(corbel_options_set_schur_rows(options, 2, kept));
  corbel_sparse* solver = analysed();
  OK(corbel_sparse_schur_pattern(solver, &pattern));
  OK(corbel_sparse_factor(solver, general));
  OK(corbel_sparse_schur_complement(solver, s, 2));
  OK(corbel_sparse_schur_complement_csr(solver, &sparse));
  OK(corbel_sparse_condense(solver, CORBEL_NO_TRANSPOSE, 1, b, n, g, 2));
  OK(corbel_sparse_expand(solver, CORBEL_NO_TRANSPOSE, 1, b, n, x2, 2, x, n));
  EXPECT(are_near(s, expected, 4) && are_near(g, condensed, 2) && are_near(x, counting, n));
  const int64_t* starts = NULL;
  OK(corbel_csr_arrays(pattern, NULL, &starts, NULL, NULL));
  EXPECT(starts[2] == 4 && fabs(entry(sparse, 1, 1) - 2.5) < 1e-14);
  corbel_csr_destroy(sparse);
  corbel_csr_destroy(pattern);
  corbel_sparse_destroy(solver);
}

static void works_asynchronously(void) {
  corbel_sparse* solver = analysed();
  corbel_report* report = NULL;
  double x[n];
  const double unusable[n] = {NAN};
  int64_t generation = -1;
  OK(corbel_sparse_set_stream(solver, NULL));
  OK(corbel_sparse_factor(solver, general));
  OK(corbel_sparse_refactor_async(solver, general));
  OK(corbel_sparse_solve_async(solver, CORBEL_NO_TRANSPOSE, 1, b, n, x, n));
  OK(corbel_sparse_async_status(solver, &report));
  EXPECT(take_integer(report, CORBEL_REPORT_ASYNC_RIGHT_HAND_SIDES) == 1 &&
         are_near(x, counting, n));
  OK(corbel_sparse_solve_async(solver, CORBEL_NO_TRANSPOSE, 1, unusable, n, x, n));
  REFUSED(corbel_sparse_async_status(solver, NULL), "corbel_sparse_async_status");
  OK(corbel_sparse_generation(solver, &generation));
  EXPECT(generation >= 0);
  corbel_sparse_destroy(solver);
}

static void count_step(void* steps, const char* step) { *(int*)steps += step[0] != '\0'; }
static int read_flag(void* flag) { return *(int*)flag; }

static void calls_back(void) {
  int steps = 0, stop = 0;
  OK(corbel_options_set_progress(options, count_step, &steps));
  OK(corbel_options_set_interrupt(options, read_flag, &stop));
  corbel_sparse* solver = analysed();
  stop = 1;
  FAILS(corbel_sparse_factor(solver, general), CORBEL_INTERRUPTED, "corbel_sparse_factor");
  stop = 0;
  OK(corbel_sparse_factor(solver, general));
  EXPECT(steps >= 2);
  corbel_sparse_destroy(solver);
}

static void names_numerical_failures(void) {
  const double singular[] = {1, 1, 1, 1, 0, 0, 1};
  const int8_t signs[] = {1, 1, 0};
  double x[n];
  corbel_sparse* solver = analysed();
  OK(corbel_sparse_factor(solver, singular));
  FAILS(corbel_sparse_solve(solver, 0, 1, b, n, x, n), CORBEL_SINGULAR, "singular");
  corbel_report* report = NULL;
  const char* text = "";
  OK(corbel_sparse_report(solver, &report));
  OK(corbel_report_text(report, CORBEL_REPORT_WARNINGS, &text));
  EXPECT(strstr(text, "singular") != NULL);
  REFUSED(corbel_report_real(report, CORBEL_REPORT_N, x), "real number");
  EXPECT(take_integer(report, CORBEL_REPORT_RANK_DEFICIENCY) == 1);
  corbel_sparse_destroy(solver);

  OK(corbel_options_set_regularization(options, n, signs, 1));
  solver = analysed();
  OK(corbel_sparse_factor(solver, singular));
  OK(corbel_sparse_solve(solver, 0, 1, (double[]){4, 5, 3}, n, x, n));
  EXPECT(are_near(x, counting, n));
  corbel_sparse_destroy(solver);

  for (int lenient = 0; lenient <= 1; ++lenient) {
    OK(corbel_options_set_kind(options, CORBEL_KIND_SPD));
    OK(corbel_options_set_best_effort(options, lenient));
    solver = analysed();
    EXPECT(corbel_sparse_factor(solver, symmetric) == (lenient ? 0 : CORBEL_NOT_POSITIVE_DEFINITE));
    EXPECT(!lenient || field_of(solver, CORBEL_REPORT_STATUS) == CORBEL_NOT_POSITIVE_DEFINITE);
    corbel_sparse_destroy(solver);
  }
}

/* A value that the solver refuses by name shows that the setter reached the right option. */
#define REACHES(setter, value, words)                                    \
  OK(setter(options, value));                                            \
  REFUSED(corbel_sparse_create(CORBEL_DOUBLE, options, &solver), words); \
  corbel_options_destroy(options);                                       \
  OK(corbel_options_create(&options))

static void refuses_bad_arguments(void) {
  corbel_sparse* solver = NULL;
  REACHES(corbel_options_set_tolerance, -1, "tolerance");
  REACHES(corbel_options_set_pivot_threshold, 2, "pivot");
  REACHES(corbel_options_set_singularity_threshold, -1, "singularity");
  REACHES(corbel_options_set_threads, -1, "threads");
  REACHES(corbel_options_set_memory_limit, -1, "memory");
  REACHES(corbel_options_set_async_refinement_steps, -1, "refinement");
  REFUSED(corbel_options_set_device(options, 3), "device is 3");
  REFUSED(corbel_options_set_precision(options, -1), "precision");
  REFUSED(corbel_options_set_ordering(NULL, 0), "null");
  REFUSED(corbel_options_set_permutation(options, 2, NULL), "null");
  REFUSED(corbel_sparse_create(7, NULL, &solver), "scalar type");
  REFUSED(corbel_sparse_factor(NULL, general), "solver is null");
  corbel_pattern* pattern = NULL;
  REFUSED(corbel_pattern_create(CORBEL_CSR, -1, 0, 0, NULL, 0, NULL, &pattern), "n is -1");
  REFUSED(corbel_pattern_create(CORBEL_CSR, n, 7, 2, offsets, 0, columns, &pattern), "index type");

  double x[n];
  solver = analysed();
  REFUSED(corbel_sparse_solve(solver, 0, 1, b, n, x, n), "factor");
  REFUSED(corbel_sparse_factor(solver, NULL), "values is null");
  OK(corbel_sparse_factor(solver, general));
  REFUSED(corbel_sparse_solve(solver, 3, 1, b, n, x, n), "operation");
  REFUSED(corbel_sparse_solve(solver, 0, -1, b, n, x, n), "-1");
  REFUSED(corbel_sparse_solve(solver, 0, 1, NULL, n, x, n), "null");
  REFUSED(corbel_sparse_solve(solver, 0, 2, b, 1, x, 1), "stride");
  REFUSED(corbel_sparse_set_tolerance(solver, NAN), "tolerance");
  REFUSED(corbel_sparse_schur_complement(solver, x, n), "chur");
  REFUSED(corbel_sparse_analyse(solver, NULL, NULL), "pattern is null");
  corbel_sparse_destroy(solver);
  corbel_sparse_destroy(NULL);
}

int main(void) {
  OK(corbel_options_create(&options));
  solves_and_tells_properties();
  takes_other_types_and_formats();
  exports_factors_that_outlive_it();
  has_a_schur_complement();
  works_asynchronously();
  calls_back();
  names_numerical_failures();
  refuses_bad_arguments();
  corbel_options_destroy(options);
  return exit_status();
}
