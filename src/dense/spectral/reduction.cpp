#include "dense/spectral/reduction.hpp"

#include "dense/algorithms.hpp"
#include "dense/spectral/device.hpp"
#include "dense/spectral/trailing_matrix.hpp"

namespace corbel::cyclic::spectral {
namespace {

/// The band as the device finds it, in the matrix's own type.
class DeviceBand {
 public:
  DeviceBand(Mesh& mesh, Type type, Index n)
      : mesh_(mesh), workspace_(mesh), entries_(workspace_.block(type, n, 2)) {
    mesh.queue().clear(entries_);
  }

  [[nodiscard]] Block diagonal(Index j) const { return entries_.part(j, 0, 1, 1); }
  [[nodiscard]] Block beside(Index j) const { return entries_.part(j, 1, 1, 1); }

  /// Ranks may have rounded differently, and must deflate alike, so all take the first rank's.
  [[nodiscard]] Band download(bool bidiagonal) const {
    std::vector<Number> numbers = download_numbers(mesh_.queue(), entries_);
    mesh_.all().group().broadcast(numbers.data(), numbers.size(), 0);
    Band band{bidiagonal, {}, {}};
    for (Index j = 0; j < entries_.rows; ++j) {
      band.diagonal.push_back(numbers[j].real());
      band.beside.push_back(numbers[entries_.rows + j].real());
    }
    return band;
  }

 private:
  Mesh& mesh_;
  Workspace workspace_;
  Block entries_;
};

/// Makes the `j`-th of the reflectors from x, and leaves it in v too.
void reflect(Mesh& mesh, const Reflectors& reflectors, Index j, Block x, Block v, Block beta,
             Block twin = {}, Block diagonal = {}) {
  const Matrix& all = reflectors.vectors;
  const Matrix stored = all.empty() ? Matrix{} : all.part(j + reflectors.shift, j, x.rows, 1);
  run(mesh, x.type,
      Reflect{exposed(mesh, x), exposed(mesh, v), exposed(mesh, twin), exposed(mesh, stored),
              exposed(mesh, reflectors.tau.row_range(j, 1)), exposed(mesh, beta),
              exposed(mesh, diagonal)});
}

void complete(Mesh& mesh, const Reflectors& reflectors, Index j, Block y, Block v, Block w,
              Block twin = {}) {
  run(mesh, y.type,
      Complete{exposed(mesh, y), exposed(mesh, v), exposed(mesh, reflectors.tau.row_range(j, 1)),
               exposed(mesh, w), exposed(mesh, twin)});
}

}  // namespace

void Reflectors::apply(Mesh& mesh, const Matrix& c) const {
  const Index rows = vectors.rows.size - shift;
  const Index count = vectors.columns.size - shift;
  if (c.empty() || count <= 0) return;
  ormqr(mesh, Side::left, as_is, vectors.part(shift, 0, rows, count), tau.row_range(0, count),
        c.row_range(shift, rows));
}

Band tridiagonalize(Mesh& mesh, const Reflectors& q) {
  const Index n = q.vectors.rows.size;
  const DeviceBand band(mesh, q.vectors.type(), n);
  TrailingMatrix rest(mesh, q.vectors, true);
  for (Index j = 0; j + 1 < n; ++j) {
    // Hᴴ Â H = Â − v wᴴ − w vᴴ, so L gets (v, w) and R gets (w, v).
    const Index next = j + 1;
    const Block v = rest.next_left(next);
    const Block x = rest.first_column({j, j, Action::plain}).row_range(1, n - next);
    reflect(mesh, q, j, x, v, band.beside(j), rest.next_right(next, 1), band.diagonal(j));
    const Block y = rest.multiply({next, next, Action::hermitian}, v);
    complete(mesh, q, j, y, v, rest.next_left(next, 1), rest.next_right(next));
    rest.advance(2, next, next);
  }
  mesh.queue().copy(rest.first_column({n - 1, n - 1, Action::plain}), band.diagonal(n - 1));
  return band.download(false);
}

Band bidiagonalize(Mesh& mesh, const Reflectors& q, const Reflectors& p) {
  const Index n = q.vectors.columns.size;
  const DeviceBand band(mesh, q.vectors.type(), n);
  TrailingMatrix rest(mesh, q.vectors, false);
  for (Index j = 0; j < n; ++j) {
    // Hᴴ Â = Â − u (tau Âᴴ u)ᴴ
    const Index next = j + 1;
    const Block u = rest.next_left(j);
    reflect(mesh, q, j, rest.first_column({j, j, Action::plain}), u, band.diagonal(j));
    if (next == n) break;
    complete(mesh, q, j, rest.multiply({j, next, Action::adjoint}, u), u, rest.next_right(next));
    rest.advance(1, j, next);

    // Â G = Â − (tau Â v) vᴴ
    const Block v = rest.next_right(next);
    reflect(mesh, p, j, rest.first_column({j, next, Action::adjoint}), v, band.beside(j));
    complete(mesh, p, j, rest.multiply({next, next, Action::plain}, v), v, rest.next_left(next));
    rest.advance(1, next, next);
  }
  return band.download(true);
}

}  // namespace corbel::cyclic::spectral
