// Matrix products: dense by dense with a fused epilogue, and dense or sparse by vectors.
//
// Each array may be in host or device memory. One that is not where the product runs is copied
// there. A product on the GPU whose arrays are all in device memory is only enqueued on the stream;
// any other is complete on return. Bad arguments throw InputError before anything is written.
#pragma once

#include <corbel/choices.hpp>
#include <corbel/error.hpp>
#include <corbel/matrix.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace corbel {

struct ProductOptions {
  /// `automatic` is the GPU if a matrix is in device memory, and otherwise the CPU.
  Device device = Device::automatic;
  /// Host threads; 0 takes OpenMP's default.
  int threads = 0;
  /// The stream on which all device work is ordered.
  CUstream_st* stream = nullptr;
  /// The most thread blocks in a cluster; 0 is no limit.
  int largest_cluster = 0;
};

/// How a number is stored. The 8-bit formats are those of the Open Compute Project.
enum class Element { f64, f32, f16, bf16, e4m3, e5m2 };

/// A matrix of the caller's, or a batch of them. Entry (i, j) of matrix l is element
/// i · row_stride + j · column_stride + l · batch_stride. One of the first two strides must be 1.
template <class Void>
struct MatmulOperand {
  Void* data = nullptr;
  Element type = Element::f32;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t row_stride = 1;
  std::int64_t column_stride = rows;
  std::int64_t batch_stride = 0;  ///< 0 gives an input to every product of the batch

  [[nodiscard]] MatmulOperand transposed() const {
    return {data, type, columns, rows, column_stride, row_stride, batch_stride};
  }
  template <std::same_as<const Void> Constant>
  operator MatmulOperand<Constant>() const {
    return {data, type, rows, columns, row_stride, column_stride, batch_stride};
  }
};
using MatmulInput = MatmulOperand<const void>;
using MatmulOutput = MatmulOperand<void>;

/// A vector without gaps, which is added to every column or to every row.
struct Bias {
  const void* data = nullptr;  ///< null for none
  Element type = Element::f32;
  bool per_column = false;  ///< whether it has an entry for each column, and not for each row
};

enum class Activation {
  identity,
  relu,
  gelu,  ///< x/2 · (1 + tanh(√(2/π) (x + 0.044715 x³)))
};

enum class MatmulKernel {
  cpu,
  portable,  ///< any card, layout and alignment
  hopper,    ///< sm_90: wgmma, fed by the tensor memory accelerator
};

/// One way to compute a product. The same configuration and card always give the same bits.
struct MatmulConfiguration {
  MatmulKernel kernel = MatmulKernel::cpu;
  int tile_rows = 0;
  int tile_columns = 0;
  int splits = 1;   ///< parts of the inner dimension, which are summed apart and added in order
  int cluster = 1;  ///< blocks that add the splits, if as many, or else share loads; same bits

  friend bool operator==(const MatmulConfiguration&, const MatmulConfiguration&) = default;
};

/// D = scale_d · activation(alpha · scale_a · scale_b · A B + beta C + bias), for each of a batch.
///
/// A and B have one type, or are both of 8 bits. With f64 every operand is f64; otherwise none is,
/// and sums are in f32. Results beyond the range of an 8-bit D saturate.
struct Matmul {
  MatmulInput a{};  ///< m x k
  MatmulInput b{};  ///< k x n
  MatmulInput c{};  ///< m x n, and not looked at if beta is 0. It may be D.
  MatmulOutput d{};
  double alpha = 1;
  double beta = 0;
  Bias bias{};
  Activation activation = Activation::identity;
  std::int64_t batch = 1;
  /// Null stands for 1. They are read when the product runs, so a kernel may compute them.
  const float* scale_a = nullptr;
  const float* scale_b = nullptr;
  const float* scale_d = nullptr;
  /// Lets a GPU round f32 inputs to 11 significant bits, for its tensor cores.
  bool tf32 = false;
  /// Tests A B by checksums before D is written, and throws AccuracyError if it fails. Waits.
  bool verify = false;
  /// Pins one of Multiplier::candidates in the place of the heuristic's choice.
  std::optional<MatmulConfiguration> configuration{};
};

/// A vector or matrix of the caller's. Entry (i, j) is data[i · row_stride + j · column_stride].
template <class T>
struct StridedView {
  T* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 1;
  std::int64_t row_stride = 1;
  std::int64_t column_stride = rows * row_stride;

  template <std::same_as<const T> Constant>
  operator StridedView<Constant>() const {
    return {data, rows, columns, row_stride, column_stride};
  }
};

/// Y = alpha op(A) X + beta Y. Y is not read if beta is 0, and may not overlap X or A.
template <Scalar T>
struct VectorProduct {
  StridedView<const T> x{};
  StridedView<T> y{};
  Operation operation = Operation::none;
  T alpha = T(1);
  T beta = T(0);
};

/// Computes dense products, and keeps their workspace so that a repeated one allocates nothing. Use
/// one from one thread at a time. It stays on the GPU that was current at its first product there.
class Multiplier {
 public:
  explicit Multiplier(const ProductOptions& options = {});
  Multiplier(Multiplier&&) noexcept;
  Multiplier& operator=(Multiplier&&) noexcept;
  ~Multiplier();

  /// Returns what ran: a cluster that is over the cap, or cannot launch, gives way to a smaller.
  MatmulConfiguration matmul(const Matmul& product);
  /// Every configuration that can compute the product. The heuristic's choice is the first.
  [[nodiscard]] std::vector<MatmulConfiguration> candidates(const Matmul& product);
  /// The mean seconds of `repeats` runs, after one to warm up. It leaves D alone.
  [[nodiscard]] double time(const Matmul& product, int repeats = 10);
  /// Tests by checksums that D, however it was made, holds the product, and throws AccuracyError if
  /// not. There may be no activation, and C may not be D.
  void verify(const Matmul& product);

  /// GEMV, for each column of X. One stride of A must be 1.
  template <Scalar T>
  void gemv(std::type_identity_t<StridedView<const T>> a, const VectorProduct<T>& product);

 private:
  class Implementation;
  [[nodiscard]] Implementation& implementation() const;

  std::unique_ptr<Implementation> implementation_;
};

/// A CSR matrix of any shape that the caller owns. Columns may be in any order, and may repeat.
template <Scalar T>
struct CsrView {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  IndexSpan offsets{};  ///< rows + 1 of them
  IndexSpan indices{};
  std::span<const T> values{};
  int base = 0;  ///< 0 or 1, for offsets and indices alike
};

/// A copy of a sparse or dense matrix, kept on one device and prepared for repeated products. The
/// same matrix and device give the same bits. Use one from one thread at a time.
template <Scalar T>
class ResidentMatrix {
 public:
  explicit ResidentMatrix(const CsrView<T>& a, const ProductOptions& options = {});
  explicit ResidentMatrix(const SparseMatrix<T>& a, const ProductOptions& options = {});
  explicit ResidentMatrix(StridedView<const T> a, const ProductOptions& options = {});
  ResidentMatrix(ResidentMatrix&&) noexcept;
  ResidentMatrix& operator=(ResidentMatrix&&) noexcept;
  ~ResidentMatrix();

  /// SpMV, SpMM or GEMV. The first transposed product of a sparse matrix stores its transpose too.
  void multiply(const VectorProduct<T>& product);
  /// op(A) x, in host memory.
  [[nodiscard]] std::vector<T> multiply(std::span<const T> x,
                                        Operation operation = Operation::none);
  /// Gives a sparse matrix new values, in the order of its first ones.
  void set_values(std::span<const T> values);

  [[nodiscard]] std::int64_t rows() const;
  [[nodiscard]] std::int64_t columns() const;
  /// `cpu` or `gpu`.
  [[nodiscard]] Device device() const;

 private:
  class Implementation;
  [[nodiscard]] Implementation& implementation() const;

  std::unique_ptr<Implementation> implementation_;
};

/// Converts `count` numbers in host memory, rounding as a product rounds its results.
void convert_elements(const void* from, Element from_type, void* to, Element to_type,
                      std::int64_t count);

const char* to_string(Element type) noexcept;
/// Such as "hopper 128x256, cluster 2".
std::string to_string(const MatmulConfiguration& configuration);

}  // namespace corbel
