// What System finds out about values, all of which are in this process.
#include <vector>

#include "solver/host_operator.hpp"
#include "solver/kind.hpp"
#include "solver/system.hpp"

namespace corbel {

template <class T>
Kind System<T>::kind_of(std::span<const T> values) const {
  return find_kind(problem_, values, settings_);
}

template <class T>
bool System<T>::keeps_kind(std::span<const T> values) const {
  return has_symmetry(kind_, problem_, values, settings_.threads);
}

template <class T>
Preparation System<T>::prepare_for(Kind kind, std::span<const T> values, bool always) const {
  return prepare(kind, *problem_.pattern, values, always, settings_.threads, problem_.border);
}

template <class T>
std::size_t System<T>::fingerprint_of(std::span<const T> values) const {
  return fingerprint(std::as_bytes(values), settings_.threads);
}

template <class T>
double System<T>::one_norm() {
  const Pattern& pattern = *problem_.pattern;
  const Array<T> values = workbench_->executor->values();
  std::vector<double> sums(pattern.n);
  for (Offset p = 0; p < pattern.size(); ++p) {
    sums[pattern.columns[p]] += std::abs(DoubleOf<T>(values[p]));
  }
  return largest(sums);
}

#define INSTANTIATE(T)                                                               \
  template Kind System<T>::kind_of(std::span<const T>) const;                        \
  template bool System<T>::keeps_kind(std::span<const T>) const;                     \
  template Preparation System<T>::prepare_for(Kind, std::span<const T>, bool) const; \
  template std::size_t System<T>::fingerprint_of(std::span<const T>) const;          \
  template double System<T>::one_norm();
CORBEL_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace corbel
