// Arrays on their way between Python and the library.
#pragma once

#include <corbel/error.hpp>
#include <corbel/matrix.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace corbel::python {

namespace nb = nanobind;

/// Where the numbers of a NumPy, CuPy or PyTorch array are. Strides count elements.
struct Buffer {
  nb::object owner;
  std::uintptr_t address = 0;
  std::string type;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;

  [[nodiscard]] void* data() const { return reinterpret_cast<void*>(address); }
};

/// A square sparse matrix, as SparseView takes it.
struct SparseBuffers {
  std::string format;
  std::int64_t n = 0;
  Buffer rows;
  Buffer columns;
  Buffer values;
  std::string triangle;
};

template <class T>
constexpr std::string_view type_name() {
  if (std::same_as<T, float>) return "float32";
  if (std::same_as<T, double>) return "float64";
  return std::same_as<T, std::complex<float>> ? "complex64" : "complex128";
}

/// Returns work(T()) for the scalar type of that name.
template <class Work>
auto with_scalar(std::string_view type, Work&& work) {
  if (type == type_name<float>()) return work(float());
  if (type == type_name<double>()) return work(double());
  if (type == type_name<std::complex<float>>()) return work(std::complex<float>());
  if (type == type_name<std::complex<double>>()) return work(std::complex<double>());
  throw InputError("the type " + std::string(type) + " is not supported here");
}

/// The numbers of a vector or matrix of T.
template <class T>
T* numbers(const Buffer& buffer, std::size_t dimensions) {
  if (buffer.type != type_name<std::remove_const_t<T>>() || buffer.shape.size() != dimensions) {
    throw InputError("an array has the wrong type or number of dimensions");
  }
  return static_cast<T*>(buffer.data());
}

/// The length of a first dimension that has no gaps.
inline std::int64_t packed_length(const Buffer& buffer) {
  const bool is_empty = buffer.shape.at(0) == 0 || buffer.shape.back() == 0;
  if (!is_empty && buffer.shape[0] > 1 && buffer.strides.at(0) != 1) {
    throw InputError("an array has gaps");
  }
  return buffer.shape[0];
}

template <class T>
std::span<const T> to_span(const Buffer& buffer) {
  return {numbers<const T>(buffer, 1), static_cast<std::size_t>(packed_length(buffer))};
}

template <class T>
DenseView<T> to_columns(const Buffer& buffer) {
  T* data = numbers<T>(buffer, 2);
  const std::int64_t rows = packed_length(buffer);
  return {data, rows, buffer.shape[1], buffer.shape[1] > 1 && rows > 0 ? buffer.strides[1] : rows};
}

inline IndexSpan to_indices(const Buffer& buffer) {
  const std::int64_t size = packed_length(buffer);
  if (buffer.type == "int32") return {static_cast<const std::int32_t*>(buffer.data()), size};
  if (buffer.type == "int64") return {static_cast<const std::int64_t*>(buffer.data()), size};
  throw InputError("indices must be int32 or int64, and these are " + buffer.type);
}

SparsePattern to_pattern(const SparseBuffers& a);

template <class T>
SparseView<T> to_view(const SparseBuffers& a) {
  return {to_pattern(a), to_span<T>(a.values)};
}

/// A NumPy array that takes over the vector's memory.
template <class T>
nb::object to_numpy(std::vector<T> values) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const nb::capsule owner(
      owned.get(), [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  std::vector<T>& vector = *owned.release();
  return nb::ndarray<nb::numpy, T>(vector.data(), {vector.size()}, owner).cast();
}

template <class T>
nb::object to_scipy(SparseMatrix<T> a) {
  const nb::object csr_array = nb::module_::import_("scipy.sparse").attr("csr_array");
  return csr_array(nb::make_tuple(to_numpy(std::move(a.values)), to_numpy(std::move(a.indices)),
                                  to_numpy(std::move(a.offsets))),
                   nb::make_tuple(a.rows, a.columns));
}

}  // namespace corbel::python
