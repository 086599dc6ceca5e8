#include "distributed/operands.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "distributed/ranges.hpp"
#include "numeric/cpu/scalar.hpp"
#include "numeric/cuda/executor.hpp"
#include "solver/operands.hpp"

namespace corbel::distributed {
namespace {

RowRange common_rows(RowRange a, RowRange b) {
  const Offset first = std::max(a.first, b.first);
  return {first, std::max<Offset>(0, std::min(a.first + a.count, b.first + b.count) - first)};
}

/// What a rank says of its operands.
struct Claim {
  RowRange b;
  RowRange x;
  Offset columns;  ///< `none` if it has no rows of either
};

template <class T>
void check_own(DenseRows<const T> b, DenseRows<T> x, Offset n) {
  check_range("b", b.range(), n);
  check_range("x", x.range(), n);
  const Offset columns = b.view.rows > 0 ? b.view.columns : x.view.columns;
  if (b.view.rows > 0) check_shape("b", b.view, b.view.rows, columns);
  if (x.view.rows > 0) check_shape("x", x.view, x.view.rows, columns);
  if (b.view.rows > 0 && b.view.rows == x.view.rows) {
    check_operands(b.view, x.view, static_cast<Index>(b.view.rows));
  }
}

}  // namespace

template <class T>
Operands<T>::Operands(const comm::Group& group, const Input& input, DenseRows<const T> b,
                      DenseRows<T> x, Overlap overlap, CUstream_st* stream)
    : group_(group), input_(input), b_(b), x_(x), stream_(stream) {
  const Offset n = input.cross->n();
  group.agree([&] { check_own(b, x, n); });
  const auto range_of = [](const auto& rows) {
    return rows.view.rows > 0 ? rows.range() : RowRange{};
  };
  const Offset mine = b.view.rows > 0 ? b.view.columns : x.view.rows > 0 ? x.view.columns : none;
  const std::vector<Claim> claims = group.all_gather(Claim{range_of(b), range_of(x), mine});
  const auto widest = std::ranges::max_element(claims, {}, &Claim::columns);
  for (const Claim& claim : claims) {
    if (claim.columns != none && claim.columns != widest->columns) {
      throw InputError(fmt::format(
          "there are {} right-hand sides on rank {} but {} on rank {}; all must have as many",
          widest->columns, widest - claims.begin(), claim.columns, &claim - claims.data()));
    }
    b_ranges_.push_back(claim.b);
    x_ranges_.push_back(claim.x);
  }
  check_cover("b", b_ranges_, n, overlap);
  columns_ = std::max<Offset>(widest->columns, 0);
}

template <class T>
RowRange Operands<T>::own_range(int rank) const {
  return {input_.cross->rows.starts[rank], input_.cross->rows.count(rank)};
}

template <class T>
void Operands<T>::take_b(Offset first, DenseView<T> own) const {
  const RowRange given = b_ranges_[group_.rank()];
  const RowRange mine = own_range(group_.rank());
  Array<T> downloaded(given.count > 0 && cuda::is_device_memory(b_.view.data) ? given.count : 0);
  std::vector<Array<T>> parts(group_.size());
  std::fill_n(own.data, own.rows * own.columns, T{});
  for (Offset k = 0; k < own.columns; ++k) {
    const T* column = given.count > 0 ? b_.view.data + (first + k) * b_.view.stride : nullptr;
    if (!downloaded.empty()) {
      cuda::copy_bytes(downloaded.data(), column, given.count * sizeof(T), stream_);
      column = downloaded.data();
    }
    std::vector<comm::Outgoing> sends;
    std::vector<comm::Incoming> receives;
    for (int rank = 0; rank < group_.size(); ++rank) {
      if (const RowRange out = common_rows(given, own_range(rank)); out.count > 0) {
        sends.push_back({rank, column + (out.first - given.first), out.count * sizeof(T)});
      }
      parts[rank].resize(common_rows(b_ranges_[rank], mine).count);
      receives.push_back({rank, parts[rank].data(), parts[rank].size() * sizeof(T)});
    }
    group_.exchange(sends, receives);
    for (int rank = 0; rank < group_.size(); ++rank) {
      if (parts[rank].empty()) continue;
      T* sum = own.data + k * own.rows + (common_rows(b_ranges_[rank], mine).first - mine.first);
      std::transform(parts[rank].begin(), parts[rank].end(), sum, sum, std::plus());
    }
  }
}

template <class T>
void Operands<T>::require_finite(Offset first, DenseView<const T> own) const {
  group_.agree([&] {
    const Offset size = own.rows * own.columns;
    const Offset place = std::find_if_not(own.data, own.data + size, cpu::is_finite<T>) - own.data;
    if (place == size) return;
    refuse_non_finite_operand("b", own_range(group_.rank()).first + place % own.rows,
                              first + place / own.rows, input_.problem.base);
  });
}

template <class T>
void Operands<T>::give_x(Offset first, DenseView<const T> own) const {
  const RowRange wanted = x_ranges_[group_.rank()];
  const RowRange mine = own_range(group_.rank());
  Array<T> staged(wanted.count > 0 && cuda::is_device_memory(x_.view.data) ? wanted.count : 0);
  for (Offset k = 0; k < own.columns; ++k) {
    T* target = wanted.count > 0 ? x_.view.data + (first + k) * x_.view.stride : nullptr;
    T* column = staged.empty() ? target : staged.data();
    std::vector<comm::Outgoing> sends;
    std::vector<comm::Incoming> receives;
    for (int rank = 0; rank < group_.size(); ++rank) {
      if (const RowRange out = common_rows(mine, x_ranges_[rank]); out.count > 0) {
        sends.push_back(
            {rank, own.data + k * own.rows + (out.first - mine.first), out.count * sizeof(T)});
      }
      if (const RowRange in = common_rows(own_range(rank), wanted); in.count > 0) {
        receives.push_back({rank, column + (in.first - wanted.first), in.count * sizeof(T)});
      }
    }
    group_.exchange(sends, receives);
    if (!staged.empty()) cuda::copy_bytes(target, column, wanted.count * sizeof(T), stream_);
  }
}

#define INSTANTIATE(T) template class Operands<T>;
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel::distributed
