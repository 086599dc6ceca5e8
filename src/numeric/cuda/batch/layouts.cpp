#include "numeric/cuda/batch/layouts.hpp"

#include <algorithm>
#include <vector>

#include "core/parallel.hpp"
#include "numeric/cuda/transpose.hpp"

namespace corbel::cuda::batch {
namespace {

Index find_place(const Pattern& pattern, Index row, Index column) {
  const std::span<const Index> columns = pattern.row(row);
  const auto found = std::ranges::lower_bound(columns, column);
  if (found == columns.end() || *found != column) return none;
  return static_cast<Index>(pattern.starts[row] + (found - columns.begin()));
}

/// One Layout's arrays, end to end, and where in them each of its pointers is to point.
class Packer {
 public:
  void pack(const SharedPlan& plan, ScalarType scalar, Layout& layout) {
    const Pattern& pattern = *plan.pattern;
    const Structure& structure = *plan.structure;
    layout.n = pattern.n;
    layout.method = plan.method;
    layout.conjugated = plan.conjugated;
    layout.fronts = structure.fronts();

    const Transposition transposed = transpose(pattern, 1);
    pack_rows(pattern, structure.row_order, plan.scaling.rows, layout.sides[0]);
    pack_rows(transposed.pattern, structure.column_order, plan.scaling.columns, layout.sides[1]);
    std::ranges::transform(transposed.map.sources, add(layout.sides[1].places, pattern.size()),
                           [](Offset source) { return static_cast<Index>(source / 2); });
    add_copy(layout.map_starts, plan.map->starts);
    add_copy(layout.map_sources, plan.map->sources);
    std::ranges::copy(structure.slots.narrow(), add(layout.slots, pattern.size()));

    Index* diagonal = add(layout.diagonal, pattern.n);
    for (Index i = 0; i < pattern.n; ++i) diagonal[i] = find_place(pattern, i, i);
    if (plan.method == Method::lu || (plan.mirrored && !scalar.is_complex)) return;
    Index* mirror = add(layout.mirrors, pattern.size());
    for (Index i = 0; i < pattern.n; ++i) {
      for (const Index j : pattern.row(i)) *mirror++ = find_place(pattern, j, i);
    }
  }

  [[nodiscard]] const Array<Index>& indices() const { return indices_; }

  void point_into(const Index* device) const {
    for (const auto& [pointer, offset] : pointers_) *pointer = device + offset;
  }

 private:
  /// Room for an array, until the next call. The pointer to an empty one stays null.
  Index* add(const Index*& pointer, Offset size) {
    const Offset offset = std::ssize(indices_);
    if (size > 0) pointers_.emplace_back(&pointer, offset);
    indices_.resize(offset + size);
    return indices_.data() + offset;
  }

  template <class T>
  void add_copy(const Index*& pointer, const Array<T>& array) {
    std::ranges::transform(array, add(pointer, std::ssize(array)),
                           [](T value) { return static_cast<Index>(value); });
  }

  void pack_rows(const Pattern& pattern, const Array<Index>& order, const Array<int>& exponents,
                 Rows& rows) {
    add_copy(rows.starts, pattern.starts);
    add_copy(rows.columns, pattern.columns);
    add_copy(rows.starting_exponents, exponents);
    Index* positions = add(rows.positions, pattern.n);
    Array<Index> long_rows;
    for (Index i = 0; i < pattern.n; ++i) {
      positions[order[i]] = i;
      if (std::ssize(pattern.row(i)) > short_row_entries) long_rows.push_back(i);
    }
    add_copy(rows.long_rows, long_rows);
    rows.long_row_count = static_cast<Index>(long_rows.size());
  }

  Array<Index> indices_;
  std::vector<std::pair<const Index**, Offset>> pointers_;
};

}  // namespace

const Layout* DeviceLayouts::assign(std::span<const SharedPlan> plans, ScalarType scalar) {
  std::vector<Layout> layouts(plans.size());
  std::vector<Packer> packers(plans.size());
  parallel_for(context_.threads(), std::ssize(plans), 1,
               [&](Offset k) { packers[k].pack(plans[k], scalar, layouts[k]); });
  std::size_t size = 0;
  for (const Packer& packer : packers) size += packer.indices().size();
  const Index* device = indices_.reserve(size);
  Array<Index> all;
  all.reserve(size);
  for (const Packer& packer : packers) {
    packer.point_into(device + all.size());
    all.insert(all.end(), packer.indices().begin(), packer.indices().end());
  }
  indices_.assign(all);
  return layouts_.assign(layouts);
}

}  // namespace corbel::cuda::batch
