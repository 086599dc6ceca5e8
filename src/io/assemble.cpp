#include "io/assemble.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <array>
#include <numeric>

#include <fmt/core.h>

#include "core/parallel.hpp"
#include "core/system.hpp"

namespace corbel::io {
namespace {

using Complex = std::complex<double>;

/// Every band of rows scans all the indices, so more bands than this gain nothing.
constexpr int most_bands = 8;
/// Enough work to be worth a thread.
constexpr Offset entries_per_band = 1 << 16;
constexpr Offset entries_per_block = 512;
constexpr Offset rows_per_chunk = 4096;

template <class T>
T value_at(const Contents& contents, Offset k) {
  if constexpr (is_complex<T>) {
    return {contents.values[2 * k], contents.values[2 * k + 1]};
  } else {
    return contents.values[k];
  }
}

const char* name_of(Symmetry symmetry) {
  if (symmetry == Symmetry::skew_symmetric) return "skew-symmetric";
  return symmetry == Symmetry::hermitian ? "Hermitian" : "symmetric";
}

Complex complex_at(const Contents& contents, Offset k) {
  return contents.complex ? value_at<Complex>(contents, k) : contents.values[k];
}

/// For a file with a symmetry and entries on both sides of the diagonal: throws or warns.
void check_both_triangles(Contents& contents) {
  const auto& rows = contents.row_indices;
  const auto& columns = contents.column_indices;
  const auto pair_of = [&](Offset k) {
    return std::pair(std::max(rows[k], columns[k]), std::min(rows[k], columns[k]));
  };
  Array<Offset> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, pair_of);

  const char* const name = name_of(contents.symmetry);
  bool repeats = false;
  for (std::size_t p = 1; p < order.size(); ++p) {
    const Offset first = order[p - 1];
    const Offset second = order[p];
    if (pair_of(first) != pair_of(second) || rows[first] == rows[second]) continue;
    repeats = true;
    const bool agree = complex_at(contents, second) ==
                       mirror_image(complex_at(contents, first), contents.symmetry);
    if (agree && contents.may_repeat_mirror_images) continue;
    throw InputError(fmt::format(
        "the file is mislabelled: its header says {0}, so it should store one triangle, but it has "
        "both ({1}, {2}) and ({2}, {1}){3}; to take the entries as stored, label it general "
        "(unsymmetric)",
        name, rows[first] + 1, columns[first] + 1, agree ? "" : ", with values that disagree"));
  }
  contents.warnings.push_back(fmt::format(
      "the header says {}, but entries are stored in both triangles; each was mirrored{}. If the "
      "file holds the whole matrix, label it general",
      name, repeats ? ", so that those given on both sides count TWICE" : ""));
}

/// Checks the entries of a sparse matrix against its stated symmetry.
void check_symmetry(Contents& contents) {
  bool lower = false;
  bool upper = false;
  for (Offset k = 0; k < std::ssize(contents.row_indices); ++k) {
    const Index i = contents.row_indices[k];
    const Index j = contents.column_indices[k];
    lower |= i > j;
    upper |= i < j;
    if (contents.symmetry == Symmetry::skew_symmetric && i == j && complex_at(contents, k) != 0.0) {
      throw InputError(
          fmt::format("the file is mislabelled: its header says skew-symmetric, but the diagonal "
                      "entry ({0}, {0}) is not zero",
                      i + 1));
    }
  }
  if (lower && upper) check_both_triangles(contents);
}

/// Calls `visit(i, j, k, mirrored)` for each entry k and its mirror image. One thread makes all the
/// calls for a row, in the order of the file.
template <class Visit>
void for_each_entry(const Contents& contents, int threads, const Visit& visit) {
  const Offset entries = std::ssize(contents.row_indices);
  const Offset bands = std::min<Offset>({threads, most_bands, entries / entries_per_band + 1});
  const bool mirror = contents.symmetry != Symmetry::general;
  const Index* const rows = contents.row_indices.data();
  const Index* const columns = contents.column_indices.data();
  parallel_for(threads, bands, 1, [=, &contents](Offset band) {
    const Offset begin = contents.rows * band / bands;
    const Offset end = contents.rows * (band + 1) / bands;
    const auto in_band = [&](Index i) { return static_cast<Offset>(i >= begin) & (i < end); };
    // Picking out a block's entries first needs no branch, which a shuffled file would defeat.
    std::array<Offset, 2 * entries_per_block> picked{};
    for (Offset first = 0; first < entries; first += entries_per_block) {
      Offset count = 0;
      for (Offset k = first; k < std::min(entries, first + entries_per_block); ++k) {
        picked[count] = 2 * k;
        count += in_band(rows[k]);
        if (!mirror) continue;
        picked[count] = 2 * k + 1;
        count += in_band(columns[k]) & (rows[k] != columns[k]);
      }
      for (Offset p = 0; p < count; ++p) {
        const Offset k = picked[p] >> 1;
        const bool mirrored = (picked[p] & 1) != 0;
        visit(mirrored ? columns[k] : rows[k], mirrored ? rows[k] : columns[k], k, mirrored);
      }
    }
  });
}

/// Sorts rows by column, keeping duplicates in order.
template <class T>
class RowSorter {
 public:
  void sort(Index* columns, T* values, Offset size) {
    columns_.assign(columns, columns + size);
    values_.assign(values, values + size);
    const auto move = [&](Offset from, Offset to) {
      columns[to] = columns_[from];
      values[to] = values_[from];
    };
    if (size <= longest_ranked_row) {
      for (Index p = 0; p < size; ++p) move(p, rank(p));
      return;
    }
    order_.clear();
    for (Offset p = 0; p < size; ++p) order_.emplace_back(columns[p], p);
    std::ranges::sort(order_);
    for (Offset p = 0; p < size; ++p) move(order_[p].second, p);
  }

 private:
  /// Up to here, comparing all pairs in vectors beats a sort's mispredicted branches.
  static constexpr Offset longest_ranked_row = 128;

  [[nodiscard]] Index rank(Index p) const {
    const auto size = static_cast<Index>(columns_.size());
    Index before = 0;
    for (Index q = 0; q < size; ++q) before += columns_[q] < columns_[p] + (q < p ? 1 : 0) ? 1 : 0;
    return before;
  }

  std::vector<Index> columns_;
  std::vector<T> values_;
  std::vector<std::pair<Index, Offset>> order_;
};

/// Returns whether any row has duplicates.
template <class T>
bool sort_rows(SparseMatrix<T>& a, int threads) {
  std::atomic<bool> duplicates = false;
  parallel_chunks(threads, a.rows, rows_per_chunk, [&](Offset begin, Offset end, int /*thread*/) {
    RowSorter<T> sorter;
    for (Offset i = begin; i < end; ++i) {
      Index* const first = a.indices.data() + a.offsets[i];
      Index* const last = a.indices.data() + a.offsets[i + 1];
      if (std::adjacent_find(first, last, std::greater_equal{}) == last) continue;
      sorter.sort(first, a.values.data() + a.offsets[i], last - first);
      if (std::adjacent_find(first, last) != last) duplicates = true;
    }
  });
  return duplicates;
}

template <class T>
void sum_duplicates(SparseMatrix<T>& a) {
  Offset size = 0;
  Offset p = 0;
  for (Offset i = 0; i < a.rows; ++i) {
    for (; p < a.offsets[i + 1]; ++p) {
      if (size > a.offsets[i] && a.indices[size - 1] == a.indices[p]) {
        a.values[size - 1] += a.values[p];
      } else {
        a.indices[size] = a.indices[p];
        a.values[size++] = a.values[p];
      }
    }
    a.offsets[i + 1] = size;
  }
  a.indices.resize(size);
  a.values.resize(size);
}

template <class T>
SparseMatrix<T> assemble_sparse(const Contents& contents) {
  const int threads = omp_get_max_threads();
  SparseMatrix<T> a{.rows = contents.rows, .columns = contents.columns};
  system::resize_large(a.offsets, a.rows + 1);
  // next[i] counts the entries of row i, then runs from its start to its end.
  Offset* const next = a.offsets.data() + 1;
  for_each_entry(contents, threads,
                 [=](Index i, Index /*j*/, Offset /*k*/, bool /*mirrored*/) { ++next[i]; });
  Offset size = 0;
  for (Offset i = 0; i < a.rows; ++i) size += std::exchange(next[i], size);

  parallel_for(size < entries_per_band ? 1 : threads, 2, 1, [&](int array) {
    if (array == 0) system::resize_large(a.values, size);
    if (array == 1) system::resize_large(a.indices, size);
  });
  for_each_entry(contents, threads, [&](Index i, Index j, Offset k, bool mirrored) {
    const Offset place = next[i]++;
    const T value = value_at<T>(contents, k);
    a.indices[place] = j;
    a.values[place] = mirrored ? mirror_image(value, contents.symmetry) : value;
  });
  if (sort_rows(a, threads)) sum_duplicates(a);
  if (contents.ones) std::ranges::fill(a.values, T(1));
  return a;
}

template <class T>
DenseMatrix<T> assemble_dense(const Contents& contents) {
  DenseMatrix<T> a{.rows = contents.rows, .columns = contents.columns};
  system::resize_large(a.values, a.rows * a.columns);
  if (contents.symmetry == Symmetry::general) {
    for (Offset k = 0; k < std::ssize(a.values); ++k) a.values[k] = value_at<T>(contents, k);
    return a;
  }
  Offset k = 0;
  for (Offset j = 0; j < a.columns; ++j) {
    for (Offset i = first_stored_row(j, contents.symmetry); i < a.rows; ++i) {
      const T value = value_at<T>(contents, k++);
      a.values[j + i * a.rows] = mirror_image(value, contents.symmetry);
      a.values[i + j * a.rows] = value;
    }
  }
  return a;
}

template <class T>
AnyMatrix assemble_as(const Contents& contents) {
  if (contents.dense) return assemble_dense<T>(contents);
  return assemble_sparse<T>(contents);
}

}  // namespace

MatrixFile assemble(Contents contents) {
  if (contents.symmetry != Symmetry::general) check_symmetry(contents);
  return {contents.complex ? assemble_as<Complex>(contents) : assemble_as<double>(contents),
          std::move(contents.warnings), std::move(contents.comments)};
}

}  // namespace corbel::io
