#include "numeric/distributed/subtree.hpp"

#include <corbel/error.hpp>

#include "numeric/cpu/factors.hpp"
#include "numeric/cpu/footprint.hpp"
#include "numeric/standards.hpp"
#include "symbolic/device_memory.hpp"

namespace corbel::distributed {

SubtreeFactors::SubtreeFactors(const distribution::Share& share, std::size_t index,
                               Resources& resources)
    : subtree_(share.subtrees[index]),
      strip_width_(share.strip_width(subtree_)),
      lodging_(resources.lodging(index)),
      resources_(resources),
      kind_(lodging_.kind) {}

FactorSummary SubtreeFactors::factor(const void* entries, const FactorRequest& request) {
  const bool must_delay =
      request.pivoting == Pivoting::delayed && request.method != Method::cholesky;
  has_delayed_ = has_delayed_ || must_delay;
  // Hybrid factors cannot delay, and delays that once overflowed the GPU would do so again.
  if (must_delay ? kind_ == Kind::resident : lodging_.kind != Kind::host) {
    // Delays take memory that nobody can foresee, and keep it.
    try {
      const FactorSummary summary = factor_as(lodging_.kind, entries, request);
      if (!has_delayed_ || resources_.has_room(strip_buffer().bytes())) return summary;
    } catch (const MemoryError&) {
      if (!has_delayed_) throw;
    }
  }
  return factor_as(Kind::host, entries, request);
}

void SubtreeFactors::make_factors(Kind kind) {
  factors_.reset();
  kind_ = kind;
  spilled_bytes_ = 0;
  const Type type = resources_.type;
  const int scalar = resources_.scalar_bytes();
  if (kind == Kind::resident) {
    factors_ = resources_.card->resident_factors(type, subtree_.structure);
  } else if (kind == Kind::hybrid) {
    factors_ = resources_.card->hybrid_factors(type, subtree_.structure, lodging_.bytes);
    spilled_bytes_ = predict_hybrid_bytes(structure(), scalar, lodging_.bytes).host;
  } else {
    factors_ = visit(type, [&]<class T>(T) {
      return AnyFactors(
          cpu::make_factors<T>(subtree_.structure, resources_.threads, resources_.budget));
    });
    if (resources_.card)
      spilled_bytes_ = cpu::predict_subtree_bytes(structure(), scalar, resources_.threads).peak;
  }
}

FactorSummary SubtreeFactors::factor_as(Kind kind, const void* entries, FactorRequest request) {
  if (!factors_ || kind != kind_) make_factors(kind);
  const Type type = resources_.type;
  std::shared_ptr<void> uploaded;
  if (kind == Kind::resident) {
    const Offset count = std::ssize(structure().entries);
    uploaded = site().allocate(count * size_of(type));
    const Block from{const_cast<void*>(entries), type};
    const Block to{uploaded.get(), type};
    for (Offset first = 0, part = 0; first < count; first += part) {
      part = std::min<Offset>(count - first, std::numeric_limits<Index>::max());
      const auto rows = static_cast<Index>(part);
      site().queue().upload(from.shaped(rows, 1, first), to.shaped(rows, 1, first));
    }
    entries = uploaded.get();
  }
  request.delay_past_border = subtree_.parent != none;
  if (kind != Kind::host && request.pivoting == Pivoting::local)
    request = for_local_pivoting(request);
  FactorSummary summary;
  std::visit(
      [&]<class T>(const std::unique_ptr<Factors<T>>& factors) {
        summary = factors->factor(static_cast<const T*>(entries), request);
        postponed_ = summary.failed_position == none ? factors->postponed() : Postponed{};
      },
      *factors_);
  if (summary.failed_position != none)
    summary.failed_position = subtree_.positions[summary.failed_position];
  return summary;
}

Piece SubtreeFactors::strip_buffer() const {
  const Index order = postponed_.size() + structure().border;
  const Layout layout{Axis::whole(order), Axis::whole(order)};
  return {site(), resources_.type, layout, {0, 0, order, std::min(strip_width_, order)}};
}

UpdateBlock SubtreeFactors::copy_update_block() {
  UpdateBlock block{postponed_.size(), {}};
  Piece buffer = strip_buffer();
  buffer.allocate();
  for (const Rectangle strip :
       cut_update_block(block.delayed, structure().border, structure().symmetric, strip_width_)) {
    std::visit(
        [&]<class T>(const std::unique_ptr<Factors<T>>& factors) {
          factors->copy_update_columns(strip.column, strip.columns, buffer.matrix.local.as<T>());
        },
        *factors_);
    buffer.column = strip.column;
    Piece& piece = block.pieces.emplace_back(buffer.part(strip));
    piece.move_to(resources_.site_beside_subtrees(piece.bytes()));
  }
  return block;
}

void SubtreeFactors::release_workspace() {
  vectors_ = {};
  if (factors_) std::visit([](const auto& factors) { factors->release_update_block(); }, *factors_);
}

std::vector<Index> SubtreeFactors::outer_positions(bool of_rows) const {
  std::vector<Index> positions = of_rows ? postponed_.rows : postponed_.columns;
  for (Index position = pivots(); position < structure().n; ++position)
    positions.push_back(position);
  return positions;
}

void SubtreeFactors::sweep(bool is_forward, Operation operation) {
  const Block here = vectors_.block;
  const Vectors there =
      site().is_host() ? vectors_ : Vectors(site(), here.type, here.rows, here.columns);
  if (!site().is_host()) site().queue().upload(here, there.block);
  std::visit(
      [&]<class T>(const std::unique_ptr<Factors<T>>& factors) {
        if (is_forward) return factors->forward(there.block.as<T>(), here.rows, operation);
        factors->backward(there.block.as<T>(), here.rows, operation);
      },
      *factors_);
  if (!site().is_host()) site().queue().download(there.block, here);
}

void SubtreeFactors::forward(Block x, Operation operation, std::span<const Index> lines,
                             Block parent) {
  const Site& host = resources_.host;
  vectors_ = {host, x.type, x.rows, structure().n};
  host.queue().copy(x, vectors_.block.column_range(0, pivots()));
  host.queue().clear(vectors_.block.column_range(pivots(), structure().border));
  sweep(true, operation);
  const Vectors passed(host, x.type, x.rows, static_cast<Index>(lines.size()));
  gather_lines(vectors_.block, outer_positions(operation == Operation::none), passed.block);
  add_lines(passed.block, lines, parent);
}

void SubtreeFactors::backward(Block x, Operation operation, std::span<const Index> lines,
                              Block parent) {
  const Site& host = resources_.host;
  const Vectors passed(host, x.type, x.rows, static_cast<Index>(lines.size()));
  gather_lines(parent, lines, passed.block);
  // A GPU's sweep waits for each entry to differ from one certain NaN, which must not come in.
  if (!site().is_host()) make_nans_plain(passed.block);
  scatter_lines(passed.block, outer_positions(operation != Operation::none), vectors_.block);
  sweep(false, operation);
  host.queue().copy(vectors_.block, x);
  vectors_ = {};
}

Determinant SubtreeFactors::determinant() const {
  return std::visit([](const auto& factors) { return factors->determinant(); }, *factors_);
}

}  // namespace corbel::distributed
