#include "dense/mesh.hpp"

namespace corbel::cyclic {
namespace {

/// Up to this many elements, a sum is quicker with one round of whole blocks than two of shares.
constexpr Offset short_sum = 4096;

Axis grid_axis(int rank, int places, int step) {
  return {.ranks = places, .rank = rank / step % places, .step = step};
}

}  // namespace

comm::Place Team::place(const Queue& queue) const {
  return {mesh_.backend().device() == Device::gpu, queue.stream()};
}

comm::Request Team::start_broadcast(Queue& queue, Block block, int root) const {
  if (size() == 1 || block.empty()) return {};
  return group_.start_broadcast_bytes(queue.expose(block.data), block.bytes(), root, place(queue));
}

comm::Request Team::start_exchange(Queue& queue, std::span<const Parcel> sends,
                                   std::span<const Parcel> receives) const {
  std::vector<comm::Outgoing> out;
  std::vector<comm::Incoming> in;
  for (const auto& [peer, block] : sends) {
    if (block.empty()) continue;
    out.push_back({peer, queue.expose(block.data), static_cast<std::size_t>(block.bytes())});
  }
  for (const auto& [peer, block] : receives) {
    if (block.empty()) continue;
    in.push_back({peer, queue.expose(block.data), static_cast<std::size_t>(block.bytes())});
  }
  if (out.empty() && in.empty()) return {};
  return group_.start_exchange(out, in, place(queue));
}

// The device adds, in the order of the members: each of them every column, or else its share.
void Team::sum(Queue& queue, Block block) const {
  if (size() == 1 || block.empty()) return;
  const bool shared = block.size() > short_sum;
  if (block.columns < size() && block.size() <= std::numeric_limits<Index>::max()) {
    block = block.shaped(1, static_cast<Index>(block.size()));
  }
  const auto share = [&](Offset member) {
    if (!shared) return block;
    const auto first = static_cast<Index>(block.columns * member / size());
    return block.column_range(first,
                              static_cast<Index>(block.columns * (member + 1) / size()) - first);
  };

  const Block mine = share(rank());
  Workspace workspace(mesh_, queue);
  const Block terms = workspace.block(block.type, mine.rows, mine.columns * size());
  const auto term = [&](int member) {
    return terms.column_range(member * mine.columns, mine.columns);
  };
  std::vector<Parcel> theirs;
  std::vector<Parcel> parts;
  for (int member = 0; member < size(); ++member) {
    if (member == rank()) continue;
    theirs.push_back({member, share(member)});
    parts.push_back({member, term(member)});
  }
  queue.copy(mine, term(rank()));
  exchange(queue, theirs, parts);
  for (int member = 0; member < size(); ++member)
    queue.add(1, term(member), member > 0 ? 1 : 0, {mine});
  if (!shared) return;
  for (Parcel& part : parts) part.block = mine;
  exchange(queue, parts, theirs);
}

void Team::all_gather(Queue& queue, Block all) const {
  if (size() == 1 || all.empty()) return;
  const Block mine = all.column_range(rank(), 1);
  group_.all_gather_bytes(queue.expose(mine.data), queue.expose(all.data), mine.bytes(),
                          place(queue));
}

Mesh::Mesh(const Communicator& communicator, int rows, int columns, dense::GridOrder order,
           std::unique_ptr<Backend> backend)
    : Mesh(communicator, comm::Group(communicator), rows, columns, order, std::move(backend)) {}

Mesh::Mesh(Communicator communicator, const comm::Group& group, int rows, int columns,
           dense::GridOrder order, std::unique_ptr<Backend> backend)
    : communicator_(std::move(communicator)), backend_(std::move(backend)), pool_(*backend_) {
  const bool by_rows = order == dense::GridOrder::row_major;
  rows_ = grid_axis(group.rank(), rows, by_rows ? columns : 1);
  columns_ = grid_axis(group.rank(), columns, by_rows ? 1 : rows);
  teams_.emplace_back(*this, group);
  team_axes_.push_back(rank_axis(0, 1));
}

Mesh& Mesh::of(const dense::Grid& grid) {
  if (!grid.mesh_) throw InputError("the grid was moved from; use the one that it was moved to");
  return *grid.mesh_;
}

const Team& Mesh::team(const Axis& axis) {
  for (std::size_t i = 0; i < teams_.size(); ++i) {
    if (team_axes_[i].parallel_to(axis)) return teams_[i];
  }
  std::vector<int> members(axis.ranks);
  for (int place = 0; place < axis.ranks; ++place) {
    members[place] = all().rank() + (place - axis.rank) * axis.step;
  }
  team_axes_.reserve(teams_.size() + 1);
  teams_.emplace_back(*this, all().group().subgroup(members));
  team_axes_.push_back(axis);
  return teams_.back();
}

}  // namespace corbel::cyclic
