#include <corbel/io.hpp>

#include "models/model_rows.hpp"

namespace corbel {

template <Scalar T>
SparseMatrix<T> model_problem(std::string_view name) {
  return models::model_rows<T>(name, 0, 1).rows;
}

AnyMatrix any_model_problem(std::string_view name) {
  if (models::is_complex_model(name)) return model_problem<std::complex<double>>(name);
  return model_problem<double>(name);
}

#define CORBEL_INSTANTIATE(T) template SparseMatrix<T> model_problem<T>(std::string_view);
CORBEL_FOR_EACH_SCALAR(CORBEL_INSTANTIATE)

}  // namespace corbel
