// What the opaque handles of the sparse and batch APIs point to.
#pragma once

#include <corbel/c/sparse.h>
#include <corbel/sparse_solver.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "c_api/guard.hpp"

// NOLINTBEGIN(readability-identifier-naming)

struct corbel_options {
  corbel::Options options;
};

struct corbel_pattern {
  corbel::SparsePattern pattern;
  std::int64_t entries = 0;
};

struct corbel_report {
  explicit corbel_report(corbel::Report whole, corbel::AsyncStatus asynchronous = {});

  corbel::Report report;
  corbel::AsyncStatus async;
  std::string steps;  ///< a line each
  std::string warnings;
};

struct corbel_csr {
  std::int64_t n = 0;
  const std::int64_t* offsets = nullptr;
  const std::int32_t* indices = nullptr;
  const void* values = nullptr;
  std::shared_ptr<const void> owner{};  ///< null within a corbel_factors
};

struct corbel_factors {
  const corbel::EliminationOrder* order = nullptr;
  const double* row_scale = nullptr;
  const double* column_scale = nullptr;
  const void* diagonal = nullptr;
  corbel_csr l, d, u;
  std::shared_ptr<const void> owner;
};

struct corbel_sparse {
  corbel_scalar scalar = CORBEL_DOUBLE;
  /// The SparseSolver of that type. A batch makes and drops those of its members as it likes.
  std::function<void*()> locate;
  bool is_member = false;
  std::int64_t schur_size = 0;
  std::int64_t entries = 0;  ///< of the analysed pattern
};

// NOLINTEND(readability-identifier-naming)

namespace corbel::c_api {

/// Hands the caller the object that `make` returns, or null if it fails.
template <class Handle, class Make>
corbel_status create(const char* function, Handle** result, Make&& make) noexcept {
  return guard(function, [&] {
    required(result, "the address for the result") = nullptr;
    *result = new Handle(make());
  });
}

/// Sets a result that the caller may have left out.
template <class T>
void give(T* result, std::type_identity_t<T> value) {
  if (result != nullptr) *result = value;
}

inline void give(const Inertia& inertia, std::int64_t* positive, std::int64_t* negative,
                 std::int64_t* zero) {
  give(positive, inertia.positive);
  give(negative, inertia.negative);
  give(zero, inertia.zero);
}

inline void give(const MemoryEstimate& bytes, std::int64_t* device_permanent,
                 std::int64_t* device_peak, std::int64_t* host_permanent, std::int64_t* host_peak) {
  give(device_permanent, bytes.device_permanent);
  give(device_peak, bytes.device_peak);
  give(host_permanent, bytes.host_permanent);
  give(host_peak, bytes.host_peak);
}

/// Gives the report, with the figures of the asynchronous work, and throws unless that went well.
void conclude(const AsyncStatus& async, Report whole, corbel_report** result);

inline Options options_of(const corbel_options* given) {
  return given != nullptr ? given->options : Options{};
}

/// An array of the caller's, which must not be null unless it is empty.
template <class T>
std::span<const T> array_of(const void* data, std::int64_t count, const char* name) {
  if (count < 0) refuse_value("the count", count, "at least 0");
  if (count > 0 && data == nullptr) refuse_null(name);
  return {static_cast<const T*>(data), static_cast<std::size_t>(count)};
}

/// Null values are none.
template <class T>
SparseView<T> view_of(const corbel_pattern* pattern, const void* values) {
  const corbel_pattern& given = required(pattern, "the pattern");
  return {given.pattern, array_of<T>(values, values != nullptr ? given.entries : 0, "values")};
}

/// A dense operand of any scalar type.
template <class Void>
struct Operand {
  template <class T>
  requires(std::is_const_v<T> == std::is_const_v<Void>) operator DenseView<T>() const {
    return {static_cast<T*>(data), rows, columns, stride};
  }

  Void* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t stride;
};

template <class Void>
Operand<Void> operand(Void* data, std::int64_t rows, std::int64_t columns, std::int64_t stride) {
  return {data, rows, columns, stride};
}

}  // namespace corbel::c_api
