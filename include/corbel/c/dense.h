/* Dense linear algebra on matrices that are dealt in blocks to a grid of ranks, on CPUs or GPUs.
 * <corbel/dense.hpp> and <corbel/spectral.hpp> say what each routine does.
 *
 * Routines that take a grid are collective, and return the same status on all ranks. Arrays have
 * the matrices' scalar type, but eigenvalues and singular values are real. */
#ifndef CORBEL_C_DENSE_H
#define CORBEL_C_DENSE_H

#include <corbel/c/common.h>
#include <corbel/c/communicator.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct corbel_grid corbel_grid;
/* A view of a block-cyclic matrix that the caller owns, or of a part of one. */
typedef struct corbel_cyclic corbel_cyclic;

typedef int corbel_grid_order;
enum { CORBEL_GRID_ROW_MAJOR = 0, CORBEL_GRID_COLUMN_MAJOR = 1 };

typedef int corbel_side;
enum { CORBEL_LEFT = 0, CORBEL_RIGHT = 1 };

typedef int corbel_diagonal;
enum { CORBEL_STORED_DIAGONAL = 0, CORBEL_UNIT_DIAGONAL = 1 };

/* Collective. `rows * columns` must be the number of ranks. */
corbel_status corbel_grid_create(const corbel_communicator* communicator, int rows, int columns,
                                 corbel_grid_order order, corbel_device device,
                                 corbel_grid** result);
void corbel_grid_destroy(corbel_grid* grid);
/* This rank's place, and CORBEL_DEVICE_CPU or CORBEL_DEVICE_GPU. Any of the three may be null. */
corbel_status corbel_grid_describe(const corbel_grid* grid, int* row, int* column,
                                   corbel_device* device);
/* Routines start after the work that is already on the stream. */
corbel_status corbel_grid_set_stream(corbel_grid* grid, struct CUstream_st* stream);
corbel_status corbel_grid_release_workspace(corbel_grid* grid);

/* How many of `size` rows or columns `rank` holds, of `ranks`; and which is its `local`-th, from 0.
 * Both give -1 for bad arguments. */
int64_t corbel_local_count(int64_t size, int64_t block, int rank, int source, int ranks);
int64_t corbel_global_index(int64_t local, int64_t block, int rank, int source, int ranks);

/* `local` is this rank's column-major array, and `stride` its leading dimension, or 0 for its
 * number of rows. The first block is at (row_source, column_source) in the grid. */
corbel_status corbel_cyclic_create(corbel_scalar scalar, void* local, int64_t stride, int64_t rows,
                                   int64_t columns, int64_t row_block, int64_t column_block,
                                   int row_source, int column_source, corbel_cyclic** result);
/* Makes the view stand for this part of the whole matrix. Rows and columns count from 0. */
corbel_status corbel_cyclic_set_part(corbel_cyclic* view, int64_t first_row, int64_t first_column,
                                     int64_t rows, int64_t columns);
void corbel_cyclic_destroy(corbel_cyclic* view);

/* B = op(A). `b_grid` is null, or another grid of the same communicator. */
corbel_status corbel_grid_redistribute(corbel_grid* grid, corbel_operation operation,
                                       const corbel_cyclic* a, corbel_grid* b_grid,
                                       const corbel_cyclic* b);
corbel_status corbel_grid_scatter(corbel_grid* grid, int root, const void* whole, int64_t stride,
                                  const corbel_cyclic* a);
corbel_status corbel_grid_gather(corbel_grid* grid, const corbel_cyclic* a, int root, void* whole,
                                 int64_t stride);

/* `alpha` and `beta` point to one scalar each, in host memory. */
corbel_status corbel_grid_gemm(corbel_grid* grid, corbel_operation a_operation,
                               corbel_operation b_operation, const void* alpha,
                               const corbel_cyclic* a, const corbel_cyclic* b, const void* beta,
                               const corbel_cyclic* c);
corbel_status corbel_grid_trsm(corbel_grid* grid, corbel_side side, corbel_triangle triangle,
                               corbel_operation operation, corbel_diagonal diagonal,
                               const void* alpha, const corbel_cyclic* a, const corbel_cyclic* b);

/* `info` may be null. It gets 0, or the place, from 1, of the pivot that failed; the status is then
 * CORBEL_NOT_POSITIVE_DEFINITE or CORBEL_SINGULAR. */

corbel_status corbel_grid_potrf(corbel_grid* grid, corbel_triangle triangle, const corbel_cyclic* a,
                                int64_t* info);
corbel_status corbel_grid_potrs(corbel_grid* grid, corbel_triangle triangle, const corbel_cyclic* a,
                                const corbel_cyclic* b);

/* `pivots` has an entry for each local row, or is null on all ranks for no pivoting. */
corbel_status corbel_grid_getrf(corbel_grid* grid, const corbel_cyclic* a, int64_t* pivots,
                                int64_t* info);
corbel_status corbel_grid_getrs(corbel_grid* grid, corbel_operation operation,
                                const corbel_cyclic* a, const int64_t* pivots,
                                const corbel_cyclic* b);

/* `tau` has an entry for each local column. */
corbel_status corbel_grid_geqrf(corbel_grid* grid, const corbel_cyclic* a, void* tau);
corbel_status corbel_grid_ormqr(corbel_grid* grid, corbel_side side, corbel_operation operation,
                                const corbel_cyclic* a, const void* tau, const corbel_cyclic* c);
corbel_status corbel_grid_orgqr(corbel_grid* grid, const corbel_cyclic* a, int64_t reflectors,
                                const void* tau);
corbel_status corbel_grid_gels(corbel_grid* grid, corbel_operation operation,
                               const corbel_cyclic* a, const corbel_cyclic* b, int64_t* info);

/* `values` is a whole array on every rank. The views of vectors may be null. */

corbel_status corbel_grid_syevd(corbel_grid* grid, corbel_triangle triangle, const corbel_cyclic* a,
                                void* values, const corbel_cyclic* vectors);
/* `pencil` is LAPACK's ITYPE: 1, 2 or 3. `info` is that of B's Cholesky factorization. */
corbel_status corbel_grid_sygvd(corbel_grid* grid, int pencil, corbel_triangle triangle,
                                const corbel_cyclic* a, const corbel_cyclic* b, void* values,
                                const corbel_cyclic* vectors, int64_t* info);
corbel_status corbel_grid_gesvd(corbel_grid* grid, const corbel_cyclic* a, void* values,
                                const corbel_cyclic* u, const corbel_cyclic* v_adjoint);

#ifdef __cplusplus
}
#endif

#endif
