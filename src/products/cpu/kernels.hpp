// The CPU's side of each Backend function. Work is cut up by its shape alone, so the bits do not
// depend on the number of threads.
#pragma once

#include "products/backend.hpp"

namespace corbel::products::host {

/// Entries for one thread at a time: enough to outweigh waking it.
inline constexpr Offset grain = Offset{1} << 15;

/// Rows of this length that make up a grain.
constexpr Offset rows_in_grain(Offset length) { return pieces(grain, length > 0 ? length : 1); }

void gemm(const Gemm& gemm, const MatmulConfiguration& configuration, int threads);
void add_parts(const Gemm& gemm, const MatmulInput& sums, int parts, int threads);
void weigh(const Weighing& weighing, int threads);

void gemv(const StridedView<const void>& a, const VectorTask& task, int threads);
std::unique_ptr<SparseRows> prepare(const Pattern& pattern, int threads);

void rescale(const Rescaling& rescaling, int threads);
void factor_panel(const Lu& lu, Index first, int threads);
void solve_triangle(const MatmulInput& square, bool upper, const MatmulOutput& x, int threads);
void sweep(const Lu& lu, void* x);

}  // namespace corbel::products::host
