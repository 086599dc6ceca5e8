#include "module.hpp"

#include <corbel/batch_solver.hpp>
#include <corbel/io.hpp>

#include <omp.h>

#include "arrays.hpp"
#include "choices.hpp"

namespace corbel::python {

SparsePattern to_pattern(const SparseBuffers& a) {
  return {.format = choose<Format>(
              "the format", a.format,
              {{"csr", Format::csr}, {"csc", Format::csc}, {"coo", Format::triplets}}),
          .n = a.n,
          .rows = to_indices(a.rows),
          .columns = to_indices(a.columns),
          .triangle = choose<Triangle>(
              "triangle", a.triangle,
              {{"both", Triangle::both}, {"lower", Triangle::lower}, {"upper", Triangle::upper}})};
}

namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    if (PyErr_Occurred() != nullptr) return;  // what a signal handler raised
    const bool of_members = dynamic_cast<const BatchError*>(&error) != nullptr;
    const nb::object type =
        nb::module_::import_("corbel._errors")
            .attr("error_type")(of_members ? "batch" : to_string(error.status()));
    PyErr_Format(type.ptr(), "%s", error.what());  // survives a path that is not UTF-8
  }
}

nb::object to_scipy(AnyMatrix matrix) {
  if (std::holds_alternative<SparseMatrix<double>>(matrix) ||
      std::holds_alternative<DenseMatrix<double>>(matrix)) {
    return python::to_scipy(to_sparse<double>(std::move(matrix)));
  }
  return python::to_scipy(to_sparse<std::complex<double>>(std::move(matrix)));
}

void bind_files(nb::module_& module) {
  module.def("model_problem", [](const std::string& name) {
    return to_scipy(without_gil([&] { return any_model_problem(name); }));
  });
  module.def("read_matrix", [](const nb::bytes& name) {
    const std::string path(name.c_str(), name.size());
    MatrixFile file = without_gil([&] { return read_file(path); });
    return nb::make_tuple(to_scipy(std::move(file.matrix)), file.warnings);
  });
}

/// Ends the calling thread's OpenMP team, which the next parallel region starts anew.
void end_threads() {
  const int threads = omp_get_max_threads();  // GCC's runtime forgets it
  omp_pause_resource_all(omp_pause_soft);
  omp_set_num_threads(threads);
}

void bind(nb::module_& module) {
  nb::register_exception_translator(translate);
  nb::set_leak_warnings(false);  // a daemon thread still holds its objects at the exit
  module.attr("version") = CORBEL_VERSION_TEXT;
  module.def("end_threads", end_threads);
  using Sizes = std::vector<std::int64_t>;
  nb::class_<Buffer>(module, "Buffer")
      .def(nb::init<nb::object, std::uintptr_t, std::string, Sizes, Sizes>());
  nb::class_<SparseBuffers>(module, "SparseBuffers")
      .def(nb::init<std::string, std::int64_t, Buffer, Buffer, Buffer, std::string>());
  bind_files(module);
  bind_solver(module);
  bind_batch(module);
  bind_products(module);
}

}  // namespace
}  // namespace corbel::python

NB_MODULE(_core, module) { corbel::python::bind(module); }
