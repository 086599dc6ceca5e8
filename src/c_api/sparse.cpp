// Implements <corbel/c/sparse.h>.
#include <corbel/c/sparse.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "c_api/handles.hpp"

using namespace corbel;
using namespace corbel::c_api;

namespace {

static_assert(static_cast<int>(FactorParts::pivots) == CORBEL_FACTOR_PIVOTS);
static_assert(static_cast<int>(SolveStep::unpermute) == CORBEL_STEP_UNPERMUTE);

/// Calls `body` with the typed solver.
template <class Body>
auto visit(const corbel_sparse* solver, Body&& body) {
  void* located = required(solver, "the solver").locate();
  return with_scalar(solver->scalar,
                     [&]<class T>(T) { return body(*static_cast<SparseSolver<T>*>(located)); });
}

template <class Body>
corbel_status call(const char* function, const corbel_sparse* solver, Body&& body) noexcept {
  return guard(function, [&] { visit(solver, body); });
}

void refuse_member(const corbel_sparse* solver) {
  if (solver->is_member) throw InputError("a member gets its pattern and values through its batch");
}

template <class T>
std::span<const T> values_of(const SparseSolver<T>& /*typed*/, const corbel_sparse* solver,
                             const void* values) {
  refuse_member(solver);
  return array_of<T>(values, solver->entries, "values");
}

template <class T>
corbel_csr borrowed(const SparseMatrix<T>& matrix) {
  return {matrix.rows, matrix.offsets.data(), matrix.indices.data(), matrix.values.data()};
}

template <class T>
corbel_csr owned(SparseMatrix<T> matrix) {
  const auto kept = std::make_shared<const SparseMatrix<T>>(std::move(matrix));
  corbel_csr result = borrowed(*kept);
  result.owner = kept;
  return result;
}

template <class T>
corbel_factors owned(Factorization<T> factors) {
  const auto f = std::make_shared<const Factorization<T>>(std::move(factors));
  return {&f->order,      f->row_scale.data(), f->column_scale.data(), f->diagonal.data(),
          borrowed(f->l), borrowed(f->d),      borrowed(f->u),         f};
}

}  // namespace

corbel_status corbel_pattern_create(corbel_format format, int64_t n, int64_t entries,
                                    corbel_index row_type, const void* rows,
                                    corbel_index column_type, const void* columns,
                                    corbel_pattern** pattern) {
  return create(__func__, pattern, [&] {
    if (n < 0 || n >= std::numeric_limits<std::int32_t>::max()) {
      refuse_value("n", n, "from 0 to 2147483646");
    }
    if (entries < 0) refuse_value("the number of entries", entries, "at least 0");
    return corbel_pattern{
        {.format = to_format(format),
         .n = n,
         .rows = to_indices(rows, format == CORBEL_CSR ? n + 1 : entries, row_type),
         .columns = to_indices(columns, format == CORBEL_CSC ? n + 1 : entries, column_type)},
        entries};
  });
}

corbel_status corbel_pattern_set_base(corbel_pattern* pattern, int base) {
  return guard(__func__, [&] {
    if (base != 0 && base != 1) refuse_value("the base", base, "0 or 1");
    required(pattern, "the pattern").pattern.base = base;
  });
}

corbel_status corbel_pattern_set_triangle(corbel_pattern* pattern, corbel_triangle triangle) {
  return guard(__func__,
               [&] { required(pattern, "the pattern").pattern.triangle = to_triangle(triangle); });
}

void corbel_pattern_destroy(corbel_pattern* pattern) { delete pattern; }

corbel_status corbel_sparse_create(corbel_scalar scalar, const corbel_options* options,
                                   corbel_sparse** solver) {
  return create(__func__, solver, [&] {
    const Options chosen = options_of(options);
    const auto typed = with_scalar(scalar, [&]<class T>(T) -> std::shared_ptr<void> {
      return std::make_shared<SparseSolver<T>>(chosen);
    });
    return corbel_sparse{.scalar = scalar,
                         .locate = [typed] { return typed.get(); },
                         .schur_size = std::ssize(chosen.schur_rows)};
  });
}

void corbel_sparse_destroy(corbel_sparse* solver) { delete solver; }

corbel_status corbel_sparse_set_stream(corbel_sparse* solver, CUstream_st* stream) {
  return call(__func__, solver, [&](auto& typed) { typed.set_stream(stream); });
}

corbel_status corbel_sparse_set_tolerance(corbel_sparse* solver, double tolerance) {
  return call(__func__, solver, [&](auto& typed) { typed.set_tolerance(tolerance); });
}

corbel_status corbel_sparse_analyse(corbel_sparse* solver, const corbel_pattern* pattern,
                                    const void* values) {
  return call(__func__, solver, [&]<class T>(SparseSolver<T>& typed) {
    refuse_member(solver);
    typed.analyse(view_of<T>(pattern, values));
    solver->entries = pattern->entries;
  });
}

corbel_status corbel_sparse_analyse_like(corbel_sparse* solver, const corbel_sparse* other) {
  return call(__func__, solver, [&]<class T>(SparseSolver<T>& typed) {
    refuse_member(solver);
    if (required(other, "the other solver").scalar != solver->scalar) {
      throw InputError("the two solvers must have one scalar type");
    }
    typed.analyse_like(*static_cast<const SparseSolver<T>*>(other->locate()));
    solver->entries = other->entries;
  });
}

corbel_status corbel_sparse_factor(corbel_sparse* solver, const void* values) {
  return call(__func__, solver,
              [&](auto& typed) { typed.factor(values_of(typed, solver, values)); });
}

corbel_status corbel_sparse_refactor(corbel_sparse* solver, const void* values) {
  return call(__func__, solver,
              [&](auto& typed) { typed.refactor(values_of(typed, solver, values)); });
}

corbel_status corbel_sparse_solve(corbel_sparse* solver, corbel_operation operation,
                                  int64_t columns, const void* b, int64_t b_stride, void* x,
                                  int64_t x_stride) {
  return call(__func__, solver, [&](auto& typed) {
    const std::int64_t n = typed.report().n;
    typed.solve(operand(b, n, columns, b_stride), operand(x, n, columns, x_stride),
                to_operation(operation));
  });
}

corbel_status corbel_sparse_report(const corbel_sparse* solver, corbel_report** report) {
  return create(__func__, report,
                [&] { return visit(solver, [](auto& typed) { return typed.report(); }); });
}

corbel_status corbel_sparse_memory_estimate(const corbel_sparse* solver, int64_t* device_permanent,
                                            int64_t* device_peak, int64_t* host_permanent,
                                            int64_t* host_peak) {
  return call(__func__, solver, [&](auto& typed) {
    give(typed.memory_estimate(), device_permanent, device_peak, host_permanent, host_peak);
  });
}

corbel_status corbel_sparse_device_minimum(const corbel_sparse* solver, int64_t* bytes) {
  return call(__func__, solver,
              [&](auto& typed) { required(bytes, "bytes") = typed.device_minimum(); });
}

corbel_status corbel_sparse_estimate_ranks(const corbel_sparse* solver, int ranks,
                                           int64_t* peak_bytes, int64_t* host_bytes, double* flops,
                                           int64_t* sent_bytes) {
  return guard(__func__, [&] {
    const auto all = visit(solver, [&](auto& typed) { return typed.estimate_ranks(ranks); });
    const auto give_each = [&](auto* results, auto field) {
      if (results != nullptr) std::ranges::transform(all, results, field);
    };
    give_each(peak_bytes, &RankEstimate::peak_bytes);
    give_each(host_bytes, &RankEstimate::host_bytes);
    give_each(flops, &RankEstimate::flops);
    give_each(sent_bytes, &RankEstimate::sent_bytes);
  });
}

corbel_status corbel_sparse_elimination_order(const corbel_sparse* solver, int32_t* rows,
                                              int32_t* columns) {
  return guard(__func__, [&] {
    const auto order = visit(solver, [](auto& typed) { return typed.elimination_order(); });
    if (rows != nullptr) std::ranges::copy(order.rows, rows);
    if (columns != nullptr) std::ranges::copy(order.columns, columns);
  });
}

corbel_status corbel_sparse_inertia(corbel_sparse* solver, int64_t* positive, int64_t* negative,
                                    int64_t* zero) {
  return call(__func__, solver,
              [&](auto& typed) { give(typed.inertia(), positive, negative, zero); });
}

corbel_status corbel_sparse_log_determinant(corbel_sparse* solver, void* sign,
                                            double* log_magnitude) {
  return call(__func__, solver, [&](auto& typed) {
    const auto determinant = typed.log_determinant();
    if (sign != nullptr) std::memcpy(sign, &determinant.sign, sizeof determinant.sign);
    give(log_magnitude, determinant.log_magnitude);
  });
}

corbel_status corbel_sparse_condition_estimate(corbel_sparse* solver, double* condition) {
  return call(__func__, solver,
              [&](auto& typed) { required(condition, "condition") = typed.condition_estimate(); });
}

corbel_status corbel_sparse_schur_complement(corbel_sparse* solver, void* s, int64_t stride) {
  return call(__func__, solver, [&](auto& typed) {
    typed.schur_complement(operand(s, solver->schur_size, solver->schur_size, stride));
  });
}

corbel_status corbel_sparse_schur_complement_csr(corbel_sparse* solver, corbel_csr** s) {
  return create(__func__, s, [&] {
    return visit(solver, [](auto& typed) { return owned(typed.sparse_schur_complement()); });
  });
}

corbel_status corbel_sparse_schur_pattern(const corbel_sparse* solver, corbel_csr** s) {
  return create(__func__, s, [&] {
    return visit(solver, [](auto& typed) { return owned(typed.schur_pattern()); });
  });
}

corbel_status corbel_sparse_condense(corbel_sparse* solver, corbel_operation operation,
                                     int64_t columns, const void* b, int64_t b_stride, void* g,
                                     int64_t g_stride) {
  return call(__func__, solver, [&](auto& typed) {
    typed.condense(operand(b, typed.report().n, columns, b_stride),
                   operand(g, solver->schur_size, columns, g_stride), to_operation(operation));
  });
}

corbel_status corbel_sparse_expand(corbel_sparse* solver, corbel_operation operation,
                                   int64_t columns, const void* b, int64_t b_stride, const void* x2,
                                   int64_t x2_stride, void* x, int64_t x_stride) {
  return call(__func__, solver, [&](auto& typed) {
    const std::int64_t n = typed.report().n;
    typed.expand(operand(b, n, columns, b_stride),
                 operand(x2, solver->schur_size, columns, x2_stride),
                 operand(x, n, columns, x_stride), to_operation(operation));
  });
}

corbel_status corbel_sparse_factorization(corbel_sparse* solver, corbel_factor_parts parts,
                                          corbel_factors** factors) {
  return create(__func__, factors, [&] {
    const FactorParts wanted = enumerator(parts, FactorParts::pivots, "parts");
    return visit(solver, [&](auto& typed) { return owned(typed.factorization(wanted)); });
  });
}

corbel_status corbel_sparse_solve_steps(corbel_sparse* solver, corbel_solve_step first,
                                        corbel_solve_step last, corbel_operation operation,
                                        int64_t columns, const void* b, int64_t b_stride, void* x,
                                        int64_t x_stride) {
  return call(__func__, solver, [&](auto& typed) {
    const std::int64_t n = typed.report().n;
    typed.solve_steps(enumerator(first, SolveStep::unpermute, "the first step"),
                      enumerator(last, SolveStep::unpermute, "the last step"),
                      operand(b, n, columns, b_stride), operand(x, n, columns, x_stride),
                      to_operation(operation));
  });
}

corbel_status corbel_sparse_refactor_async(corbel_sparse* solver, const void* values) {
  return call(__func__, solver,
              [&](auto& typed) { typed.refactor_async(values_of(typed, solver, values)); });
}

corbel_status corbel_sparse_solve_async(corbel_sparse* solver, corbel_operation operation,
                                        int64_t columns, const void* b, int64_t b_stride, void* x,
                                        int64_t x_stride) {
  return call(__func__, solver, [&](auto& typed) {
    const std::int64_t n = typed.report().n;
    typed.solve_async(operand(b, n, columns, b_stride), operand(x, n, columns, x_stride),
                      to_operation(operation));
  });
}

corbel_status corbel_sparse_async_status(corbel_sparse* solver, corbel_report** report) {
  give(report, nullptr);
  return call(__func__, solver, [&](auto& typed) {
    const AsyncStatus async = typed.async_status();
    conclude(async, typed.report(), report);
  });
}

corbel_status corbel_sparse_generation(const corbel_sparse* solver, int64_t* generation) {
  return call(__func__, solver,
              [&](auto& typed) { required(generation, "generation") = typed.generation(); });
}
