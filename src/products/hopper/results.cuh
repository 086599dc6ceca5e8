// What becomes of a warp's sums, which are 16 rows of a tile as fragments of 16 x 8 side by side.
#pragma once

#include "products/cuda/epilogue.cuh"
#include "products/hopper/pipeline.cuh"

namespace corbel::products::gpu {

inline constexpr int box_bytes = patch_rows * line_bytes;

/// Calls `body` with f32, f16 or bf16 as a constant.
template <class Body>
CORBEL_DEVICE void with_result_type(Element type, Body body) {
  if (type == Element::bf16) return body(std::integral_constant<Element, Element::bf16>{});
  if (type == Element::f16) return body(std::integral_constant<Element, Element::f16>{});
  body(std::integral_constant<Element, Element::f32>{});
}

/// Where a lane's `pair` of neighbouring entries is in a box, whose chunks are permuted.
template <int Bytes>
CORBEL_DEVICE int place_in_box(int pair) {
  const int line = lane_index() / 4;
  const int first = line * line_bytes + (lane_index() % 4 * 2 * Bytes ^ line * 16);
  return pair % 2 * swizzle_bytes + (first ^ pair / 2 * 8 * Bytes);
}

/// sums += beta C, for a C that is aligned as D is. It passes through two boxes of `room` in turn.
template <Element Type, int Count>
CORBEL_DEVICE void add_addend(const MatmulInput& c, float beta, float (&sums)[Count], char* room,
                              const Tile& corner) {
  constexpr int bytes = bytes_of(Type);
  constexpr int width = line_bytes / bytes;
  constexpr int boxes = 2 * Count / width;
  const int line = lane_index() / 8;
  const int chunk = lane_index() % 8;
  const Index column = corner.column + chunk * 16 / bytes;
  const auto* first =
      static_cast<const char*>(address_of(c, corner.batch, corner.row + line, column));
  const auto lines = static_cast<int>(c.rows - corner.row - line);
  const auto columns = static_cast<int>(c.columns - column);
  const auto fetch = [&](int box) {
#pragma unroll
    for (int k = 0; k < patch_rows && box < boxes; k += 4) {
      const bool real = k < lines && box * width < columns;
      start_copy(
          room + box % 2 * box_bytes + (line + k) * line_bytes + (chunk ^ (line + k) % 8) * 16,
          real ? first + k * c.row_stride * bytes + box * line_bytes : c.data, real);
    }
    commit_copies();
  };
  await_stores<0>();
  __syncwarp();
  fetch(0);
  fetch(1);
#pragma unroll
  for (int box = 0; box < boxes; ++box) {
    await_copies<1>();
    __syncwarp();
#pragma unroll
    for (int pair = 0; pair < width / 4; ++pair) {
      const char* from = room + box % 2 * box_bytes + place_in_box<bytes>(pair);
      const auto both = *reinterpret_cast<const Run<unsigned, bytes / 2>*>(from);
#pragma unroll
      for (int e = 0; e < 2; ++e) {
        const float entry = Type == Element::f32   ? __uint_as_float(both.at[e % (bytes / 2)])
                            : Type == Element::f16 ? from_f16(both.at[0] >> 16 * e)
                                                   : from_bf16(both.at[0] >> 16 * e);
        float& sum = sums[box * width / 2 + 2 * pair + e];
        sum = std::fma(beta, entry, sum);
      }
    }
    __syncwarp();
    fetch(box + 2);
  }
}

/// sums = alpha · sums + bias. `room` takes a bias for each column.
template <int Count>
CORBEL_DEVICE void add_bias(const MatmulInput& bias, float (&sums)[Count], float alpha, float* room,
                            const Tile& corner) {
  const auto read = [&](Offset index, Offset end) {
    return bias.data != nullptr ? load_element<float>(bias.data, bias.type, min(index, end - 1))
                                : 0;
  };
  if (bias.data == nullptr || bias.column_stride == 0) {
    const Offset row = corner.row + lane_index() / 4;
    const float addends[] = {read(row, bias.rows), read(row + 8, bias.rows)};
#pragma unroll
    for (int k = 0; k < Count; ++k) sums[k] = std::fma(alpha, sums[k], addends[k / 2 % 2]);
  } else {
    float mine[2 * Count / warp_size];
    // With the type a constant, the loads are in flight together.
    with_result_type(bias.type, [&]<class Type>(Type) {
#pragma unroll
      for (int k = 0; k < 2 * Count / warp_size; ++k) {
        const Offset j = corner.column + k * warp_size + lane_index();
        mine[k] = load_element<float>(bias.data, Type::value, min(j, bias.columns - 1));
      }
    });
    await_stores<0>();
    __syncwarp();
#pragma unroll
    for (int k = 0; k < 2 * Count / warp_size; ++k) room[k * warp_size + lane_index()] = mine[k];
    __syncwarp();
#pragma unroll
    for (int k = 0; k < Count; k += 4) {
      const Run<float, 2> addends = load_run<2>(room + 2 * k + lane_index() % 4 * 2);
#pragma unroll
      for (int e = 0; e < 4; ++e) sums[k + e] = std::fma(alpha, sums[k + e], addends.at[e % 2]);
    }
  }
}

/// Everything but the last scale, with the arithmetic of `finish_entry`.
template <int Count>
CORBEL_DEVICE void activate(const Gemm& gemm, float (&sums)[Count], float alpha, char* room,
                            const Tile& corner) {
  add_bias(gemm.bias, sums, alpha, reinterpret_cast<float*>(room), corner);
  if (gemm.c.data != nullptr) {
    with_result_type(gemm.c.type, [&]<class Type>(Type) {
      add_addend<Type::value>(gemm.c, static_cast<float>(gemm.beta), sums, room, corner);
    });
  }
  if (gemm.activation == Activation::relu) {
#pragma unroll
    for (float& sum : sums) sum = relu(sum);
  } else if (gemm.activation == Activation::gelu) {
#pragma unroll
    for (float& sum : sums) sum = gelu(sum);
  }
}

/// Writes factor · sums + zero by tensor copies, which go on while the warp starts its next tile.
/// `room` is the warp's own, and holds two boxes, unless one is all it takes.
template <Element Type, int Count>
CORBEL_DEVICE void store_by_boxes(const TensorMap& map, const float (&sums)[Count], float factor,
                                  float zero, char* room, const Tile& corner, bool add) {
  constexpr int bytes = bytes_of(Type);
  constexpr int fragments = line_bytes / bytes / 8;
#pragma unroll
  for (int box = 0; box < Count / 4 / fragments; ++box) {
    char* place = room + box % 2 * box_bytes;
    if (box == 0) await_stores<0>();
    if (box >= 2) await_stores<1>();
    __syncwarp();
#pragma unroll
    for (int pair = 0; pair < 2 * fragments; ++pair) {
      const float x = std::fma(factor, sums[box * fragments * 4 + 2 * pair], zero);
      const float y = std::fma(factor, sums[box * fragments * 4 + 2 * pair + 1], zero);
      char* to = place + place_in_box<bytes>(pair);
      if constexpr (Type == Element::f32) {
        store_run<2>(reinterpret_cast<float*>(to), {{x, y}});
      } else {
        *reinterpret_cast<unsigned*>(to) = to_pair<Type>(x, y);
      }
    }
    publish_box();
    __syncwarp();
    if (is_elected()) {
      store_box(map, shared_address(place), corner.column + box * fragments * 8, corner.row,
                corner.slot, add);
    }
  }
}

/// Brings the warp's part of C into the L2 cache while its sums are formed.
template <int Columns>
CORBEL_DEVICE void prefetch_addend(const MatmulInput& c, const Tile& corner) {
  const Offset row = corner.row + lane_index() / 2;
  if (c.data == nullptr || c.column_stride != 1 || row >= c.rows) return;
  const int step = line_bytes / bytes_of(c.type);
  const Offset end = min(c.columns, Offset{corner.column} + Columns);
#pragma unroll 1
  for (Offset j = corner.column + lane_index() % 2 * step; j < end; j += 2 * step) {
    prefetch(address_of(c, corner.batch, row, j));
  }
}

/// The shared memory that `add_in_cluster` takes.
constexpr int exchange_bytes(int warps, int parts, int columns) {
  return (warps > parts ? warps : parts) * patch_rows * columns * int{sizeof(float)};
}

/// Adds up a tile's parts, one from each block of the cluster, in order. Warp w of block w mod
/// `parts` gets the sums of all warps w, and returns true. `barrier` is the warp's own.
template <int Count>
CORBEL_DEVICE bool add_in_cluster(float (&sums)[Count], char* ring, unsigned barrier, int warp,
                                  int parts, bool has_rows) {
  constexpr int runs = Count / 4;
  const int owner = warp & (parts - 1);
  auto* mine = reinterpret_cast<Run<float, 4>*>(ring) + (warp - owner) * runs * warp_size;
  mine += lane_index();
  meet_cluster();  // Every block has done with its ring.
  if (!has_rows) return false;
  Run<float, 4>* to = mine + rank_in_cluster() * runs * warp_size;
  const bool owns = owner == rank_in_cluster();
#pragma unroll
  for (int k = 0; k < runs; ++k) {
    const Run<float, 4> run{{sums[4 * k], sums[4 * k + 1], sums[4 * k + 2], sums[4 * k + 3]}};
    if (owns) {
      to[k * warp_size] = run;
    } else {
      send_to_block(shared_address(to + k * warp_size), barrier, owner, run);
    }
  }
  if (!owns) return false;
  if (lane_index() == 0) arrive_expecting(barrier, (parts - 1) * warp_size * int{sizeof sums});
  await_phase(barrier, 0);
#pragma unroll
  for (float& sum : sums) sum = 0;
#pragma unroll 1
  for (int part = 0; part < parts; ++part) {
#pragma unroll
    for (int k = 0; k < runs; ++k) {
      const Run<float, 4> run = mine[(part * runs + k) * warp_size];
#pragma unroll
      for (int e = 0; e < 4; ++e) sums[4 * k + e] += run.at[e];
    }
  }
  return true;
}

}  // namespace corbel::products::gpu
