// What ScaLAPACK's testers leave out: gesv, the complex gesvd, submatrices that start inside a
// block, contexts whose numbers are used again, and failures. Needs 4 ranks.
#include <mpi.h>

#include "client.h"

// Every argument is a pointer, so one type of function serves all four types of scalar.
#define MATRIX_ARGUMENTS void*, const int*, const int*, const int*
typedef void Gesv(const int*, const int*, MATRIX_ARGUMENTS, int*, MATRIX_ARGUMENTS, int*);
typedef void ComplexGesvd(const char*, const char*, const int*, const int*, MATRIX_ARGUMENTS, void*,
                          MATRIX_ARGUMENTS, MATRIX_ARGUMENTS, void*, const int*, void*, int*);
Gesv psgesv_, pdgesv_, pcgesv_, pzgesv_;
ComplexGesvd pcgesvd_, pzgesvd_;
void pdpotrf_(const char*, const int*, MATRIX_ARGUMENTS, int*);
void pdgeqrf_(const int*, const int*, MATRIX_ARGUMENTS, double*, double*, const int*, int*);

void blacs_get_(const int*, const int*, int*);
void blacs_gridinit_(int*, const char*, const int*, const int*);
void blacs_gridinfo_(const int*, int*, int*, int*, int*);
void blacs_gridexit_(const int*);

static int refused_position = 0;

/// Takes the place of ScaLAPACK's, which prints.
void pxerbla_(const int* context, const char* routine, const int* position, size_t length) {
  CHECK(context != NULL && length >= 6 && routine[0] == 'P');
  refused_position = *position;
}

static const int m = 9;
static const int n = 14;
static const int first = margin + 1;
static int context;
static Places places;

#define DESCRIPTOR(a)                                                                     \
  (int[]) {                                                                               \
    1, context, (a).rows, (a).columns, block, block, places.rows - 1, places.columns - 1, \
        (a).stride                                                                        \
  }
#define MATRIX(a) (a).data, &first, &first, DESCRIPTOR(a)

static void make_grid(const char* order, int rows, int columns) {
  blacs_get_(&(int){-1}, &(int){0}, &context);
  blacs_gridinit_(&context, order, &rows, &columns);
  blacs_gridinfo_(&context, &places.rows, &places.columns, &places.row, &places.column);
}

static void check_gesv(int type) {
  Gesv* const routines[] = {psgesv_, pdgesv_, pcgesv_, pzgesv_};
  const Whole a = general(type, n, n, 1);
  const Whole x = general(type, n, 2, 2);
  Dealt factors = deal(places, type, a);
  Dealt b = deal(places, type, times(a, x));
  int pivots[most_rows];
  int info = -1;
  routines[type](&n, &x.columns, MATRIX(factors), pivots, MATRIX(b), &info);
  CHECK(info == 0 && is_close(type, collect(&b), x));
}

static void check_complex_gesvd(int type) {
  ComplexGesvd* const routine = type == 2 ? pcgesvd_ : pzgesvd_;
  const Whole a = general(type, m, n, 3);
  Dealt dealt = deal(places, type, a);
  Dealt u = deal(places, type, identity(m));
  Dealt vt = dealt;
  double values[most_rows];
  double complex work = 0;
  double real_work = 0;
  int info = -1;
  routine("V", "v", &m, &n, MATRIX(dealt), values, MATRIX(u), MATRIX(vt), &work, &(int){-1},
          &real_work, &info);
  CHECK(info == 0 && work != 0 && real_work != 0 && is_close(type, collect(&u), identity(m)));
  routine("V", "v", &m, &n, MATRIX(dealt), values, MATRIX(u), MATRIX(vt), &work, &(int){1},
          &real_work, &info);
  const Whole left = collect(&u);
  CHECK(info == 0 && is_close(type, times(adjoint(left), left), identity(m)));
  CHECK(is_close(type, times(times(left, diagonal(type, m, values)), collect(&vt)), a));
}

static void check_failures(void) {
  Whole whole = identity(n);
  whole.at[10][10] = 0;
  Dealt a = deal(places, 1, whole);
  Dealt b = a;
  int pivots[most_rows];
  double tau[most_rows];
  double work = 0;
  int info = 0;
  pdgesv_(&n, &n, MATRIX(a), pivots, MATRIX(b), &info);
  CHECK(info == 11);
  pdpotrf_("U", &n, MATRIX(a), &info);
  CHECK(info == 11 && refused_position == 0);
  pdpotrf_("L", &(int){0}, MATRIX(a), &info);
  CHECK(info == 0);

  pdpotrf_("X", &n, MATRIX(a), &info);
  CHECK(info == -1 && refused_position == 1);
  pdpotrf_("L", &(int){n + 1}, MATRIX(a), &info);
  CHECK(info == -2);
  pdgeqrf_(&n, &n, MATRIX(a), tau, &work, &(int){0}, &info);
  CHECK(info == -9);
  pdgeqrf_(&n, &n, MATRIX(a), tau, &work, &(int){-1}, &info);
  CHECK(info == 0 && work > block * block);

  // Faults of one rank alone.
  const int is_last = places.row == places.rows - 1 && places.column == places.columns - 1;
  pdpotrf_("L", &(int){n - is_last}, MATRIX(a), &info);
  CHECK(info == -10001);
  if (is_last) a.stride = 0;
  pdpotrf_("L", &n, MATRIX(a), &info);
  CHECK(info == -609 && refused_position == 609);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  // The same number comes back each time, for other shapes and orders.
  const struct {
    const char* order;
    int rows;
  } grids[] = {{"R", 2}, {"C", 2}, {"R", 1}, {"R", 1}, {"C", 4}};
  for (size_t k = 0; k < sizeof grids / sizeof *grids; ++k) {
    make_grid(grids[k].order, grids[k].rows, 4 / grids[k].rows);
    for (int type = 0; type < 4; ++type) check_gesv(type);
    if (k < 2) check_complex_gesvd(2 + (int)k);
    if (k == 0) check_failures();
    blacs_gridexit_(&context);
  }
  MPI_Finalize();
  return 0;
}
