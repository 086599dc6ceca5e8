// Dense linear algebra on matrices that are dealt in blocks to a grid of ranks, on CPUs or GPUs.
//
// Every routine is collective: all ranks of the grid call it with the same shapes and options. It
// returns when the results are in place, and a failure on one rank throws the same error on all.
// A matrix that a routine writes must not overlap its other operands.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>

#include <corbel/choices.hpp>
#include <corbel/communicator.hpp>
#include <corbel/error.hpp>
#include <corbel/matrix.hpp>

namespace corbel::cyclic {
class Mesh;
}

namespace corbel::dense {

/// Whether consecutive ranks lie along a row of the grid or down a column.
enum class GridOrder { row_major, column_major };

struct GridOptions {
  GridOrder order = GridOrder::row_major;
  /// `automatic` is each rank's current GPU if all ranks have one, and cuBLAS and cuSOLVER load.
  Device device = Device::automatic;
  /// Routines start after the work that is already on this stream.
  CUstream_st* stream = nullptr;
};

/// What one rank has spent since the grid was made, or since `reset_usage`.
struct Usage {
  double flops = 0;                  ///< real operations
  std::int64_t workspace_bytes = 0;  ///< the most held at once, beside the caller's matrices
};

/// The ranks of a communicator as `rows` x `columns`, with their device and workspace. One thread
/// at a time may use the grids of a communicator.
class Grid {
 public:
  /// Collective. `rows * columns` must be the number of ranks.
  Grid(const Communicator& communicator, int rows, int columns, const GridOptions& options = {});
  Grid(Grid&&) noexcept;
  Grid& operator=(Grid&&) noexcept;
  ~Grid();

  [[nodiscard]] int rows() const;
  [[nodiscard]] int columns() const;
  /// This rank's place.
  [[nodiscard]] int row() const;
  [[nodiscard]] int column() const;
  /// `cpu` or `gpu`.
  [[nodiscard]] Device device() const;

  void set_stream(CUstream_st* stream);
  [[nodiscard]] Usage usage() const;
  void reset_usage();
  /// Frees the workspace that is kept from one call to the next.
  void release_workspace();

 private:
  friend class cyclic::Mesh;
  explicit Grid(std::unique_ptr<cyclic::Mesh> mesh);

  std::unique_ptr<cyclic::Mesh> mesh_;
};

/// How a matrix is dealt out: ScaLAPACK's descriptor. Block (i, j) belongs to grid row
/// (row_source + i) mod p and grid column (column_source + j) mod q. Each rank keeps its blocks as
/// one column-major array.
struct Layout {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t row_block = 1;
  std::int64_t column_block = row_block;
  int row_source = 0;
  int column_source = 0;
  /// Elements from one local column to the next. 0 means the number of local rows.
  std::int64_t stride = 0;
};

/// How many of `size` rows or columns `rank` holds, of `ranks`: ScaLAPACK's NUMROC.
[[nodiscard]] std::int64_t local_count(std::int64_t size, std::int64_t block, int rank, int source,
                                       int ranks);
/// The row or column of the matrix that `rank` holds as its `local`-th. Both count from 0.
[[nodiscard]] std::int64_t global_index(std::int64_t local, std::int64_t block, int rank,
                                        int source, int ranks);
[[nodiscard]] std::int64_t local_rows(const Grid& grid, const Layout& layout);
[[nodiscard]] std::int64_t local_columns(const Grid& grid, const Layout& layout);

enum class ScalarType { real_single, real_double, complex_single, complex_double };

template <Scalar T>
inline constexpr ScalarType scalar_type_of =
    std::same_as<T, float>                 ? ScalarType::real_single
    : std::same_as<T, double>              ? ScalarType::real_double
    : std::same_as<T, std::complex<float>> ? ScalarType::complex_single
                                           : ScalarType::complex_double;

/// A pointer that remembers which scalar it points to. All operands of a call have one type.
template <class Void>
struct BasicScalars {
  Void* data = nullptr;
  ScalarType type = ScalarType::real_double;

  BasicScalars() = default;
  BasicScalars(Void* pointer, ScalarType scalar) : data(pointer), type(scalar) {}
  template <class T>
  requires Scalar<std::remove_const_t<T>> && std::convertible_to<T*, Void*> BasicScalars(T* pointer)
      : data(pointer), type(scalar_type_of<std::remove_const_t<T>>) {}
  template <class Other>
  requires std::convertible_to<Other*, Void*> BasicScalars(BasicScalars<Other> other)
      : data(other.data), type(other.type) {}
};
using Scalars = BasicScalars<void>;
using ConstScalars = BasicScalars<const void>;

/// A distributed matrix that the caller owns, or a part of one. A grid on GPUs takes device or
/// host memory, and a grid on CPUs host memory.
template <class Void>
struct BasicView {
  BasicScalars<Void> local{};  ///< this rank's array of the whole matrix
  Layout layout{};
  std::int64_t first_row = 0;  ///< of the part, from 0
  std::int64_t first_column = 0;
  std::int64_t rows = layout.rows - first_row;
  std::int64_t columns = layout.columns - first_column;

  [[nodiscard]] BasicView part(std::int64_t row, std::int64_t column, std::int64_t row_count,
                               std::int64_t column_count) const {
    return {local, layout, first_row + row, first_column + column, row_count, column_count};
  }

  template <std::same_as<const Void> Constant>
  operator BasicView<Constant>() const {
    return {local, layout, first_row, first_column, rows, columns};
  }
};
/// For example, `View a{values.data(), layout};`.
using View = BasicView<void>;
using ConstView = BasicView<const void>;

/// ScaLAPACK's IPIV: a 32- or 64-bit integer for each local row of the whole matrix, the same in
/// every grid column. It names the row of the whole matrix, from 1, that this row was exchanged
/// with.
template <class Void>
struct BasicPivots {
  Void* data = nullptr;
  int width = 4;  ///< bytes each

  BasicPivots() = default;
  template <std::signed_integral I>
  requires std::convertible_to<I*, Void*> BasicPivots(I* pointer)
      : data(pointer), width(sizeof(I)) {
    static_assert(sizeof(I) == 4 || sizeof(I) == 8, "pivots have 32 or 64 bits");
  }
  template <class Other>
  requires std::convertible_to<Other*, Void*> BasicPivots(BasicPivots<Other> other)
      : data(other.data), width(other.width) {}
};
using Pivots = BasicPivots<void>;
using ConstPivots = BasicPivots<const void>;

/// A factor of any scalar type. With real matrices it must be real.
using Number = std::complex<double>;

enum class Side { left, right };
enum class Diagonal { stored, unit };

// Moving data

/// B = op(A), between any two layouts. A and B must not overlap.
void redistribute(Grid& grid, ConstView a, View b, Operation operation = Operation::none);
/// The same between two grids of one communicator, on the device of `a_grid`.
void redistribute(Grid& a_grid, ConstView a, Grid& b_grid, View b,
                  Operation operation = Operation::none);
/// Deals out a column-major matrix of A's shape that rank `root` holds. Other ranks' `whole` and
/// `stride` are ignored.
void scatter(Grid& grid, int root, ConstScalars whole, std::int64_t stride, View a);
/// The reverse of `scatter`.
void gather(Grid& grid, ConstView a, int root, Scalars whole, std::int64_t stride);

// Products and triangular systems. As in BLAS, NaN and infinity pass through.

/// C = alpha op(A) op(B) + beta C. If beta is 0, C is not read.
void gemm(Grid& grid, Operation a_operation, Operation b_operation, Number alpha, ConstView a,
          ConstView b, Number beta, View c);
/// B = alpha op(A)⁻¹ B on the left, or alpha B op(A)⁻¹ on the right, for a triangle of A.
void trsm(Grid& grid, Side side, Triangle triangle, Operation operation, Diagonal diagonal,
          Number alpha, ConstView a, View b);

// Factorizations and their solves. NaN or infinity in the input throws InputError. A result that
// is not finite throws SingularError from a solve, and AccuracyError from a factorization.

/// A = L Lᴴ or Uᴴ U, in that triangle of A; the other is ignored and left alone. Returns 0, or
/// the order of the first leading minor that is not positive definite.
[[nodiscard]] std::int64_t potrf(Grid& grid, Triangle triangle, View a);
/// B = A⁻¹ B, given potrf's factor.
void potrs(Grid& grid, Triangle triangle, ConstView a, View b);

/// A = P L U, of any shape, with partial pivoting; or A = L U if `pivots` is null on every rank.
/// Returns 0, or the place, from 1, of the first zero on the diagonal of U.
[[nodiscard]] std::int64_t getrf(Grid& grid, View a, Pivots pivots);
/// B = op(A)⁻¹ B, given getrf's factors and pivots.
void getrs(Grid& grid, Operation operation, ConstView a, ConstPivots pivots, View b);

/// A = Q R, with Q as reflectors below the diagonal. `tau` is ScaLAPACK's TAU: a scalar for each
/// local column of the whole matrix, the same in every grid row.
void geqrf(Grid& grid, View a, Scalars tau);
/// C = op(Q) C or C op(Q), where Q is the product of the reflectors in all columns of A. Complex
/// types take `none` and `conjugate_transpose`.
void ormqr(Grid& grid, Side side, Operation operation, ConstView a, ConstScalars tau, View c);
/// Overwrites A with the leading columns of the product of its first `reflectors` reflectors.
void orgqr(Grid& grid, View a, std::int64_t reflectors, ConstScalars tau);

/// Solves op(A) X = B for an m x n matrix of full rank: by least squares if op(A) is tall, and for
/// the least norm if it is wide. B has max(m, n) rows, and both B and X start at its top. A gets
/// its QR factors, or if m < n its LQ factors. Returns 0, or the place, from 1, of the first zero
/// on the triangular factor's diagonal. As in LAPACK, the zero matrix gives X = 0.
[[nodiscard]] std::int64_t gels(Grid& grid, Operation operation, View a, View b);

}  // namespace corbel::dense
