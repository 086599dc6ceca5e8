#include "arrays.hpp"

#include <utility>

#include "boundary.hpp"
#include "device.hpp"

namespace corbel::cudss {

std::size_t size_of(cudaDataType_t type) {
  if (type == CUDA_R_32F || type == CUDA_R_32I) return 4;
  return type == CUDA_C_64F ? 16 : 8;
}

void* element(const void* array, std::int64_t index, cudaDataType_t type) {
  return static_cast<std::byte*>(const_cast<void*>(array)) + index * size_of(type);
}

IndexSpan index_span(const void* data, std::int64_t size, cudaDataType_t type) {
  if (type == CUDA_R_32I) return {static_cast<const std::int32_t*>(data), size};
  return {static_cast<const std::int64_t*>(data), size};
}

Bytes fetch(const void* array, std::size_t bytes, cudaStream_t stream) {
  Bytes copy(bytes);
  copy_bytes(copy.data(), array, bytes, stream);
  return copy;
}

std::vector<std::int64_t> unpack_indices(const Bytes& bytes, cudaDataType_t type) {
  const std::size_t count = bytes.size() / size_of(type);
  const auto* narrow = reinterpret_cast<const std::int32_t*>(bytes.data());
  const auto* wide = reinterpret_cast<const std::int64_t*>(bytes.data());
  if (type == CUDA_R_32I) return {narrow, narrow + count};
  return {wide, wide + count};
}

Bytes pack_indices(std::span<const std::int64_t> indices, cudaDataType_t type) {
  if (type == CUDA_R_64I) return pack(std::vector(indices.begin(), indices.end()));
  std::vector<std::int32_t> narrow;
  narrow.reserve(indices.size());
  for (const std::int64_t index : indices) {
    if (!std::in_range<std::int32_t>(index)) {
      unsupported(index, " does not fit the matrix's 32-bit indices; use 64-bit ones");
    }
    narrow.push_back(static_cast<std::int32_t>(index));
  }
  return pack(narrow);
}

}  // namespace corbel::cudss
