#include "numeric/distributed/vectors.hpp"

#include <cmath>

namespace corbel::distributed {
namespace {

/// Calls `body(entry of packed, entry of spread)`, where line i goes with line `lines[i]`.
template <class Body>
void pair_lines(Block packed, std::span<const Index> lines, Block spread, Body body) {
  visit(packed.type, [&]<class T>(T) {
    for (Offset i = 0; i < std::ssize(lines); ++i) {
      T* a = packed.as<T>() + i * packed.stride;
      T* b = spread.as<T>() + lines[i] * spread.stride;
      for (Index v = 0; v < packed.rows; ++v) body(a[v], b[v]);
    }
  });
}

}  // namespace

void gather_lines(Block from, std::span<const Index> lines, Block to) {
  pair_lines(to, lines, from, [](auto& target, auto source) { target = source; });
}

void scatter_lines(Block from, std::span<const Index> lines, Block to) {
  pair_lines(from, lines, to, [](auto source, auto& target) { target = source; });
}

void add_lines(Block from, std::span<const Index> lines, Block to) {
  pair_lines(from, lines, to, [](auto source, auto& target) { target += source; });
}

void conjugate_lines(Block x) {
  if (!is_complex_type(x.type)) return;
  visit(x.type, [&]<class T>(T) {
    std::transform(x.as<T>(), x.as<T>() + x.size(), x.as<T>(), conjugate<T>);
  });
}

void make_nans_plain(Block x) {
  visit(x.type, [&]<class T>(T) {
    using R = RealOf<T>;
    std::replace_if(
        x.as<R>(), x.as<R>() + x.size() * (is_complex<T> ? 2 : 1),
        [](R part) { return std::isnan(part); }, std::numeric_limits<R>::quiet_NaN());
  });
}

}  // namespace corbel::distributed
