// Implements <corbel/c/batch.h>.
#include <corbel/c/batch.h>
#include <corbel/batch_solver.hpp>

#include <utility>

#include "c_api/handles.hpp"

using namespace corbel;
using namespace corbel::c_api;

struct corbel_batch {  // NOLINT(readability-identifier-naming)
  struct Shape {
    std::int64_t n = 0;
    std::int64_t entries = 0;
  };

  corbel_scalar scalar = CORBEL_DOUBLE;
  std::shared_ptr<void> solver;  ///< the BatchSolver of that type
  std::int64_t schur_size = 0;
  std::vector<Shape> members{};
};

namespace {

using Shape = corbel_batch::Shape;

/// Calls `body` with the typed solver.
template <class Body>
auto visit(const corbel_batch* batch, Body&& body) {
  void* solver = required(batch, "the batch").solver.get();
  return with_scalar(batch->scalar,
                     [&]<class T>(T) { return body(*static_cast<BatchSolver<T>*>(solver)); });
}

template <class Body>
corbel_status call(const char* function, const corbel_batch* batch, Body&& body) noexcept {
  return guard(function, [&] { visit(batch, body); });
}

Shape shape_of(const corbel_pattern* pattern) { return {pattern->pattern.n, pattern->entries}; }

/// An array with an element for each member.
template <class T>
std::span<const T> per_member(const corbel_batch* batch, const T* array, const char* name) {
  return array_of<T>(array, std::ssize(batch->members), name);
}

template <class T>
std::span<const T> packed(const BatchSolver<T>& /*typed*/, const corbel_batch* batch,
                          const void* values) {
  std::int64_t entries = 0;
  for (const Shape& member : batch->members) entries += member.entries;
  return array_of<T>(values, entries, "values");
}

/// Null is no values, which will do for a member that is not active.
template <class T>
std::vector<std::span<const T>> separate(const BatchSolver<T>& /*typed*/, const corbel_batch* batch,
                                         const void* const* values) {
  std::vector<std::span<const T>> list;
  for (const void* array : per_member(batch, values, "values")) {
    const std::int64_t count = array != nullptr ? batch->members[list.size()].entries : 0;
    list.push_back(array_of<T>(array, count, "values"));
  }
  return list;
}

template <class Void>
Operand<Void> side_by_side(const corbel_batch* batch, Void* data, std::int64_t columns,
                           std::int64_t stride) {
  if (!std::in_range<std::int32_t>(columns)) refuse_value("columns", columns, "a 32-bit count");
  const std::int64_t n = batch->members.empty() ? 0 : batch->members[0].n;
  return {data, n, columns * std::ssize(batch->members), stride};
}

template <class Void>
Operand<Void> stacked(const corbel_batch* batch, Void* data, std::int64_t columns,
                      std::int64_t stride) {
  std::int64_t rows = 0;
  for (const Shape& member : batch->members) rows += member.n;
  return {data, rows, columns, stride};
}

template <class T, class Void>
std::vector<DenseView<T>> views(const corbel_batch* batch, Void* const* arrays,
                                const std::int64_t* columns, const std::int64_t* strides,
                                const char* name) {
  per_member(batch, columns, "columns");
  per_member(batch, strides, "an array of strides");
  std::vector<DenseView<T>> list;
  for (Void* array : per_member(batch, arrays, name)) {
    const std::size_t m = list.size();
    list.push_back(operand(array, batch->members[m].n, columns[m], strides[m]));
  }
  return list;
}

}  // namespace

corbel_status corbel_batch_create(corbel_scalar scalar, const corbel_options* options,
                                  corbel_batch** batch) {
  return create(__func__, batch, [&] {
    const Options chosen = options_of(options);
    const auto typed = with_scalar(scalar, [&]<class T>(T) -> std::shared_ptr<void> {
      return std::make_shared<BatchSolver<T>>(chosen);
    });
    return corbel_batch{scalar, typed, std::ssize(chosen.schur_rows)};
  });
}

void corbel_batch_destroy(corbel_batch* batch) { delete batch; }

corbel_status corbel_batch_set_stream(corbel_batch* batch, CUstream_st* stream) {
  return call(__func__, batch, [&](auto& typed) { typed.set_stream(stream); });
}

corbel_status corbel_batch_set_tolerance(corbel_batch* batch, double tolerance) {
  return call(__func__, batch, [&](auto& typed) { typed.set_tolerance(tolerance); });
}

corbel_status corbel_batch_analyse(corbel_batch* batch, int64_t members,
                                   const corbel_pattern* pattern, const void* values) {
  return call(__func__, batch, [&]<class T>(BatchSolver<T>& typed) {
    typed.analyse(view_of<T>(pattern, values), members);
    batch->members.assign(members, shape_of(pattern));
  });
}

corbel_status corbel_batch_analyse_each(corbel_batch* batch, int64_t members,
                                        const corbel_pattern* const* patterns,
                                        const void* const* values) {
  return call(__func__, batch, [&]<class T>(BatchSolver<T>& typed) {
    std::vector<SparseView<T>> matrices;
    std::vector<Shape> shapes;
    for (const auto* pattern : array_of<const corbel_pattern*>(patterns, members, "patterns")) {
      matrices.push_back(view_of<T>(pattern, values != nullptr ? values[shapes.size()] : nullptr));
      shapes.push_back(shape_of(pattern));
    }
    typed.analyse(matrices);
    batch->members = std::move(shapes);
  });
}

corbel_status corbel_batch_set_active(corbel_batch* batch, const uint8_t* mask) {
  return call(__func__, batch, [&](auto& typed) {
    typed.set_active({mask, mask != nullptr ? batch->members.size() : 0});
  });
}

corbel_status corbel_batch_factor(corbel_batch* batch, const void* values) {
  return call(__func__, batch, [&](auto& typed) { typed.factor(packed(typed, batch, values)); });
}

corbel_status corbel_batch_refactor(corbel_batch* batch, const void* values) {
  return call(__func__, batch, [&](auto& typed) { typed.refactor(packed(typed, batch, values)); });
}

corbel_status corbel_batch_factor_each(corbel_batch* batch, const void* const* values) {
  return call(__func__, batch, [&](auto& typed) { typed.factor(separate(typed, batch, values)); });
}

corbel_status corbel_batch_refactor_each(corbel_batch* batch, const void* const* values) {
  return call(__func__, batch,
              [&](auto& typed) { typed.refactor(separate(typed, batch, values)); });
}

corbel_status corbel_batch_solve(corbel_batch* batch, corbel_operation operation, int64_t columns,
                                 const void* b, int64_t b_stride, void* x, int64_t x_stride) {
  return call(__func__, batch, [&](auto& typed) {
    typed.solve(side_by_side(batch, b, columns, b_stride),
                side_by_side(batch, x, columns, x_stride), to_operation(operation));
  });
}

corbel_status corbel_batch_solve_stacked(corbel_batch* batch, corbel_operation operation,
                                         int64_t columns, const void* b, int64_t b_stride, void* x,
                                         int64_t x_stride) {
  return call(__func__, batch, [&](auto& typed) {
    typed.solve(stacked(batch, b, columns, b_stride), stacked(batch, x, columns, x_stride),
                to_operation(operation));
  });
}

corbel_status corbel_batch_solve_each(corbel_batch* batch, corbel_operation operation,
                                      const int64_t* columns, const void* const* b,
                                      const int64_t* b_strides, void* const* x,
                                      const int64_t* x_strides) {
  return call(__func__, batch, [&]<class T>(BatchSolver<T>& typed) {
    typed.solve(views<const T>(batch, b, columns, b_strides, "b"),
                views<T>(batch, x, columns, x_strides, "x"), to_operation(operation));
  });
}

corbel_status corbel_batch_report(const corbel_batch* batch, corbel_report** report) {
  return create(__func__, report,
                [&] { return visit(batch, [](auto& typed) { return typed.report(); }); });
}

corbel_status corbel_batch_memory_estimate(const corbel_batch* batch, int64_t* device_permanent,
                                           int64_t* device_peak, int64_t* host_permanent,
                                           int64_t* host_peak) {
  return call(__func__, batch, [&](auto& typed) {
    give(typed.memory_estimate(), device_permanent, device_peak, host_permanent, host_peak);
  });
}

corbel_status corbel_batch_member_report(const corbel_batch* batch, int64_t member,
                                         corbel_report** report) {
  return create(__func__, report, [&] {
    Report whole = visit(batch, [&](auto& typed) { return typed.report(member); });
    const Outcome outcome = visit(batch, [&](auto& typed) { return typed.outcome(member); });
    if (outcome.status != Status::ok) {
      whole.status = outcome.status;
      whole.status_message = outcome.message;
    }
    return whole;
  });
}

corbel_status corbel_batch_outcomes(const corbel_batch* batch, corbel_status* outcomes) {
  return call(__func__, batch, [&](auto& typed) {
    per_member(batch, outcomes, "outcomes");
    for (std::int64_t m = 0; m < typed.size(); ++m) outcomes[m] = to_c(typed.outcome(m).status);
  });
}

corbel_status corbel_batch_inertia(corbel_batch* batch, int64_t member, int64_t* positive,
                                   int64_t* negative, int64_t* zero) {
  return call(__func__, batch,
              [&](auto& typed) { give(typed.inertia(member), positive, negative, zero); });
}

corbel_status corbel_batch_solver(corbel_batch* batch, int64_t member, corbel_sparse** solver) {
  return create(__func__, solver, [&] {
    const auto locate = [batch, member] {
      return visit(batch, [&](auto& typed) -> void* { return &typed.solver(member); });
    };
    locate();
    return corbel_sparse{batch->scalar, locate, true, batch->schur_size,
                         batch->members[member].entries};
  });
}

corbel_status corbel_batch_refactor_async(corbel_batch* batch, const void* values) {
  return call(__func__, batch,
              [&](auto& typed) { typed.refactor_async(packed(typed, batch, values)); });
}

corbel_status corbel_batch_solve_async(corbel_batch* batch, corbel_operation operation,
                                       int64_t columns, const void* b, int64_t b_stride, void* x,
                                       int64_t x_stride) {
  return call(__func__, batch, [&](auto& typed) {
    typed.solve_async(side_by_side(batch, b, columns, b_stride),
                      side_by_side(batch, x, columns, x_stride), to_operation(operation));
  });
}

corbel_status corbel_batch_solve_stacked_async(corbel_batch* batch, corbel_operation operation,
                                               int64_t columns, const void* b, int64_t b_stride,
                                               void* x, int64_t x_stride) {
  return call(__func__, batch, [&](auto& typed) {
    typed.solve_async(stacked(batch, b, columns, b_stride), stacked(batch, x, columns, x_stride),
                      to_operation(operation));
  });
}

corbel_status corbel_batch_async_status(corbel_batch* batch, corbel_report** report) {
  give(report, nullptr);
  return call(__func__, batch, [&](auto& typed) {
    const AsyncStatus async = typed.async_status();
    conclude(async, typed.report(), report);
  });
}

corbel_status corbel_batch_generation(const corbel_batch* batch, int64_t* generation) {
  return call(__func__, batch,
              [&](auto& typed) { required(generation, "generation") = typed.generation(); });
}
