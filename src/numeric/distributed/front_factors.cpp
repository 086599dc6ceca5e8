#include "numeric/distributed/front_factors.hpp"

#include "dense/algorithms.hpp"
#include "numeric/distributed/vectors.hpp"

namespace corbel::distributed {
namespace {

using cyclic::as_is;
using cyclic::Number;
using cyclic::transposed;

/// The lines of the front that this rank holds of an axis that starts at `origin`.
std::vector<Index> held_lines(const Axis& axis, Index origin) {
  std::vector<Index> lines;
  for (Index first = 0, end = 0; first < axis.size; first = end) {
    end = axis.run_end(first);
    if (!axis.owns(first)) continue;
    for (Index i = first; i < end; ++i) lines.push_back(origin + i);
  }
  return lines;
}

}  // namespace

/// A piece's operand and then its product, on the host and, once needed, on the GPU.
struct FrontFactors::Scratch {
  Vectors host;
  Vectors device{};
};

FrontFactors::FrontFactors(cyclic::Mesh& mesh, const Front& front, Elimination elimination,
                           Site host)
    : group_(mesh.all().group()),
      host_(std::move(host)),
      elimination_(std::move(elimination)),
      order_(front.order) {
  const Layout& layout = front.layout;
  const Index widest = front.grid.factor_strip_width();
  for (Index first = 0; first < elimination_.eliminated; first += widest) {
    const Index width = std::min(widest, elimination_.eliminated - first);
    const Index end = first + width;
    Strip& strip = strips_.emplace_back();
    strip.first = first;
    strip.width = width;
    strip.owner = front.grid.corner_member(first / widest);
    const Layout at_owner{layout.rows.gathered_at(layout.rows.place_of(strip.owner)),
                          layout.columns.gathered_at(layout.columns.place_of(strip.owner))};
    const Rectangle corner{first, first, width, width};
    strip.corner = Piece(front.site, front.type, at_owner, corner);
    strip.corner.allocate();
    redistribute(mesh, front.columns.part(corner).matrix, strip.corner.matrix);
    strip.corner.move_to(host_);

    const auto keep = [](std::vector<Piece>& list, const Piece& whole, Rectangle shape) {
      Piece part = whole.part(shape);
      if (!part.matrix.local.empty()) list.push_back(std::move(part));
    };
    keep(strip.below, front.columns, {end, first, order_ - end, width});
    if (front.symmetric) continue;
    keep(strip.beside, front.columns, {first, end, width, front.summed - end});
    keep(strip.beside, front.rows, {first, front.summed, width, order_ - front.summed});
  }
}

std::vector<Piece*> FrontFactors::pieces() {
  std::vector<Piece*> all;
  for (Strip& strip : strips_) {
    for (Piece& piece : strip.below) all.push_back(&piece);
    for (Piece& piece : strip.beside) all.push_back(&piece);
  }
  return all;
}

void FrontFactors::resolve(const Strip& strip, Triangle triangle, Operation operation,
                           Block x) const {
  const Block lines = x.column_range(strip.first, strip.width);
  visit(x.type, [&]<class T>(T) {
    group_.reduce(lines.as<T>(), lines.size(), strip.owner, std::plus<T>());
  });
  if (group_.rank() == strip.owner) {
    const bool unit = triangle == Triangle::lower && elimination_.method != Method::cholesky;
    // The vectors are rows, so they are divided by the transpose, from the right.
    host_.queue().trsm(cyclic::Side::right, triangle, operation == as_is ? transposed : as_is,
                       unit ? cyclic::Diagonal::unit : cyclic::Diagonal::stored,
                       strip.corner.matrix.local, lines);
  }
  group_.broadcast_bytes(lines.data, lines.bytes(), strip.owner, {});
}

void FrontFactors::subtract(const Piece& piece, bool transpose, Block x, Scratch& scratch) const {
  std::vector<Index> read = held_lines(piece.matrix.columns, piece.column);
  std::vector<Index> written = held_lines(piece.matrix.rows, piece.row);
  if (transpose) std::swap(read, written);
  const auto reads = static_cast<Index>(read.size());
  const auto operand = [&](const Vectors& both) { return both.block.column_range(0, reads); };
  const auto product = [&](const Vectors& both) {
    return both.block.column_range(reads, static_cast<Index>(written.size()));
  };

  gather_lines(x, read, operand(scratch.host));
  const bool on_host = piece.site.is_host();
  if (!on_host && !scratch.device.memory) scratch.device = {piece.site, x.type, x.rows, order_};
  const Vectors& there = on_host ? scratch.host : scratch.device;
  cyclic::Queue& queue = piece.site.queue();
  if (!on_host) queue.upload(operand(scratch.host), operand(there));
  queue.gemm(as_is, transpose ? as_is : transposed, -1, operand(there), piece.matrix.local, 0,
             product(there));
  if (!on_host) queue.download(product(there), product(scratch.host));
  add_lines(product(scratch.host), written, x);
}

void FrontFactors::divide_by_pivots(Block x) const {
  const Elimination& d = elimination_;
  visit(x.type, [&]<class T>(T) {
    for (Index k = 0; k < std::ssize(d.diagonal); ++k) {
      T* first = x.column_range(k, 1).as<T>();
      if (!d.starts_pair(k)) {
        for (Index v = 0; v < x.rows; ++v) first[v] /= cyclic::as_scalar<T>(d.diagonal[k]);
        continue;
      }
      // Divided through by the entries off the diagonal, which are the largest.
      T* second = first + x.stride;
      const Number a = d.diagonal[k] / d.above(k);
      const Number c = d.diagonal[k + 1] / d.subdiagonal[k];
      for (Index v = 0; v < x.rows; ++v) {
        const Number upper = Number(first[v]) / d.above(k);
        const Number lower = Number(second[v]) / d.subdiagonal[k];
        first[v] = cyclic::as_scalar<T>((c * upper - lower) / (a * c - 1.0));
        second[v] = cyclic::as_scalar<T>((a * lower - upper) / (a * c - 1.0));
      }
      ++k;
    }
  });
}

// Conjugating the vectors before and after a sweep conjugates its factor. A transposed LU solve
// exchanges L with Uᵀ, and rows with columns.
void FrontFactors::forward(Block x, Operation operation) const {
  const bool conjugated = operation == (elimination_.is_hermitian() ? transposed : cyclic::adjoint);
  const bool with_upper = elimination_.method == Method::lu && operation != as_is;
  const std::vector<Index>& equations = with_upper ? elimination_.columns : elimination_.rows;
  Scratch scratch{{host_, x.type, x.rows, order_}};
  gather_lines(x, equations, scratch.host.block);
  host_.queue().copy(scratch.host.block, x.column_range(0, static_cast<Index>(equations.size())));

  if (conjugated) conjugate_lines(x);
  for (const Strip& strip : strips_) {
    resolve(strip, with_upper ? Triangle::upper : Triangle::lower, with_upper ? transposed : as_is,
            x);
    for (const Piece& piece : with_upper ? strip.beside : strip.below)
      subtract(piece, with_upper, x, scratch);
  }
  divide_by_pivots(x);
  if (conjugated) conjugate_lines(x);
}

void FrontFactors::backward(Block x, Operation operation) const {
  const bool conjugated =
      elimination_.is_hermitian() ? operation != transposed : operation == cyclic::adjoint;
  const bool with_upper = elimination_.method == Method::lu && operation == as_is;
  Scratch scratch{{host_, x.type, x.rows, order_}};
  if (conjugated) conjugate_lines(x);
  for (auto strip = strips_.rbegin(); strip != strips_.rend(); ++strip) {
    if (group_.rank() != strip->owner)
      host_.queue().clear(x.column_range(strip->first, strip->width));
    for (const Piece& piece : with_upper ? strip->beside : strip->below)
      subtract(piece, !with_upper, x, scratch);
    resolve(*strip, with_upper ? Triangle::upper : Triangle::lower, with_upper ? as_is : transposed,
            x);
  }
  if (conjugated) conjugate_lines(x);

  const std::vector<Index>& unknowns = with_upper ? elimination_.columns : elimination_.rows;
  host_.queue().copy(x, scratch.host.block.column_range(0, static_cast<Index>(unknowns.size())));
  scatter_lines(scratch.host.block, unknowns, x);
}

}  // namespace corbel::distributed
