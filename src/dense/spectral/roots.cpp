#include "dense/spectral/roots.hpp"

#include "dense/spectral/device.hpp"

namespace corbel::cyclic::spectral {
namespace {

// The usual multiply-adds, for the count of flops.
constexpr double work_per_root_and_pole = 20;
constexpr double work_per_entry = 2;

}  // namespace

Roots::Roots(Mesh& mesh, Workspace& workspace, const Band& band)
    : mesh_(mesh),
      squared_(band.bidiagonal),
      memory_(workspace.block(Type::real_double, band.order(), end_place)) {}

Block Roots::between(Place from, Place to) const {
  return memory_.shaped(count_ * (to - from), 1, Offset{count_} * from);
}

double* Roots::address(Place place) const {
  return exposed(mesh_, between(place, end_place)).as<double>();
}

SolvedEquation Roots::solved() const {
  return {{squared_, count_, address(d_place), address(z_place)},
          address(origins_place),
          address(offsets_place),
          address(weights_place)};
}

void Roots::solve(const std::vector<Pole>& poles, Spectrum& spectrum, Index first) {
  count_ = static_cast<Index>(poles.size());
  if (count_ == 0) return;
  // The results start as zeros, so that a sum shares them.
  std::vector<double> host(Offset{count_} * end_place);
  const auto array = [&](Place place) { return &host[Offset{count_} * place]; };
  for (Index i = 0; i < count_; ++i) {
    array(d_place)[i] = poles[i].d;
    array(z_place)[i] = poles[i].z;
    reinterpret_cast<Ends*>(array(ends_place))[i] = poles[i].ends;
  }
  Queue& queue = mesh_.queue();
  queue.upload(as_doubles<double>(host), between(d_place, end_place));

  const Share share = Share::of(count_, mesh_.all().rank(), mesh_.all().size());
  run(mesh_, FindRoots{solved(), share});
  mesh_.all().sum(queue, between(origins_place, weights_place));
  run(mesh_, FindWeights{solved(), share});
  mesh_.all().sum(queue, between(weights_place, measures_place));
  run(mesh_, MeasureVectors{solved(), share, reinterpret_cast<Ends*>(address(ends_place)),
                            reinterpret_cast<Measures*>(address(measures_place))});
  mesh_.all().sum(queue, between(measures_place, end_place));
  queue.count(Type::real_double, work_per_root_and_pole * share.count * count_);

  queue.download(between(d_place, end_place), as_doubles<double>(host));
  for (Index j = 0; j < count_; ++j) {
    const double pole = poles[static_cast<Index>(array(origins_place)[j])].d;
    const double offset = array(offsets_place)[j];
    spectrum.values[first + j] = squared_ ? std::sqrt(pole * pole + offset) : pole + offset;
    spectrum.ends[first + j] = reinterpret_cast<Measures*>(array(measures_place))[j].ends;
  }
}

void Roots::form_vectors(bool left, Block poles, Index first, Block vectors) const {
  const Reals entries{exposed(mesh_, vectors).data, vectors.stride,
                      vectors.type == Type::real_single};
  run(mesh_, FormVectors{solved(), reinterpret_cast<Measures*>(address(measures_place)), left,
                         exposed(mesh_, poles).as<Index>(), poles.rows,
                         Share{first, vectors.columns}, entries});
  mesh_.queue().count(Type::real_double, work_per_entry * static_cast<double>(vectors.size()));
}

}  // namespace corbel::cyclic::spectral
