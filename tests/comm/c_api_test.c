// The C API for communicators and dense matrices, on 4 ranks.
#include <corbel/corbel.h>

#include <string.h>

#include <mpi.h>

#include "client.h"

#define OK(call) CHECK((call) == CORBEL_OK)

enum { m = 17, n = 11, most_views = 8 };

static corbel_grid* grid;
static Places places = {.rows = 2, .columns = 2};

/// Lasts for the next few calls.
static corbel_cyclic* view(Dealt* a) {
  static corbel_cyclic* views[most_views];
  static int made = 0;
  corbel_cyclic** next = &views[made++ % most_views];
  corbel_cyclic_destroy(*next);
  OK(corbel_cyclic_create(a->type, a->data, a->stride, a->rows, a->columns, block, block, 1, 1,
                          next));
  OK(corbel_cyclic_set_part(*next, margin, margin, a->rows - margin, a->columns - margin));
  return *next;
}

static void check_solves(int type) {
  const Whole x = general(type, n, 2, 1);
  Whole a = general(type, n, n, 2);
  Dealt factors = deal(places, type, a);
  Dealt b = deal(places, type, times(adjoint(a), x));
  int64_t pivots[most_rows];
  int64_t info = -1;
  OK(corbel_grid_getrf(grid, view(&factors), pivots, &info));
  OK(corbel_grid_getrs(grid, CORBEL_CONJUGATE_TRANSPOSE, view(&factors), pivots, view(&b)));
  CHECK(info == 0 && is_close(type, collect(&b), x));

  a = definite(type, n, 3);
  factors = deal(places, type, a);
  b = deal(places, type, times(a, x));
  OK(corbel_grid_potrf(grid, CORBEL_UPPER, view(&factors), NULL));
  OK(corbel_grid_potrs(grid, CORBEL_UPPER, view(&factors), view(&b)));
  CHECK(is_close(type, collect(&b), x));

  a = general(type, m, n, 4);
  factors = deal(places, type, a);
  b = deal(places, type, times(a, x));
  OK(corbel_grid_gels(grid, CORBEL_NO_TRANSPOSE, view(&factors), view(&b), &info));
  CHECK(is_close(type, corner(collect(&b), n, 2), x));
}

static void check_qr_and_products(void) {
  const int type = CORBEL_COMPLEX_FLOAT;
  const float complex one = 1;
  const float complex zero = 0;
  const Whole a = general(type, m, n, 5);
  Dealt factors = deal(places, type, a);
  Dealt r = factors;
  Dealt q = factors;
  float complex tau[most_rows];
  OK(corbel_grid_geqrf(grid, view(&factors), tau));
  OK(corbel_grid_ormqr(grid, CORBEL_LEFT, CORBEL_CONJUGATE_TRANSPOSE, view(&factors), tau,
                       view(&r)));
  OK(corbel_grid_orgqr(grid, view(&factors), n, tau));
  const Whole triangle = corner(collect(&r), n, n);
  CHECK(is_close(type, times(collect(&factors), triangle), a));

  r = deal(places, type, triangle);
  OK(corbel_grid_trsm(grid, CORBEL_RIGHT, CORBEL_UPPER, CORBEL_NO_TRANSPOSE, CORBEL_STORED_DIAGONAL,
                      &one, view(&r), view(&q)));
  OK(corbel_grid_gemm(grid, CORBEL_CONJUGATE_TRANSPOSE, CORBEL_NO_TRANSPOSE, &one, view(&q),
                      view(&factors), &zero, view(&r)));
  CHECK(is_close(type, collect(&r), identity(n)));
}

static void check_moves(void) {
  const Whole a = general(CORBEL_DOUBLE, m, n, 6);
  Dealt from = deal(places, CORBEL_DOUBLE, a);
  Dealt through = deal(places, CORBEL_DOUBLE, general(CORBEL_DOUBLE, m, n, 7));
  Dealt to = deal(places, CORBEL_DOUBLE, general(CORBEL_DOUBLE, n, m, 7));
  double whole[m * n];
  OK(corbel_grid_gather(grid, view(&from), 2, whole, m));
  OK(corbel_grid_scatter(grid, 2, whole, m, view(&through)));
  OK(corbel_grid_redistribute(grid, CORBEL_TRANSPOSE, view(&through), NULL, view(&to)));
  CHECK(is_close(CORBEL_DOUBLE, collect(&to), adjoint(a)));
}

static void check_spectra(int type) {
  double values[n];
  const Whole a = definite(type, n, 8);
  const Whole b = definite(type, n, 9);
  Dealt first = deal(places, type, a);
  Dealt second = deal(places, type, b);
  Dealt z = first;
  OK(corbel_grid_syevd(grid, CORBEL_LOWER, view(&first), values, view(&z)));
  Whole v = collect(&z);
  CHECK(is_close(type, times(times(v, diagonal(type, n, values)), adjoint(v)), a));

  OK(corbel_grid_sygvd(grid, 1, CORBEL_LOWER, view(&first), view(&second), values, view(&z), NULL));
  v = collect(&z);
  CHECK(is_close(type, times(adjoint(v), times(a, v)), diagonal(type, n, values)));
  CHECK(is_close(type, times(adjoint(v), times(b, v)), identity(n)));

  OK(corbel_grid_gesvd(grid, view(&first), values, view(&z), view(&second)));
  CHECK(is_close(type, times(times(collect(&z), diagonal(type, n, values)), collect(&second)), a));
}

static void check_failures(int rank) {
  Whole a = identity(n);
  a.at[6][6] = 0;
  Dealt singular = deal(places, CORBEL_DOUBLE, a);
  int64_t pivots[most_rows];
  int64_t info = 0;
  CHECK(corbel_grid_getrf(grid, view(&singular), pivots, &info) == CORBEL_SINGULAR && info == 7);
  CHECK(corbel_grid_potrf(grid, CORBEL_LOWER, view(&singular), NULL) ==
        CORBEL_NOT_POSITIVE_DEFINITE);
  CHECK(corbel_grid_potrf(grid, CORBEL_LOWER, rank == 3 ? NULL : view(&singular), NULL) ==
        CORBEL_INVALID_INPUT);
  CHECK(strstr(corbel_last_error(), "on rank 3") != NULL);
  CHECK(corbel_grid_potrf(NULL, CORBEL_LOWER, NULL, NULL) == CORBEL_INVALID_INPUT);
  CHECK(corbel_local_count(10, 3, 1, 0, 2) == 4 && corbel_local_count(10, 0, 1, 0, 2) == -1);
  CHECK(corbel_global_index(3, 3, 1, 0, 2) == 9);
}

static int allgather(void* context, const void* mine, void* all, int64_t bytes) {
  return MPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, *(MPI_Comm*)context);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm world = MPI_COMM_WORLD;
  corbel_communicator* ranks[3];
  OK(corbel_communicator_from_launcher(CORBEL_DEVICE_AUTOMATIC, &ranks[0]));
  const int rank = corbel_communicator_rank(ranks[0]);
  OK(corbel_communicator_from_mpi(MPI_Comm_c2f(world), CORBEL_DEVICE_AUTOMATIC, &ranks[1]));
  OK(corbel_communicator_from_allgather(rank, 4, allgather, &world, CORBEL_DEVICE_AUTOMATIC,
                                        &ranks[2]));
  CHECK(strncmp(corbel_communicator_transport(ranks[1]), "MPI", 3) == 0);

  for (int k = 0; k < 3; ++k) {
    CHECK(corbel_communicator_size(ranks[k]) == 4);
    CHECK(corbel_grid_create(ranks[k], 3, 2, CORBEL_GRID_ROW_MAJOR, CORBEL_DEVICE_CPU, &grid) ==
          CORBEL_INVALID_INPUT);
    OK(corbel_grid_create(ranks[k], 2, 2, CORBEL_GRID_COLUMN_MAJOR, CORBEL_DEVICE_AUTOMATIC,
                          &grid));
    corbel_communicator_destroy(ranks[k]);
    OK(corbel_grid_describe(grid, &places.row, &places.column, NULL));
    CHECK(places.row == rank % 2 && places.column == rank / 2);
    check_failures(rank);
    check_solves(k + 1);
    check_qr_and_products();
    check_moves();
    check_spectra(k);
    corbel_grid_destroy(grid);
  }
  MPI_Finalize();
  return 0;
}
