#include "client.h"

#include <math.h>
#include <stdio.h>

#include <mpi.h>

static const double filler = -77;

void check(int condition, const char* text, const char* file, int line) {
  if (condition) return;
  fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

#define FOR_EACH_ENTRY(a)            \
  for (int i = 0; i < (a).rows; ++i) \
    for (int j = 0; j < (a).columns; ++j)

static double complex load(int type, const void* data, int k) {
  if (type == 0) return ((const float*)data)[k];
  if (type == 1) return ((const double*)data)[k];
  return type == 2 ? ((const float complex*)data)[k] : ((const double complex*)data)[k];
}

static void store(int type, void* data, int k, double complex value) {
  if (type == 0) ((float*)data)[k] = (float)creal(value);
  if (type == 1) ((double*)data)[k] = creal(value);
  if (type == 2) ((float complex*)data)[k] = (float complex)value;
  if (type == 3) ((double complex*)data)[k] = value;
}

Whole general(int type, int rows, int columns, int seed) {
  Whole a = {.rows = rows, .columns = columns};
  FOR_EACH_ENTRY(a) {
    const double angle = (i + 1) * (j + 2) * (seed + 1.7) + j * j;
    a.at[i][j] = 0.2 * (type < 2 ? cos(angle) : cexp(I * angle)) + (i == (j + 5) % rows ? 2 : 0);
  }
  return a;
}

Whole definite(int type, int order, int seed) {
  const Whole a = general(type, order, order, seed);
  return times(adjoint(a), a);
}

Whole diagonal(int type, int order, const void* values) {
  Whole a = {.rows = order, .columns = order};
  for (int i = 0; i < order; ++i) a.at[i][i] = load(type % 2, values, i);
  return a;
}

Whole identity(int order) {
  Whole a = {.rows = order, .columns = order};
  for (int i = 0; i < order; ++i) a.at[i][i] = 1;
  return a;
}

Whole adjoint(Whole a) {
  Whole b = {.rows = a.columns, .columns = a.rows};
  FOR_EACH_ENTRY(b) b.at[i][j] = conj(a.at[j][i]);
  return b;
}

Whole times(Whole a, Whole b) {
  CHECK(a.columns == b.rows);
  Whole c = {.rows = a.rows, .columns = b.columns};
  FOR_EACH_ENTRY(c) {
    for (int k = 0; k < a.columns; ++k) c.at[i][j] += a.at[i][k] * b.at[k][j];
  }
  return c;
}

Whole corner(Whole a, int rows, int columns) {
  a.rows = rows;
  a.columns = columns;
  return a;
}

int is_close(int type, Whole a, Whole b) {
  const double tolerance = type % 2 == 0 ? 2e-4 : 1e-12;
  FOR_EACH_ENTRY(a) {
    if (!(cabs(a.at[i][j] - b.at[i][j]) <= tolerance)) return 0;
  }
  return a.rows == b.rows && a.columns == b.columns;
}

/// Where the rank keeps an entry of the larger matrix, or -1.
static int place_of(const Dealt* a, int i, int j) {
  const Places p = a->places;
  if ((i / block + p.rows - 1) % p.rows != p.row) return -1;
  if ((j / block + p.columns - 1) % p.columns != p.column) return -1;
  return i / block / p.rows * block + i % block +
         (j / block / p.columns * block + j % block) * a->stride;
}

Dealt deal(Places places, int type, Whole a) {
  Dealt dealt = {.places = places,
                 .type = type,
                 .rows = a.rows + margin,
                 .columns = a.columns + margin,
                 .stride = a.rows + margin + 1};
  for (int j = 0; j < dealt.columns; ++j) {
    dealt.local_columns += (j / block + places.columns - 1) % places.columns == places.column;
  }
  FOR_EACH_ENTRY(dealt) {
    const int k = place_of(&dealt, i, j);
    if (k < 0) continue;
    store(type, dealt.data, k, i < margin || j < margin ? filler : a.at[i - margin][j - margin]);
  }
  return dealt;
}

Whole collect(const Dealt* a) {
  Whole whole = {.rows = a->rows - margin, .columns = a->columns - margin};
  FOR_EACH_ENTRY(*a) {
    const int k = place_of(a, i, j);
    if (k < 0) continue;
    if (i < margin || j < margin) {
      CHECK(load(a->type, a->data, k) == filler);
    } else {
      whole.at[i - margin][j - margin] = load(a->type, a->data, k);
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, whole.at, 2 * most_rows * most_rows, MPI_DOUBLE, MPI_SUM,
                MPI_COMM_WORLD);
  return whole;
}
