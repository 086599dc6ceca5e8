/* The products' C API, from C, through the shared library. */
#include <corbel/corbel.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

static int failures = 0;

static void expect(int holds, int line) {
  if (holds) return;
  printf("line %d failed; the last error is: %s\n", line, corbel_last_error());
  ++failures;
}
#define EXPECT(CONDITION) expect(CONDITION, __LINE__)
#define SUCCEED(CALL) EXPECT((CALL) == CORBEL_OK)

static void multiply_matrices(corbel_multiplier* multiplier) {
  const float a[] = {1, 2, 3, -4, 5, -6};
  const float b[] = {1, 0, 2, 0, 1, 1};
  const float bias[] = {10, 20};
  const float half = 0.5F;
  uint16_t narrow[12];
  float d[4] = {1, 1, 1, 1};
  const corbel_view result = {d, 2, 2, 2, 1};
  corbel_matmul* product = NULL;
  corbel_matmul_configuration candidates[8];
  corbel_matmul_configuration ran;
  int count = 0;
  double seconds = -1;

  SUCCEED(corbel_convert_elements(a, CORBEL_F32, narrow, CORBEL_BF16, 6));
  SUCCEED(corbel_convert_elements(b, CORBEL_F32, narrow + 6, CORBEL_BF16, 6));
  SUCCEED(corbel_matmul_create(&product));
  SUCCEED(corbel_matmul_set_operand(product, CORBEL_OPERAND_A, CORBEL_BF16,
                                    (corbel_view){narrow, 2, 3, 3, 1}, 0));
  SUCCEED(corbel_matmul_set_operand(product, CORBEL_OPERAND_D, CORBEL_F32, result, 0));
  EXPECT(corbel_multiplier_matmul(multiplier, product, NULL) == CORBEL_INVALID_INPUT && d[0] == 1);
  SUCCEED(corbel_matmul_set_operand(product, CORBEL_OPERAND_B, CORBEL_BF16,
                                    (corbel_view){narrow + 6, 3, 2, 1, 3}, 0));
  EXPECT(corbel_multiplier_verify(multiplier, product) == CORBEL_ACCURACY_NOT_REACHED);
  SUCCEED(corbel_matmul_set_operand(product, CORBEL_OPERAND_C, CORBEL_F32, result, 0));
  SUCCEED(corbel_matmul_set_batch(product, 1));
  SUCCEED(corbel_matmul_set_coefficients(product, 4, 3));
  SUCCEED(corbel_matmul_set_scales(product, &half, NULL, NULL));
  SUCCEED(corbel_matmul_set_bias(product, CORBEL_F32, bias, 1));
  SUCCEED(corbel_matmul_set_activation(product, CORBEL_RELU));
  SUCCEED(corbel_matmul_set_tf32(product, 0));
  SUCCEED(corbel_matmul_set_verify(product, 1));
  SUCCEED(corbel_multiplier_candidates(multiplier, product, 8, candidates, &count));
  EXPECT(count >= 2);
  SUCCEED(corbel_matmul_pin(product, &candidates[1]));
  SUCCEED(corbel_multiplier_time(multiplier, product, 2, &seconds));
  SUCCEED(corbel_multiplier_matmul(multiplier, product, &ran));
  EXPECT(seconds >= 0 && memcmp(&ran, &candidates[1], sizeof ran) == 0);
  EXPECT(d[0] == 27 && d[1] == 33 && d[2] == 0 && d[3] == 21);
  EXPECT(corbel_matmul_set_operand(product, 4, CORBEL_F32, result, 0) == CORBEL_INVALID_INPUT);
  EXPECT(corbel_multiplier_matmul(NULL, product, NULL) == CORBEL_INVALID_INPUT);
  corbel_matmul_destroy(product);
}

static void multiply_vectors(corbel_multiplier* multiplier) {
  const double one[] = {1, 0};
  const double zero[] = {0, 0};
  const double values[] = {1, 2, 3, 4};
  const int32_t offsets[] = {1, 3};
  const int64_t indices[] = {2, 1};
  double y[4] = {0};
  const corbel_view row = {values, 1, 2, 1, 1};
  const corbel_view x = {one, 1, 1, 1, 1};
  const corbel_view result = {y, 2, 1, 1, 2};
  corbel_resident* matrix = NULL;

  SUCCEED(corbel_multiplier_gemv(multiplier, CORBEL_COMPLEX_DOUBLE, CORBEL_CONJUGATE_TRANSPOSE, one,
                                 row, x, zero, result));
  EXPECT(y[0] == 1 && y[1] == -2 && y[2] == 3 && y[3] == -4);
  SUCCEED(corbel_resident_create_dense(CORBEL_DOUBLE, row, CORBEL_DEVICE_CPU, 1, NULL, &matrix));
  SUCCEED(corbel_resident_multiply(matrix, CORBEL_TRANSPOSE, one, x, one, result));
  EXPECT(y[0] == 2 && y[1] == 0);
  corbel_resident_destroy(matrix);
  SUCCEED(corbel_resident_create_csr(CORBEL_DOUBLE, 1, 2, 2, CORBEL_INT32, offsets, CORBEL_INT64,
                                     indices, values, 1, CORBEL_DEVICE_CPU, 0, NULL, &matrix));
  SUCCEED(corbel_resident_set_values(matrix, 2, values + 2));
  SUCCEED(corbel_resident_multiply(matrix, CORBEL_TRANSPOSE, one, x, zero, result));
  EXPECT(y[0] == 4 && y[1] == 3);
  EXPECT(corbel_resident_multiply(matrix, CORBEL_TRANSPOSE, NULL, x, zero, result) ==
         CORBEL_INVALID_INPUT);
  corbel_resident_destroy(matrix);
}

static void solve(void) {
  const double a[] = {0, 3, 7, 1};
  double x[] = {14, 5};
  double error = 1;
  corbel_precision used = CORBEL_PRECISION_FULL;
  SUCCEED(corbel_solve_dense(2, 1, a, 2, x, 2, x, 2, CORBEL_PRECISION_MIXED, 0,
                             CORBEL_DEVICE_AUTOMATIC, 0, NULL, &error, &used));
  EXPECT(fabs(x[0] - 1) < 1e-13 && fabs(x[1] - 2) < 1e-13 && error <= 1e-14 &&
         used == CORBEL_PRECISION_MIXED);
}

int main(void) {
  corbel_multiplier* multiplier = NULL;
  SUCCEED(corbel_multiplier_create(CORBEL_DEVICE_AUTOMATIC, 0, NULL, 0, &multiplier));
  multiply_matrices(multiplier);
  multiply_vectors(multiplier);
  corbel_multiplier_destroy(multiplier);
  solve();
  return failures == 0 ? 0 : 1;
}
