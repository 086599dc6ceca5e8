// A SparseSolver of any scalar type.
#pragma once

#include <corbel/sparse_solver.hpp>

#include <variant>

namespace corbel {

using AnySolver =
    std::variant<SparseSolver<float>, SparseSolver<double>, SparseSolver<std::complex<float>>,
                 SparseSolver<std::complex<double>>>;

inline const Report& report_of(const AnySolver& solver) {
  return std::visit([](const auto& typed) -> const Report& { return typed.report(); }, solver);
}

}  // namespace corbel
