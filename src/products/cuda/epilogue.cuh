// From sums to entries of D. Every matrix kernel hands its sums over through shared memory, a patch
// for each warp, so that D is written in whole sectors by one rolled-up piece of code.
#pragma once

#include "products/cuda/device.cuh"

namespace corbel::products::gpu {

inline constexpr int patch_rows = 16;
inline constexpr int patch_columns = 32;
/// Shifts each row by 8 banks, so that the rows of a fragment do not collide.
inline constexpr int patch_stride = patch_columns + 8;
inline constexpr int patch_floats = patch_rows * patch_stride;

template <class Sum>
CORBEL_DEVICE void finish_entry(const Gemm& gemm, const Scales<Sum>& scales, Offset slot, Offset i,
                                Offset j, Sum sum) {
  const auto read = [&](const MatmulInput& term) {
    return load_element<Sum>(term.data, term.type, place_of(term, slot, i, j));
  };
  Sum value = std::fma(scales.alpha, sum, gemm.bias.data != nullptr ? read(gemm.bias) : Sum{0});
  if (gemm.c.data != nullptr) value = std::fma(scales.beta, read(gemm.c), value);
  if (gemm.activation == Activation::relu) value = relu(value);
  if (gemm.activation == Activation::gelu) value = gelu(value);
  store_element(gemm.d.data, gemm.d.type, place_of(gemm.d, slot, i, j), value * scales.result);
}

template <class Sum>
class Epilogue {
 public:
  CORBEL_DEVICE explicit Epilogue(const Gemm& gemm) : gemm_(gemm), scales_(gemm) {
    by_runs_ = takes_runs(gemm.d) && (gemm.c.data == nullptr || takes_runs(gemm.c));
  }

  /// The warp writes the patch that starts at (row, column), as far as D reaches.
  CORBEL_DEVICE void finish_patch(const Sum* sums, int stride, Index slot, Index row,
                                  Index column) const {
    const auto rows = static_cast<int>(min(gemm_.d.rows - row, Offset{patch_rows}));
    const auto columns = static_cast<int>(min(gemm_.d.columns - column, Offset{patch_columns}));
    if (by_runs_ && columns % run == 0) {
      const int i = lane_index() / lanes_a_row;
      const int j = lane_index() % lanes_a_row * run;
      if (j < columns)
        finish_runs(sums + i * stride + j, stride, slot, row + i, column + j, rows - i);
    } else if (lane_index() < columns) {
#pragma unroll 1
      for (int i = 0; i < rows; ++i) {
        finish_entry(gemm_, scales_, slot, row + i, column + lane_index(),
                     sums[i * stride + lane_index()]);
      }
    }
  }

 private:
  /// A lane takes `runs` runs of a patch, `row_step` rows apart.
  static constexpr int run = 4;
  static constexpr int lanes_a_row = patch_columns / run;
  static constexpr int row_step = warp_size / lanes_a_row;
  static constexpr int runs = patch_rows / row_step;
  using Values = Run<Sum, run>[runs];

  template <class Void>
  static CORBEL_DEVICE bool takes_runs(const MatmulOperand<Void>& a) {
    const int bytes = bytes_of(a.type);
    return bytes > 1 && a.column_stride == 1 && (a.row_stride | a.batch_stride) % run == 0 &&
           (reinterpret_cast<std::uintptr_t>(a.data) & (run * bytes - 1)) == 0;
  }

  template <class Visit>
  static CORBEL_DEVICE void for_each(Values& values, Visit visit) {
#pragma unroll
    for (int k = 0; k < runs * run; ++k) visit(values[k / run].at[k % run], k / run, k % run);
  }

  /// The same arithmetic as `finish_entry`, with all loads of C in flight together.
  CORBEL_DEVICE void finish_runs(const Sum* sums, int stride, Index slot, Index i, Index j,
                                 int rows) const {
    Values values = {};
    if (gemm_.bias.data != nullptr) {
      static_assert(runs == run);
      const bool per_column = gemm_.bias.row_stride == 0;
      Sum bias[run] = {};
#pragma unroll
      for (int k = 0; k < run; ++k) {
        if (per_column || k * row_step < rows) {
          bias[k] = load_element<Sum>(gemm_.bias.data, gemm_.bias.type,
                                      per_column ? j + k : i + k * row_step);
        }
      }
      for_each(values, [&](Sum& value, int r, int e) { value = per_column ? bias[e] : bias[r]; });
    }
    Values products;
#pragma unroll
    for (int r = 0; r < runs; ++r) products[r] = load_run<run>(sums + r * row_step * stride);
    for_each(values, [&](Sum& value, int r, int e) {
      value = std::fma(scales_.alpha, products[r].at[e], value);
    });
    if (gemm_.c.data != nullptr) {
      Values c = {};
      read_runs(c, place_of(gemm_.c, slot, i, j), rows);
      for_each(values, [&](Sum& value, int r, int e) {
        value = std::fma(scales_.beta, c[r].at[e], value);
      });
    }
    if (gemm_.activation == Activation::relu) {
      for_each(values, [](Sum& value, int, int) { value = relu(value); });
    } else if (gemm_.activation == Activation::gelu) {
      for_each(values, [](Sum& value, int, int) { value = gelu(value); });
    }
    for_each(values, [&](Sum& value, int, int) { value *= scales_.result; });
    write_runs(values, place_of(gemm_.d, slot, i, j), rows);
  }

  /// Calls `visit(r, address)` for the runs that are inside the matrix.
  template <class T, class Visit>
  static CORBEL_DEVICE void for_each_run(T* first, Offset row_stride, int rows, Visit visit) {
#pragma unroll
    for (int r = 0; r < runs; ++r) {
      if (r * row_step < rows) visit(r, first + r * row_step * row_stride);
    }
  }

  CORBEL_DEVICE void read_runs(Values& values, Offset place, int rows) const {
    const MatmulInput& c = gemm_.c;
    if (sizeof(Sum) == 8 || c.type == Element::f32) {
      for_each_run(static_cast<const Sum*>(c.data) + place, c.row_stride, rows,
                   [&](int r, const Sum* from) { values[r] = load_run<run>(from); });
      return;
    }
    Run<std::uint16_t, run> bits[runs] = {};
    for_each_run(static_cast<const std::uint16_t*>(c.data) + place, c.row_stride, rows,
                 [&](int r, const std::uint16_t* from) { bits[r] = load_run<run>(from); });
    for_each(values, [&](Sum& value, int r, int e) {
      value = c.type == Element::f16 ? from_f16(bits[r].at[e]) : from_bf16(bits[r].at[e]);
    });
  }

  CORBEL_DEVICE void write_runs(Values& values, Offset place, int rows) const {
    const MatmulOutput& d = gemm_.d;
    if (sizeof(Sum) == 8 || d.type == Element::f32) {
      for_each_run(static_cast<Sum*>(d.data) + place, d.row_stride, rows,
                   [&](int r, Sum* to) { store_run(to, values[r]); });
      return;
    }
    const auto write = [&](auto narrow) {
      for_each_run(static_cast<unsigned*>(d.data) + place / 2, d.row_stride / 2, rows,
                   [&](int r, unsigned* to) {
                     const Sum(&v)[run] = values[r].at;
                     store_run<2>(to, {{narrow(v[0]) | narrow(v[1]) << 16,
                                        narrow(v[2]) | narrow(v[3]) << 16}});
                   });
    };
    if (d.type == Element::f16) {
      write([](Sum x) { return to_f16(static_cast<float>(x)); });
    } else {
      write([](Sum x) { return to_bf16(static_cast<float>(x)); });
    }
  }

  const Gemm& gemm_;
  Scales<Sum> scales_;
  bool by_runs_;
};

/// Writes a warp's tensor-core sums, which are `Down` x `Across` fragments of 16 x 8. `patch` is
/// the warp's own shared memory.
template <int Down, int Across>
CORBEL_DEVICE void finish_fragments(const Gemm& gemm, const float (&sums)[Down * Across * 4],
                                    float* patch, Index slot, Index row, Index column) {
  constexpr int fragments = patch_columns / 8;
  constexpr int across = Across / fragments;
  const Epilogue<float> epilogue(gemm);
  float* mine = patch + lane_index() / 4 * patch_stride + lane_index() % 4 * 2;
#pragma unroll 1
  for (int turn = 0; turn < Down * across; ++turn) {
    const Index i = row + turn / across * patch_rows;
    const Index j = column + turn % across * patch_columns;
    if (i >= gemm.d.rows || j >= gemm.d.columns) continue;
      // Registers cannot be indexed by `turn`, so each patch is named.
#pragma unroll
    for (int named = 0; named < Down * across; ++named) {
      if (named != turn) continue;
#pragma unroll
      for (int pair = 0; pair < 2 * fragments; ++pair) {
        const int first = named * fragments * 4 + 2 * pair;
        store_run<2>(mine + pair % 2 * 8 * patch_stride + pair / 2 * 8,
                     {{sums[first], sums[first + 1]}});
      }
    }
    __syncwarp();
    epilogue.finish_patch(patch, patch_stride, slot, i, j);
    __syncwarp();
  }
}

}  // namespace corbel::products::gpu
