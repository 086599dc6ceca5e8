// A dgemm of three plain loops, to be preloaded. FAULT_BLAS=single rounds as single precision does.
#include "fault.h"

void dgemm_(const char* a_form, const char* b_form, const int* m, const int* n, const int* k,
            const double* alpha, const double* a, const int* lda, const double* b, const int* ldb,
            const double* beta, double* c, const int* ldc) {
  const int rounds = is_planted("FAULT_BLAS", "single");
  if (*a_form != 'N') abort();
  crash_or_hang("FAULT_BLAS");
  for (int j = 0; j < *n; ++j) {
    for (int i = 0; i < *m; ++i) {
      double sum = 0;
      for (int p = 0; p < *k; ++p) {
        sum += a[i + p * *lda] * b[*b_form == 'N' ? p + j * *ldb : j + p * *ldb];
      }
      c[i + j * *ldc] = *alpha * (rounds ? (float)sum : sum) + *beta * c[i + j * *ldc];
    }
  }
}
