// SparseSolver, for corbel.Factor.
#include <corbel/sparse_solver.hpp>

#include <nanobind/stl/complex.h>

#include "any_scalar.hpp"
#include "choices.hpp"
#include "module.hpp"

namespace corbel::python {
namespace {

using Solver = AnyScalar<SparseSolver>;
using In = const Buffer&;
using Name = const std::string&;

void bind_phases(nb::class_<Solver>& solver) {
  solver.def("factor", method<Solver, const SparseBuffers&>(
                           []<class T>(SparseSolver<T>& self, const SparseBuffers& a) {
                             const GilRelease release;
                             const SparseView<T> view = to_view<T>(a);
                             self.analyse(view);
                             self.factor(view.values);
                           }));
  solver.def("refactor", method<Solver, In>([]<class T>(SparseSolver<T>& self, In values) {
               const GilRelease release;
               self.refactor(to_span<T>(values));
             }));
  solver.def("solve",
             method<Solver, In, In, Name>([]<class T>(SparseSolver<T>& self, In b, In x, Name op) {
               const GilRelease release;
               self.solve(to_columns<const T>(b), to_columns<T>(x), to_operation(op));
             }));
}

void bind_properties(nb::class_<Solver>& solver) {
  solver.def("report", method<Solver>([](auto& self) { return to_dict(self.report()); }));
  solver.def("warnings", method<Solver>([](auto& self) { return self.report().warnings; }));
  solver.def("inertia", method<Solver>([](auto& self) {
               return to_tuple(without_gil([&] { return self.inertia(); }));
             }));
  solver.def("log_determinant", method<Solver>([](auto& self) -> nb::object {
               const auto determinant = without_gil([&] { return self.log_determinant(); });
               return nb::make_tuple(determinant.sign, determinant.log_magnitude);
             }));
  solver.def("condition_estimate", method<Solver>([](auto& self) {
               return without_gil([&] { return self.condition_estimate(); });
             }));
  solver.def("factorization", method<Solver>([](auto& self) {
               auto parts = without_gil([&] { return self.factorization(); });
               nb::dict result;
               result["lower"] = to_scipy(std::move(parts.l));
               result["diagonal"] = to_scipy(std::move(parts.d));
               result["upper"] = to_scipy(std::move(parts.u));
               result["rows"] = to_numpy(std::move(parts.order.rows));
               result["columns"] = to_numpy(std::move(parts.order.columns));
               result["row_scale"] = to_numpy(std::move(parts.row_scale));
               result["column_scale"] = to_numpy(std::move(parts.column_scale));
               return result;
             }));
}

void bind_schur(nb::class_<Solver>& solver) {
  solver.def("schur_complement", method<Solver, In>([]<class T>(SparseSolver<T>& self, In s) {
               const GilRelease release;
               self.schur_complement(to_columns<T>(s));
             }));
  solver.def("sparse_schur_complement", method<Solver>([](auto& self) {
               return to_scipy(without_gil([&] { return self.sparse_schur_complement(); }));
             }));
  solver.def("condense",
             method<Solver, In, In, Name>([]<class T>(SparseSolver<T>& self, In b, In g, Name op) {
               const GilRelease release;
               self.condense(to_columns<const T>(b), to_columns<T>(g), to_operation(op));
             }));
  solver.def("expand", method<Solver, In, In, In, Name>(
                           []<class T>(SparseSolver<T>& self, In b, In x2, In x, Name op) {
                             const GilRelease release;
                             self.expand(to_columns<const T>(b), to_columns<const T>(x2),
                                         to_columns<T>(x), to_operation(op));
                           }));
}

}  // namespace

void bind_solver(nb::module_& module) {
  nb::class_<Solver> solver(module, "Solver");
  solver.def("__init__",
             [](Solver* self, Name type, const nb::dict& options, std::uintptr_t stream) {
               with_scalar(type, [&]<class T>(T /*type*/) {
                 new (self) Solver(SparseSolver<T>(to_options(options, stream)));
               });
             });
  bind_phases(solver);
  bind_properties(solver);
  bind_schur(solver);
}

}  // namespace corbel::python
