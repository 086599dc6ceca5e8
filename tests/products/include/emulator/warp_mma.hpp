// The instructions of products/cuda/warp_mma.cuh, as the PTX manual describes them.
#pragma once

#include <array>

#include <emulator/turing_code.hpp>

#include "products/cuda/device.cuh"

namespace corbel::products::gpu {

template <class Arguments>
cudaError_t runs_turing_code(void (* /*kernel*/)(Arguments), bool& answer) {
  answer = emulator::has_only_turing_code;
  return cudaSuccess;
}

inline void require_aligned(const void* address) {
  if (reinterpret_cast<std::uintptr_t>(address) % 16 != 0) emulator::fail("a misaligned address");
}

inline void start_partial_copy(char* to, const char* from, int bytes) {
  require_aligned(to);
  require_aligned(from);
  std::memset(to, 0, copy_bytes_at_once);
  if (bytes > 0) std::memcpy(to, from, bytes);
}

template <bool Transposed>
[[gnu::noinline]] void load_matrices(unsigned (&words)[4], const char* row) {
  using Row = std::array<std::uint16_t, 8>;
  require_aligned(row);
  const emulator::Meeting& rows = emulator::gather(*reinterpret_cast<const Row*>(row));
  const int g = lane_index() / 4;
  const int t = lane_index() % 4;
  for (int matrix = 0; matrix < 4; ++matrix) {
    const auto entry = [&](int j) -> unsigned {
      return rows.of<Row>(8 * matrix + (Transposed ? j : g))[Transposed ? g : j];
    };
    words[matrix] = entry(2 * t) | entry(2 * t + 1) << 16;
  }
}

inline unsigned round_to_tf32(unsigned bits) { return (bits + 0x1000) & ~0x1fffU; }

template <Element Type>
[[gnu::noinline]] void warp_mma(float* c, const unsigned* a, const unsigned* b) {
  if (Type != Element::f16 && emulator::has_only_turing_code) emulator::fail("a trap");
  constexpr int per_word = 4 / bytes_of(Type);
  using Numbers = std::array<float, std::size_t{6} * per_word>;
  Numbers mine;
  for (int k = 0; k < 6 * per_word; ++k) {
    const unsigned word = k / per_word < 4 ? a[k / per_word] : b[k / per_word - 4];
    mine[k] = load_element<float>(&word, Type, k % per_word);
  }
  const emulator::Meeting& warp = emulator::gather(mine);
  for (int t = 0; t < 4; ++t) {
    const auto left = warp.of<Numbers>(lane_index() / 4 * 4 + t);
    for (int e = 0; e < 4; ++e) {
      const auto right = warp.of<Numbers>((lane_index() % 4 * 2 + e % 2) * 4 + t);
      for (int k = 0; k < 2 * per_word; ++k) {
        c[e] +=
            left[(k / per_word * 2 + e / 2) * per_word + k % per_word] * right[4 * per_word + k];
      }
    }
  }
}

}  // namespace corbel::products::gpu
