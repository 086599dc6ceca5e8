// For test programs in C under MPI: checks, and block-cyclic matrices of any scalar type.
#ifndef CORBEL_TESTS_CLIENT_H
#define CORBEL_TESTS_CLIENT_H

#include <complex.h>
#include <stddef.h>

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
/// Ends the job unless the condition holds.
void check(int condition, const char* text, const char* file, int line);

enum { most_rows = 24 };

/// A whole matrix, the same on every rank.
typedef struct {
  int rows;
  int columns;
  double complex at[most_rows][most_rows];
} Whole;

/// A grid, and this rank's place in it.
typedef struct {
  int rows;
  int columns;
  int row;
  int column;
} Places;

/// This rank's blocks of a matrix, which starts `margin` rows and columns into a larger one. The
/// first block is at the last place of the grid. `type` counts s, d, c, z from 0.
typedef struct {
  Places places;
  int type;
  int rows;  ///< of the larger one
  int columns;
  int local_columns;
  int stride;
  double complex data[(most_rows + 8) * (most_rows + 8)];  ///< room for any type
} Dealt;

enum { block = 3, margin = 4 };

/// Well conditioned if square or far from it, but in need of pivoting. Real for a real type.
Whole general(int type, int rows, int columns, int seed);
/// Hermitian and positive definite.
Whole definite(int type, int order, int seed);
/// Of real values, in the precision of `type`.
Whole diagonal(int type, int order, const void* values);
Whole identity(int order);
Whole adjoint(Whole a);
Whole times(Whole a, Whole b);
/// The leading rows and columns.
Whole corner(Whole a, int rows, int columns);
/// Whether they agree as far as `type` can be expected to.
int is_close(int type, Whole a, Whole b);

Dealt deal(Places places, int type, Whole a);
/// Collective. Also checks that the margin is untouched.
Whole collect(const Dealt* a);

#endif
