// Implements <corbel/c/distributed.h>. A rank that refused an argument by itself would leave the
// others waiting, so the ranks refuse them together, or leave that to the solver.
#include <corbel/c/distributed.h>
#include <corbel/distributed_solver.hpp>

#include <algorithm>
#include <cstring>

#include "c_api/communicator.hpp"
#include "c_api/handles.hpp"

using namespace corbel;
using namespace corbel::c_api;

struct corbel_distributed {  // NOLINT(readability-identifier-naming)
  Communicator ranks;
  corbel_scalar scalar;
  std::shared_ptr<void> typed;  ///< the DistributedSolver of that type
  std::size_t entries = 0;      ///< that this rank gave
};

namespace {

static_assert(static_cast<int>(Overlap::summed) == CORBEL_OVERLAP_SUMMED);

/// Calls `body` with the typed solver.
template <class Body>
auto visit(const corbel_distributed* solver, Body&& body) {
  void* typed = required(solver, "the solver").typed.get();
  return with_scalar(solver->scalar,
                     [&]<class T>(T) { return body(*static_cast<DistributedSolver<T>*>(typed)); });
}

template <class Body>
corbel_status call(const char* function, const corbel_distributed* solver, Body&& body) noexcept {
  return guard(function, [&] { visit(solver, body); });
}

/// Null values are none.
template <class T>
std::span<const T> values_of(const DistributedSolver<T>& /*typed*/, std::size_t entries,
                             const void* values) {
  return {static_cast<const T*>(values), values != nullptr ? entries : 0};
}

}  // namespace

corbel_status corbel_distributed_create(const corbel_communicator* communicator,
                                        corbel_scalar scalar, const corbel_options* options,
                                        corbel_overlap overlap, corbel_distributed** solver) {
  give(solver, nullptr);
  return guard(__func__, [&] {
    const Communicator& ranks = required(communicator, "the communicator").ranks;
    std::unique_ptr<corbel_distributed> made;
    ranks.together([&] {
      required(solver, "the address for the result");
      const Overlap meaning = enumerator(overlap, Overlap::summed, "the overlap");
      const auto typed = with_scalar(scalar, [&]<class T>(T) -> std::shared_ptr<void> {
        return std::make_shared<DistributedSolver<T>>(ranks, options_of(options), meaning);
      });
      made = std::make_unique<corbel_distributed>(corbel_distributed{ranks, scalar, typed});
    });
    *solver = made.release();
  });
}

void corbel_distributed_destroy(corbel_distributed* solver) { delete solver; }

corbel_status corbel_distributed_set_stream(corbel_distributed* solver, CUstream_st* stream) {
  return call(__func__, solver, [&](auto& typed) { typed.set_stream(stream); });
}

corbel_status corbel_distributed_set_tolerance(corbel_distributed* solver, double tolerance) {
  return call(__func__, solver, [&](auto& typed) { typed.set_tolerance(tolerance); });
}

corbel_status corbel_distributed_analyse(corbel_distributed* solver, const corbel_pattern* pattern,
                                         int64_t first_row, int64_t rows, const void* values) {
  return call(__func__, solver, [&](auto& typed) {
    SparsePattern part = pattern != nullptr ? pattern->pattern : SparsePattern{};
    const std::size_t entries = pattern != nullptr ? pattern->entries : 0;
    if (part.format == Format::csr && part.rows.data() != nullptr && rows <= part.n) {
      part.rows = to_indices(part.rows.data(), rows + 1,
                             part.rows.width() == 4 ? CORBEL_INT32 : CORBEL_INT64);
    }
    typed.analyse({part, values_of(typed, entries, values)}, {first_row, rows});
    solver->entries = entries;
  });
}

corbel_status corbel_distributed_factor(corbel_distributed* solver, const void* values) {
  return call(__func__, solver,
              [&](auto& typed) { typed.factor(values_of(typed, solver->entries, values)); });
}

corbel_status corbel_distributed_refactor(corbel_distributed* solver, const void* values) {
  return call(__func__, solver,
              [&](auto& typed) { typed.refactor(values_of(typed, solver->entries, values)); });
}

corbel_status corbel_distributed_solve(corbel_distributed* solver, corbel_operation operation,
                                       int64_t columns, int64_t b_first, int64_t b_rows,
                                       const void* b, int64_t b_stride, int64_t x_first,
                                       int64_t x_rows, void* x, int64_t x_stride) {
  return call(__func__, solver, [&](auto& typed) {
    Operation checked{};
    solver->ranks.together([&] { checked = to_operation(operation); });
    typed.solve(operand(b, b_rows, columns, b_stride), b_first,
                operand(x, x_rows, columns, x_stride), x_first, checked);
  });
}

corbel_status corbel_distributed_inertia(corbel_distributed* solver, int64_t* positive,
                                         int64_t* negative, int64_t* zero) {
  return call(__func__, solver,
              [&](auto& typed) { give(typed.inertia(), positive, negative, zero); });
}

corbel_status corbel_distributed_log_determinant(corbel_distributed* solver, void* sign,
                                                 double* log_magnitude) {
  return call(__func__, solver, [&](auto& typed) {
    const auto determinant = typed.log_determinant();
    if (sign != nullptr) std::memcpy(sign, &determinant.sign, sizeof determinant.sign);
    give(log_magnitude, determinant.log_magnitude);
  });
}

corbel_status corbel_distributed_condition_estimate(corbel_distributed* solver, double* condition) {
  return call(__func__, solver, [&](auto& typed) { give(condition, typed.condition_estimate()); });
}

corbel_status corbel_distributed_report(const corbel_distributed* solver, corbel_report** report) {
  return create(__func__, report,
                [&] { return visit(solver, [](auto& typed) { return typed.report(); }); });
}

corbel_status corbel_distributed_memory_estimate(const corbel_distributed* solver,
                                                 int64_t* device_permanent, int64_t* device_peak,
                                                 int64_t* host_permanent, int64_t* host_peak) {
  return guard(__func__, [&] {
    const auto estimate = visit(solver, [](auto& typed) { return typed.memory_estimate(); });
    give(estimate, device_permanent, device_peak, host_permanent, host_peak);
  });
}

corbel_status corbel_distributed_device_minimum(const corbel_distributed* solver, int64_t* bytes) {
  return call(__func__, solver,
              [&](auto& typed) { required(bytes, "bytes") = typed.device_minimum(); });
}

corbel_status corbel_distributed_elimination_order(const corbel_distributed* solver, int32_t* rows,
                                                   int32_t* columns) {
  return guard(__func__, [&] {
    const auto order = visit(solver, [](auto& typed) { return typed.elimination_order(); });
    if (rows != nullptr) std::ranges::copy(order.rows, rows);
    if (columns != nullptr) std::ranges::copy(order.columns, columns);
  });
}
