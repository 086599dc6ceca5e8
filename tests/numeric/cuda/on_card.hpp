// Test data in device memory, and a matrix whose rows reach every path of the sparse kernels.
#pragma once

#include <vector>

#include "numeric/cuda/matrix.hpp"
#include "support/matrices.hpp"
#include "support/random.hpp"

namespace corbel::test {

template <class T>
class OnCard {
 public:
  OnCard(cuda::Context& context, const std::vector<T>& host) : context_(context), buffer_(context) {
    buffer_.assign(host);
  }

  [[nodiscard]] T* data() const { return buffer_.data(); }
  [[nodiscard]] DenseView<T> view(Offset rows) const {
    return {data(), rows, static_cast<Offset>(buffer_.capacity()) / rows};
  }
  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> host(buffer_.capacity());
    context_.download(host.data(), data(), host.size() * sizeof(T));
    return host;
  }

 private:
  cuda::Context& context_;
  cuda::Buffer<T> buffer_;
};

template <class T>
struct LoadedMatrix {
  explicit LoadedMatrix(const SparseMatrix<T>& a)
      : matrix(context, std::make_shared<Pattern>(pattern_of(a)), {a.offsets.back(), {}, {}}) {
    matrix.load(scratch, a.values.data(), false, {});
  }

  cuda::Context context{{.threads = 2}};
  cuda::Scratch scratch{context};
  cuda::DeviceMatrix<T> matrix;
};

/// Rows of about `usual` entries, but for the first ones, whose lengths run from none to n past
/// the edges of lanes and segments, and a column that is nearly dense.
template <class T>
SparseMatrix<T> skewed_matrix(Index n, int usual, std::uint64_t seed) {
  const std::vector<Index> lengths{0, 1, 16, 17, 32, 33, 511, 512, 513, 1024, 1025, n};
  const auto special = static_cast<Index>(lengths.size());
  Random random(seed);
  std::vector<Triplet<T>> entries;
  for (Index i = 0; i < special; ++i) {
    for (Index j = 0; j < std::min(n, lengths[i]); ++j)
      entries.push_back({i, j, random.scalar<T>()});
  }
  for (Index i = special; i < n; ++i) {
    entries.push_back({i, n / 2, random.scalar<T>()});
    for (int k = 1; k < usual; ++k) entries.push_back({i, random.below(n), random.scalar<T>()});
  }
  return from_triplets(n, std::move(entries));
}

}  // namespace corbel::test
