// MATLAB's arrays as the library's views. Real and imaginary parts are taken apart, as MEX
// functions have them by default: Octave 7 corrupts its heap with interleaved ones.
#pragma once

#include <corbel/error.hpp>
#include <corbel/matrix.hpp>

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

#include <mex.h>

namespace corbel::matlab {

static_assert(sizeof(mwIndex) == sizeof(std::int64_t));

using Complex = std::complex<double>;

/// A sparse matrix by columns.
template <class T>
struct Columns {
  std::int64_t rows;
  std::int64_t columns;
  std::span<const std::int64_t> offsets;
  std::span<const std::int64_t> indices;
  std::span<const T> values;
};

/// The first `count` numbers. Complex ones are put together in `copy`.
template <class T>
const T* numbers(const mxArray* a, std::size_t count, std::vector<T>& copy) {
  if (!mxIsDouble(a) || mxGetNumberOfDimensions(a) != 2) {
    throw InputError("an array must have two dimensions and the class double");
  }
  const double* real = mxGetPr(a);
  const double* imaginary = mxIsComplex(a) ? mxGetPi(a) : nullptr;
  if constexpr (std::same_as<T, Complex>) {
    copy.resize(count);
    for (std::size_t k = 0; k < count; ++k) copy[k] = {real[k], imaginary ? imaginary[k] : 0};
    return copy.data();
  } else {
    if (imaginary != nullptr) throw InputError("a real matrix takes no complex operand here");
    return real;
  }
}

template <class T>
DenseView<const T> to_view(const mxArray* a, std::vector<T>& copy) {
  if (mxIsSparse(a)) throw InputError("a full matrix is needed here");
  return {numbers(a, mxGetNumberOfElements(a), copy), static_cast<std::int64_t>(mxGetM(a)),
          static_cast<std::int64_t>(mxGetN(a))};
}

template <class T>
Columns<T> to_columns(const mxArray* a, std::vector<T>& copy) {
  if (!mxIsSparse(a)) throw InputError("a sparse matrix is needed here");
  const std::span offsets(reinterpret_cast<const std::int64_t*>(mxGetJc(a)), mxGetN(a) + 1);
  const auto count = static_cast<std::size_t>(offsets.back());
  return {static_cast<std::int64_t>(mxGetM(a)),
          static_cast<std::int64_t>(mxGetN(a)),
          offsets,
          {reinterpret_cast<const std::int64_t*>(mxGetIr(a)), count},
          {numbers(a, count, copy), count}};
}

/// A new full matrix, which `fill` writes through a view. MATLAB frees it after an error.
template <class T, class Fill>
mxArray* create(std::int64_t rows, std::int64_t columns, Fill&& fill) {
  mxArray* a = mxCreateDoubleMatrix(static_cast<mwSize>(rows), static_cast<mwSize>(columns),
                                    std::same_as<T, Complex> ? mxCOMPLEX : mxREAL);
  if constexpr (std::same_as<T, Complex>) {
    std::vector<T> values(rows * columns);
    fill(DenseView<T>{values.data(), rows, columns});
    std::ranges::transform(values, mxGetPr(a), [](T z) { return z.real(); });
    std::ranges::transform(values, mxGetPi(a), [](T z) { return z.imag(); });
  } else {
    fill(DenseView<T>{mxGetPr(a), rows, columns});
  }
  return a;
}

inline mxArray* create_row(std::initializer_list<std::int64_t> counts) {
  return create<double>(1, std::ssize(counts),
                        [&](DenseView<double> row) { std::ranges::copy(counts, row.data); });
}

inline std::string to_text(const mxArray* a, const std::string& what) {
  if (a == nullptr || !mxIsChar(a)) throw InputError(what + " must be text");
  char* characters = mxArrayToString(a);
  std::string text = characters;
  mxFree(characters);
  return text;
}

}  // namespace corbel::matlab
