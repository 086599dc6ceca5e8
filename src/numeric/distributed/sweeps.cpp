// Up the tree and down again. FrontFactors says why no messages pass between fronts.
#include "numeric/distributed/tree.hpp"

namespace corbel::distributed {

void sweep_tree(Tree& tree, Block x, Operation operation) {
  using distribution::TopFront;
  const distribution::Share& share = tree.share;
  cyclic::Queue& host = tree.resources.host.queue();
  std::vector<Vectors> vectors;
  for (const FrontFactors& front : tree.fronts)
    host.clear(vectors.emplace_back(tree.resources.host, x.type, x.rows, front.order()).block);
  const auto of = [&](Index f) { return f == none ? Block{} : vectors[f].block; };
  const auto pivots_of = [&](std::size_t f) {
    const TopFront& top = share.fronts[f];
    return vectors[f].block.column_range(tree.fronts[f].order() - top.order(), top.pivots);
  };
  const auto rest_of = [&](std::size_t f) {
    const Index first = tree.fronts[f].elimination().eliminated;
    return vectors[f].block.column_range(first, tree.fronts[f].order() - first);
  };

  Index line = 0;
  for (std::size_t k = 0; k < tree.subtrees.size(); line += tree.subtrees[k++].pivots()) {
    tree.subtrees[k].forward(x.column_range(line, tree.subtrees[k].pivots()), operation,
                             tree.from_subtrees[k].lines, of(share.subtrees[k].parent));
  }
  for (std::size_t f = 0; f < tree.fronts.size(); ++f) {
    const TopFront& top = share.fronts[f];
    if (tree.leads(f)) {
      host.add(1, x.column_range(line, top.pivots), 1, {pivots_of(f)});
      line += top.pivots;
    }
    tree.fronts[f].forward(vectors[f].block, operation);
    add_lines(rest_of(f), tree.from_fronts[f].lines, of(top.parent));
  }

  for (std::size_t f = tree.fronts.size(); f-- > 0;) {
    const TopFront& top = share.fronts[f];
    host.clear(rest_of(f));  // which is the solution at a root's null pivots
    gather_lines(of(top.parent), tree.from_fronts[f].lines, rest_of(f));
    tree.fronts[f].backward(vectors[f].block, operation);
    if (!tree.leads(f)) continue;
    line -= top.pivots;
    host.copy(pivots_of(f), x.column_range(line, top.pivots));
  }
  for (std::size_t k = tree.subtrees.size(); k-- > 0;) {
    line -= tree.subtrees[k].pivots();
    tree.subtrees[k].backward(x.column_range(line, tree.subtrees[k].pivots()), operation,
                              tree.from_subtrees[k].lines, of(share.subtrees[k].parent));
  }
}

}  // namespace corbel::distributed
