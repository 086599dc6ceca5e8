// Numbers in each Element's format, converted alike on the host and in kernels.
#pragma once

#include <corbel/products.hpp>

#include <cmath>
#include <cstdint>
#include <cstring>

#include "core/types.hpp"

#ifdef __CUDACC__
#define CORBEL_INLINE __host__ __device__ __forceinline__
#else
#define CORBEL_INLINE inline
#endif

namespace corbel::products {

constexpr int bytes_of(Element type) {
  return type == Element::f64 ? 8 : type == Element::f32 ? 4 : type <= Element::bf16 ? 2 : 1;
}

/// The type in which products of this one are summed.
constexpr Element sum_type(Element type) { return type == Element::f64 ? type : Element::f32; }

template <class Sum>
inline constexpr Element element_of = sizeof(Sum) == 8 ? Element::f64 : Element::f32;

template <class To, class From>
CORBEL_INLINE To same_bits(From from) {
  To to;
  std::memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

/// |x| rounded to nearest, ties to even, in a format whose exponent has no upper end. x is no NaN.
template <int ExponentBits, int MantissaBits>
CORBEL_INLINE unsigned round_magnitude(float x) {
  constexpr unsigned dropped = 23 - MantissaBits;
  constexpr unsigned rebias = (128U - (1U << (ExponentBits - 1))) << 23;
  constexpr unsigned smallest_normal = rebias + (1U << 23);
  const auto bits = same_bits<unsigned>(std::fabs(x));
  if (rebias != 0 && bits < smallest_normal) {
    // The last place of this number is the format's least subnormal, so adding it rounds.
    constexpr unsigned rounder = smallest_normal + (dropped << 23);
    return same_bits<unsigned>(std::fabs(x) + same_bits<float>(rounder)) - rounder;
  }
  return (bits - rebias + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

/// The bits of x in a narrow format, with magnitudes above `Largest` replaced by that.
template <int ExponentBits, int MantissaBits, unsigned Largest>
CORBEL_INLINE unsigned encode(float x) {
  constexpr unsigned sign = 1U << (ExponentBits + MantissaBits);
  if (std::isnan(x)) return sign - 1;
  const unsigned size = round_magnitude<ExponentBits, MantissaBits>(x);
  return (same_bits<int>(x) < 0 ? sign : 0) | (size < Largest ? size : Largest);
}

CORBEL_INLINE unsigned to_f16(float x) {
#ifdef __CUDA_ARCH__
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
#else
  return encode<5, 10, 0x7c00>(x);
#endif
}

CORBEL_INLINE unsigned to_bf16(float x) {
#if __CUDA_ARCH__ >= 800
  unsigned short bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
#else
  return encode<8, 7, 0x7f80>(x);
#endif
}

/// Of the low 16 bits, as is the next.
CORBEL_INLINE float from_f16(unsigned bits) {
#ifdef __CUDA_ARCH__
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(static_cast<unsigned short>(bits)));
  return x;
#else
  const unsigned size = bits & 0x7fff;
  const unsigned rebias = size >= 0x7c00 ? 224 : 112;
  const float x = size < 0x400 ? static_cast<float>(size) * 0x1p-24F
                               : same_bits<float>((size << 13) + (rebias << 23));
  return same_bits<float>(same_bits<unsigned>(x) | (bits & 0x8000) << 16);
#endif
}

CORBEL_INLINE float from_bf16(unsigned bits) { return same_bits<float>(bits << 16); }

CORBEL_INLINE float from_e4m3(unsigned bits) {
  const unsigned size = bits & 0x7f;
  return from_f16((bits & 0x80) << 8 | (size == 0x7f ? 0x7fff : size << 7)) * 256;
}

/// Element `index` of an array.
template <class Sum>
CORBEL_INLINE Sum load_element(const void* data, Element type, Offset index) {
  switch (type) {
    case Element::f64:
      return static_cast<Sum>(static_cast<const double*>(data)[index]);
    case Element::f32:
      return static_cast<const float*>(data)[index];
    case Element::f16:
      return from_f16(static_cast<const std::uint16_t*>(data)[index]);
    case Element::bf16:
      return from_bf16(static_cast<const std::uint16_t*>(data)[index]);
    case Element::e4m3:
      return from_e4m3(static_cast<const std::uint8_t*>(data)[index]);
    default:
      return from_f16(unsigned{static_cast<const std::uint8_t*>(data)[index]} << 8);
  }
}

template <class Sum>
CORBEL_INLINE void store_element(void* data, Element type, Offset index, Sum value) {
  const auto single = static_cast<float>(value);
  switch (type) {
    case Element::f64:
      static_cast<double*>(data)[index] = value;
      break;
    case Element::f32:
      static_cast<float*>(data)[index] = single;
      break;
    case Element::f16:
      static_cast<std::uint16_t*>(data)[index] = to_f16(single);
      break;
    case Element::bf16:
      static_cast<std::uint16_t*>(data)[index] = to_bf16(single);
      break;
    case Element::e4m3:
      static_cast<std::uint8_t*>(data)[index] = encode<4, 3, 0x7e>(single);
      break;
    default:
      static_cast<std::uint8_t*>(data)[index] = encode<5, 2, 0x7b>(single);
  }
}

}  // namespace corbel::products
