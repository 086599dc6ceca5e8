#include "products/region.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace corbel::products {
namespace {

using Axis = Region::Axis;

/// No machine addresses more, and offsets below it cannot overflow.
constexpr double largest_span = 0x1p56;

/// A region as runs of bytes, repeated along three axes whose strides, in bytes, ascend.
struct Runs {
  explicit Runs(const Region& region)
      : start(reinterpret_cast<std::intptr_t>(region.data)),
        bytes(region.element_bytes),
        axes{region.rows, region.columns, region.batch} {
    for (Axis& axis : axes) {
      if (axis.count == 1) axis.stride = 0;
      axis.stride *= region.element_bytes;
    }
    std::sort(axes.begin(), axes.end(), [](Axis a, Axis b) { return a.stride < b.stride; });
  }

  /// The bytes from the first to the last of a block that spans the `levels` inner axes.
  [[nodiscard]] Offset span(int levels = 3) const {
    Offset total = bytes;
    for (int k = 0; k < levels; ++k) total += (axes[k].count - 1) * axes[k].stride;
    return total;
  }

  [[nodiscard]] bool is_nested() const {
    for (int k = 0; k < 3; ++k) {
      if (axes[k].count > 1 && axes[k].stride < span(k)) return false;
    }
    return true;
  }

  /// Makes the runs as long as they can be.
  void merge() {
    for (Axis& axis : axes) {
      if (axis.stride <= bytes) bytes += (std::exchange(axis.count, 1) - 1) * axis.stride;
    }
  }

  /// Whether nested runs hold a byte of [begin, end).
  [[nodiscard]] bool meets(Offset begin, Offset end) const {
    Offset base = start;
    if (begin >= base + span()) return false;
    // Along each axis, the first block that ends after `begin`.
    for (int k = 2; k >= 0; --k) {
      const Offset past = begin - (base + span(k));
      if (past >= 0) base += (past / axes[k].stride + 1) * axes[k].stride;
    }
    return base < end;
  }

  Offset start;
  Offset bytes;
  std::array<Axis, 3> axes;
};

bool rows_are_inner(const Region& a) {
  return a.columns.count == 1 || (a.rows.count > 1 && a.rows.stride < a.columns.stride);
}

}  // namespace

void check_input(const Region& region, const char* name) {
  const auto [data, bytes, rows, columns, batch, alignment] = region;
  if (std::min(rows.count, columns.count) < 0 ||
      std::max(rows.count, columns.count) > largest_dimension) {
    throw InputError(fmt::format("{} is {} x {}; each dimension must be from 0 to {}", name,
                                 rows.count, columns.count, largest_dimension));
  }
  if (region.empty()) return;
  if (data == nullptr) {
    throw InputError(fmt::format("{} is {} x {}, but its data is a null pointer", name, rows.count,
                                 columns.count));
  }
  if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
    throw InputError(
        fmt::format("the data of {} is not aligned to its elements of {} bytes", name, bytes));
  }
  double span = bytes;
  for (const Axis& axis : {rows, columns, batch}) {
    if (axis.count == 1) continue;
    span += static_cast<double>(axis.count - 1) * static_cast<double>(axis.stride) * bytes;
    if (axis.stride < 0 || span > largest_span) {
      throw InputError(fmt::format(
          "{} has a stride of {}; strides count elements, and may not be negative or reach beyond "
          "all memory",
          name, axis.stride));
    }
  }
  if (!Runs({data, bytes, rows, columns}).is_nested()) {
    throw InputError(fmt::format(
        "{} is {} x {} with a row stride of {} and a column stride of {}, so its entries overlap; "
        "the larger stride must span a whole row or column",
        name, rows.count, columns.count, rows.stride, columns.stride));
  }
}

void check_output(const Region& region, const char* name) {
  check_input(region, name);
  if (!region.empty() && !Runs(region).is_nested()) {
    throw InputError(
        fmt::format("the matrices of {} overlap, since its batch stride is {}; make that larger",
                    name, region.batch.stride));
  }
}

void check_apart(const Region& output, const char* output_name, const Region& input,
                 const char* input_name) {
  if (output.empty() || input.empty()) return;
  const Runs written(output);
  Runs read(input);
  if (!written.meets(read.start, read.start + read.span())) return;
  read.merge();
  const auto [inner, middle, outer] = read.axes;
  for (Offset l = 0; l < outer.count; ++l) {
    for (Offset k = 0; k < inner.count * middle.count; ++k) {
      const Offset begin = read.start + l * outer.stride + k / inner.count * middle.stride +
                           k % inner.count * inner.stride;
      if (written.meets(begin, begin + read.bytes)) {
        throw InputError(fmt::format("{} overlaps {}; give {} memory of its own", output_name,
                                     input_name, output_name));
      }
    }
  }
}

void check_unit_stride(const Region& region, const char* name) {
  const auto is_unit = [](Axis axis) { return axis.count <= 1 || axis.stride == 1; };
  if (!is_unit(region.rows) && !is_unit(region.columns) && !region.empty()) {
    throw InputError(
        fmt::format("{} has a row stride of {} and a column stride of {}; one of them must be 1",
                    name, region.rows.stride, region.columns.stride));
  }
}

Region with_unit_stride(Region region) {
  const auto settle = [](Axis& single, Axis& other) {
    if (other.count <= 1) other.stride = 1;
    single.stride = other.stride == 1 ? std::max<Offset>(other.count, 1) : 1;
  };
  if (region.columns.count <= 1) {
    settle(region.columns, region.rows);
  } else if (region.rows.count <= 1) {
    settle(region.rows, region.columns);
  }
  if (region.batch.count <= 1) region.batch.stride = 0;
  return region;
}

Region make_room(Backend& backend, Workspace& workspace, const Region& region, bool filled) {
  Region room = region;
  const Offset size = region.rows.count * region.columns.count;
  room.rows.stride = rows_are_inner(region) ? 1 : region.columns.count;
  room.columns.stride = rows_are_inner(region) ? region.rows.count : 1;
  const bool shared = region.batch.stride == 0;
  room.batch.stride = shared ? 0 : size;
  room.data = workspace.reserve(size * (shared ? 1 : region.batch.count) * region.element_bytes);
  if (filled) copy_region(backend, room, region);
  return room;
}

void copy_region(Backend& backend, const Region& to, const Region& from) {
  if (from.empty()) return;
  // Each axis in both regions, innermost first, with strides in bytes.
  struct Pair {
    Offset count;
    Offset to;
    Offset from;
  };
  const auto pair = [&](Axis Region::*axis) {
    const bool single = (from.*axis).count == 1 || (from.*axis).stride == 0;
    return single ? Pair{1, 0, 0}
                  : Pair{(from.*axis).count, (to.*axis).stride * to.element_bytes,
                         (from.*axis).stride * to.element_bytes};
  };
  std::array<Pair, 3> given{pair(&Region::rows), pair(&Region::columns), pair(&Region::batch)};
  if (!rows_are_inner(from)) std::swap(given[0], given[1]);

  // The first is the bytes of a run. An axis that continues the one before it joins that.
  std::array<Pair, 4> axes{Pair{to.element_bytes, 1, 1}, {1, 0, 0}, {1, 0, 0}, {1, 0, 0}};
  int last = 0;
  for (const Pair& next : given) {
    if (next.count == 1) continue;
    Pair& inner = axes[last];
    if (next.to == inner.count * inner.to && next.from == inner.count * inner.from) {
      inner.count *= next.count;
    } else {
      // The runs of one copy may not overlap, as the matrices of an input's batch may.
      if (last == 0 && std::min(next.to, next.from) < inner.count) ++last;
      axes[++last] = next;
    }
  }
  const auto [run, runs, middle, outer] = axes;
  for (Offset l = 0; l < outer.count; ++l) {
    for (Offset k = 0; k < middle.count; ++k) {
      backend.copy(static_cast<char*>(const_cast<void*>(to.data)) + l * outer.to + k * middle.to,
                   runs.to, static_cast<const char*>(from.data) + l * outer.from + k * middle.from,
                   runs.from, run.count, runs.count);
    }
  }
}

void Staging::begin() {
  used_ = 0;
  given_output_ = output_ = {};
}

Region Staging::input(const Region& region) { return bring(region, true); }

Region Staging::output(const Region& region, bool filled) {
  given_output_ = region;
  return output_ = bring(region, filled);
}

void Staging::end() {
  if (output_.data != given_output_.data) copy_region(backend_, given_output_, output_);
  if (used_ > 0) backend_.finish();
}

Region Staging::bring(const Region& region, bool filled) {
  if (region.empty() || region.data == nullptr ||
      backend_.can_address(region.data, region.element_bytes)) {
    return region;
  }
  if (used_ == rooms_.size()) rooms_.emplace_back(backend_);
  return make_room(backend_, rooms_[used_++], region, filled);
}

}  // namespace corbel::products
