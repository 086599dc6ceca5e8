// Arrays whose element type is known only at run time, on their way from and to the caller.
#pragma once

#include <corbel/matrix.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <cudss.h>

namespace corbel::cudss {

using Bytes = std::vector<std::byte>;

std::size_t size_of(cudaDataType_t type);

inline bool is_complex(cudaDataType_t type) { return type == CUDA_C_32F || type == CUDA_C_64F; }

/// The address of an element.
void* element(const void* array, std::int64_t index, cudaDataType_t type);

IndexSpan index_span(const void* data, std::int64_t size, cudaDataType_t type);

/// A copy of an array in host or device memory.
Bytes fetch(const void* array, std::size_t bytes, cudaStream_t stream);

std::vector<std::int64_t> unpack_indices(const Bytes& bytes, cudaDataType_t type);
/// Refuses a number that the type cannot hold.
Bytes pack_indices(std::span<const std::int64_t> indices, cudaDataType_t type);

template <class T>
Bytes pack(const std::vector<T>& values) {
  const auto* first = reinterpret_cast<const std::byte*>(values.data());
  return {first, first + values.size() * sizeof(T)};
}

}  // namespace corbel::cudss
