// A model problem in parts, so that no rank has to generate all of it.
#pragma once

#include <corbel/matrix.hpp>

#include <string_view>

#include "core/types.hpp"

namespace corbel::models {

template <class T>
struct ModelRows {
  SparseMatrix<T> rows;  ///< with all the columns
  Offset first = 0;
  Offset all_entries = 0;  ///< of the whole matrix
};

/// Part `part` of `parts` nearly equal ranges of rows.
template <class T>
ModelRows<T> model_rows(std::string_view name, int part, int parts);

bool is_complex_model(std::string_view name);

}  // namespace corbel::models
