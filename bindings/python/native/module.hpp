// The parts of the extension module corbel._core, which the package wraps.
#pragma once

#include <corbel/report.hpp>

#include <nanobind/nanobind.h>

#include "gil.hpp"

namespace corbel::python {

namespace nb = nanobind;

/// Options from keyword arguments. Their `interrupt` runs Python's signal handlers.
Options to_options(const nb::dict& arguments, std::uintptr_t stream);
nb::dict to_dict(const Report& report);
nb::tuple to_tuple(const Inertia& inertia);

void bind_solver(nb::module_& module);
void bind_batch(nb::module_& module);
void bind_products(nb::module_& module);

}  // namespace corbel::python
