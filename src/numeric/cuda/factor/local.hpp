// Factorization with local pivoting: a schedule in device memory, and the launches that run it.
#pragma once

#include <vector>

#include "numeric/cuda/factor/launches.hpp"
#include "numeric/cuda/factor/store.hpp"
#include "numeric/cuda/factors.hpp"

namespace corbel::cuda {

/// The parts of a Structure that assembly reads, in device memory.
struct AssemblyMaps {
  AssemblyMaps(Context& context, const Structure& structure)
      : entries(context), rows_in_parent(context) {
    entries.assign(structure.entries);
    rows_in_parent.assign(structure.update_in_parent);
  }

  Buffer<FrontEntry> entries;
  Buffer<Index> rows_in_parent;
};

template <class T>
class LocalFactorization {
 public:
  LocalFactorization(Context& context, const Structure& structure, const ScheduleLimits& limits)
      : context_(context),
        levels_(structure.parent),
        placement_(
            schedule::place_fronts(structure, levels_, sizeof(T), limits.unshared_arena_bytes)) {
    const Index crowd =
        small_fronts_fit<T>(context) ? limits.crowd : std::numeric_limits<Index>::max();
    const schedule::TaskList list = schedule::list_tasks(placement_, levels_, sizeof(T), crowd);
    const schedule::Descriptors descriptors =
        schedule::describe_fronts(structure, levels_, placement_, list, context.threads());
    launches_ = list.launches;
    progress_counters_ = descriptors.progress_counters;
    block_columns_ = descriptors.entry_starts.size();
    tasks_.assign(list.tasks);
    fronts_.assign(descriptors.fronts);
    children_.assign(descriptors.children);
    splits_.assign(descriptors.splits);
    entry_starts_.assign(descriptors.entry_starts);
  }

  [[nodiscard]] const schedule::Placement& placement() const { return placement_; }

  /// Only enqueues.
  void factor(const AssemblyMaps& maps, const T* values, PivotRule<T> rule, FactorStore<T>& store) {
    store.factors.reserve(placement_.sides * placement_.side_size);
    store.side_size = placement_.side_size;
    store.signs.reserve(2 * block_columns_);
    store.workspace.reserve(placement_.arena_size);

    const std::size_t fronts = placement_.panels.size();
    auto* tickets = static_cast<unsigned long long*>(
        store.reset(launches_.size() * sizeof(unsigned long long) +
                    (fronts + levels_.count() + progress_counters_) * sizeof(int)));
    int* counters = reinterpret_cast<int*>(tickets + launches_.size());
    const FactorArguments<T> arguments{.fronts = fronts_.data(),
                                       .children = children_.data(),
                                       .rows_in_parent = maps.rows_in_parent.data(),
                                       .splits = splits_.data(),
                                       .entry_starts = entry_starts_.data(),
                                       .entries = maps.entries.data(),
                                       .values = values,
                                       .rule = rule,
                                       .output = store.output(),
                                       .arena = store.workspace.data(),
                                       .finished_children = counters,
                                       .finished_levels = counters + fronts,
                                       .finished_columns = counters + fronts + levels_.count(),
                                       .tasks = tasks_.data(),
                                       .ticket = tickets};
    launch_all(context_, arguments, launches_, spill_);
  }

  /// Where the last front's update block is in the workspace.
  [[nodiscard]] Offset last_update_block() const { return placement_.update_blocks.back(); }

 private:
  Context& context_;
  schedule::Levels levels_;
  schedule::Placement placement_;
  std::vector<schedule::Launch> launches_;
  Offset progress_counters_ = 0;
  std::size_t block_columns_ = 0;
  Buffer<schedule::Task> tasks_{context_};
  Buffer<schedule::FrontDescriptor> fronts_{context_};
  Buffer<schedule::ChildLink> children_{context_};
  Buffer<Index> splits_{context_};
  Buffer<Offset> entry_starts_{context_};
  Buffer<std::byte> spill_{context_};
};

}  // namespace corbel::cuda
