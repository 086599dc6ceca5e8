// GEMV, SpMV and SpMM on the CPU.
#include <array>

#include "core/parallel.hpp"
#include "numeric/cpu/scalar.hpp"
#include "products/cpu/kernels.hpp"

namespace corbel::products::host {
namespace {

using cpu::times;

/// Terms are summed in blocks of this many, which keeps the error of a long row small.
constexpr Offset block_terms = 256;

/// A VectorTask in its own type. A conjugated A x is computed as the conjugate of A conj(x).
template <class T>
struct Vectors {
  explicit Vectors(const VectorTask& task)
      : x(typed<const T>(task.x)),
        y(typed<T>(task.y)),
        alpha(narrowed<T>(task.alpha)),
        beta(narrowed<T>(task.beta)),
        conjugated(task.entries == Entries::conjugated) {}

  [[nodiscard]] T conjugate_if_asked(T value) const {
    return conjugated ? conjugate(value) : value;
  }
  [[nodiscard]] T read(Offset i, Offset j) const {
    return conjugate_if_asked(x.data[i * x.row_stride + j * x.column_stride]);
  }
  void write(Offset i, Offset j, T sum) const {
    T& result = y.data[i * y.row_stride + j * y.column_stride];
    const T product = times(alpha, conjugate_if_asked(sum));
    result = beta == T(0) ? product : product + times(beta, result);
  }

  StridedView<const T> x;
  StridedView<T> y;
  T alpha;
  T beta;
  bool conjugated;
};

template <bool Absolute, class T>
T entry(T value) {
  if constexpr (Absolute) value = std::abs(value);
  return value;
}

/// sums += A x, for `Count` columns without gaps.
template <int Count, bool Absolute, class T>
void add_columns(const T* a, Offset stride, Offset rows, const T* x, T* __restrict sums) {
  for (Offset i = 0; i < rows; ++i) {
    T sum = sums[i];
    for (int j = 0; j < Count; ++j) sum += times(entry<Absolute>(a[i + j * stride]), x[j]);
    sums[i] = sum;
  }
}

/// sums += A x, for a block of at most `block_terms` columns.
template <bool Absolute, class T>
void add_block(const T* a, Offset row_stride, Offset column_stride, Offset rows, Offset columns,
               const T* x, T* sums) {
  if (column_stride == 1) {
    constexpr int lanes = 64 / sizeof(T);  // independent sums, which the compiler vectorizes
    for (Offset i = 0; i < rows; ++i) {
      const T* row = a + i * row_stride;
      T partial[lanes] = {};
      Offset j = 0;
      for (; j + lanes <= columns; j += lanes) {
        for (int l = 0; l < lanes; ++l) partial[l] += times(entry<Absolute>(row[j + l]), x[j + l]);
      }
      T sum = 0;
      for (; j < columns; ++j) sum += times(entry<Absolute>(row[j]), x[j]);
      for (const T term : partial) sum += term;
      sums[i] += sum;
    }
    return;
  }
  constexpr Offset most_rows = 8192 / sizeof(T);
  T partial[most_rows];
  for (Offset first = 0; first < rows; first += most_rows) {
    const Offset count = std::min(most_rows, rows - first);
    std::fill_n(partial, count, T(0));
    constexpr int together = 4;  // columns for each load and store of the sums
    Offset j = 0;
    for (; j + together <= columns; j += together) {
      add_columns<together, Absolute>(a + first + j * column_stride, column_stride, count, x + j,
                                      partial);
    }
    for (; j < columns; ++j) {
      add_columns<1, Absolute>(a + first + j * column_stride, column_stride, count, x + j, partial);
    }
    for (Offset i = 0; i < count; ++i) sums[first + i] += partial[i];
  }
}

/// Tasks take a band of rows and, where bands are few, a part of the columns.
template <class T>
void dense_product(const StridedView<const T>& a, const VectorTask& task, int threads) {
  constexpr Offset ample_tasks = 64;
  const Vectors<T> vectors(task);
  auto add = add_block<false, T>;
  if constexpr (!is_complex<T>) {
    if (task.entries == Entries::absolute) add = add_block<true, T>;
  }
  const Offset band = std::max(rows_in_grain(a.columns), Offset{a.column_stride == 1 ? 4 : 512});
  const Offset bands = pieces(a.rows, band);
  const Offset width = round_up(std::max(pieces(a.columns, pieces(ample_tasks, bands)),
                                         rows_in_grain(std::min(band, a.rows))),
                                block_terms);
  const Offset parts = std::max<Offset>(pieces(a.columns, width), 1);
  Array<T> x(a.columns);
  Array<T> sums(parts * a.rows);
  for (Offset column = 0; column < vectors.y.columns; ++column) {
    for (Offset j = 0; j < a.columns; ++j) x[j] = vectors.read(j, column);
    parallel_for(threads, bands * parts, 1, [&](Offset index) {
      const Offset first = index % bands * band;
      const Offset rows = std::min(band, a.rows - first);
      const Offset part = index / bands;
      T* mine = sums.data() + part * a.rows + first;
      std::fill_n(mine, rows, T(0));
      const Offset end = std::min(a.columns, (part + 1) * width);
      for (Offset j = part * width; j < end; j += block_terms) {
        add(a.data + first * a.row_stride + j * a.column_stride, a.row_stride, a.column_stride,
            rows, std::min(block_terms, end - j), x.data() + j, mine);
      }
    });
    parallel_for(threads, a.rows, grain, [&](Offset i) {
      T sum = sums[i];
      for (Offset part = 1; part < parts; ++part) sum += sums[part * a.rows + i];
      vectors.write(i, column, sum);
    });
  }
}

/// Tasks take about a grain of rows and entries each. A longer row is cut into segments.
class HostRows final : public SparseRows {
 public:
  HostRows(const Pattern& pattern, int threads) : pattern_(pattern), threads_(threads) {
    const Array<Offset>& starts = pattern.starts;
    for (Index row = 0; row < pattern.n;) {
      Index end = row;
      while (end < pattern.n && starts[end + 1] - starts[row] + (end - row) <= grain) ++end;
      if (end > row) {
        bands_.emplace_back(std::exchange(row, end), end);
        continue;
      }
      for (Offset k = starts[row]; k < starts[row + 1]; k += grain) {
        segments_.push_back({row, k, std::min(k + grain, starts[row + 1])});
      }
      ++row;
    }
  }

  void multiply(const void* values, const VectorTask& task) override {
    with_scalar(task.type, [&]<class T>(T /*type*/) {
      const Vectors<T> vectors(task);
      Offset column = 0;
      for (; column + columns_at_once <= task.y.columns; column += columns_at_once) {
        multiply<columns_at_once>(static_cast<const T*>(values), vectors, column);
      }
      for (; column < task.y.columns; ++column) {
        multiply<1>(static_cast<const T*>(values), vectors, column);
      }
    });
  }

 private:
  static constexpr int columns_at_once = 4;

  struct Segment {
    Index row;
    Offset begin;
    Offset end;
  };

  template <int Width, class T>
  void multiply(const T* values, const Vectors<T> vectors, Offset column) const {
    using Wide = DoubleOf<T>;
    using Sums = std::array<Wide, Width>;
    const Index* columns = pattern_.columns.data();
    const auto sum = [=](Offset begin, Offset end) {
      Sums sums{};
      for (Offset k = begin; k < end; ++k) {
        for (int j = 0; j < Width; ++j) {
          sums[j] += times(Wide(values[k]), Wide(vectors.read(columns[k], column + j)));
        }
      }
      return sums;
    };
    const auto write = [=](Index row, const Sums& sums) {
      for (int j = 0; j < Width; ++j) vectors.write(row, column + j, static_cast<T>(sums[j]));
    };
    const Offset segments = std::ssize(segments_);
    Array<Sums> parts(segments);
    parallel_for(threads_, segments + std::ssize(bands_), 1, [&](Offset task) {
      if (task < segments) {
        parts[task] = sum(segments_[task].begin, segments_[task].end);
        return;
      }
      const auto [first, end] = bands_[task - segments];
      const Offset* starts = pattern_.starts.data();
      for (Index row = first; row < end; ++row) write(row, sum(starts[row], starts[row + 1]));
    });
    for (Offset k = 0; k < segments; ++k) {
      if (k + 1 < segments && segments_[k + 1].row == segments_[k].row) {
        for (int j = 0; j < Width; ++j) parts[k + 1][j] += parts[k][j];
      } else {
        write(segments_[k].row, parts[k]);
      }
    }
  }

  const Pattern& pattern_;
  int threads_;
  std::vector<std::pair<Index, Index>> bands_;
  std::vector<Segment> segments_;
};

}  // namespace

void gemv(const StridedView<const void>& a, const VectorTask& task, int threads) {
  with_scalar(task.type,
              [&]<class T>(T /*type*/) { dense_product(typed<const T>(a), task, threads); });
}

std::unique_ptr<SparseRows> prepare(const Pattern& pattern, int threads) {
  return std::make_unique<HostRows>(pattern, threads);
}

}  // namespace corbel::products::host
