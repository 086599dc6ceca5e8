// The boundary of the C API: arguments are checked on the way in, and exceptions become statuses.
#pragma once

#include <corbel/c/common.h>
#include <corbel/choices.hpp>
#include <corbel/error.hpp>
#include <corbel/matrix.hpp>

#include <complex>
#include <cstdint>

namespace corbel::c_api {

/// The status of the exception being handled, whose message becomes this thread's last error.
corbel_status record_failure(const char* function) noexcept;

/// Runs the body of a C function: `return guard(__func__, [&] { ... });`.
template <class Body>
corbel_status guard(const char* function, Body&& body) noexcept {
  try {
    body();
    return CORBEL_OK;
  } catch (...) {
    return record_failure(function);
  }
}

[[noreturn]] void refuse_null(const char* name);
[[noreturn]] void refuse_value(const char* name, std::int64_t value, const char* allowed);

/// What a pointer argument points to. Null is an InputError.
template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) refuse_null(name);
  return *pointer;
}

/// The C++ enumerator with the value of a C one. Any beyond `last` is an InputError.
template <class Enum>
Enum enumerator(int value, Enum last, const char* name) {
  if (value < 0 || value > static_cast<int>(last))
    refuse_value(name, value, "one of its constants");
  return static_cast<Enum>(value);
}

inline corbel_status to_c(Status status) { return static_cast<corbel_status>(status); }
Device to_device(corbel_device device);
Operation to_operation(corbel_operation operation);
Triangle to_triangle(corbel_triangle triangle);
Format to_format(corbel_format format);
IndexSpan to_indices(const void* data, std::int64_t size, corbel_index type);

/// Calls `visit(T{})` with the type that `scalar` names.
template <class Visit>
decltype(auto) with_scalar(corbel_scalar scalar, Visit&& visit) {
  switch (scalar) {
    case CORBEL_FLOAT:
      return visit(float{});
    case CORBEL_DOUBLE:
      return visit(double{});
    case CORBEL_COMPLEX_FLOAT:
      return visit(std::complex<float>{});
    case CORBEL_COMPLEX_DOUBLE:
      return visit(std::complex<double>{});
    default:
      refuse_value("the scalar type", scalar, "CORBEL_FLOAT, CORBEL_DOUBLE or a complex one");
  }
}

}  // namespace corbel::c_api
