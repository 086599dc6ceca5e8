// Executor::move_rows on the CPU.
#pragma once

#include "numeric/row_move.hpp"

namespace corbel::cpu {

template <class T>
void move_rows(const RowMove<T>& move, Strided<const T> from, Strided<T> to, Offset columns,
               int threads);

}  // namespace corbel::cpu
