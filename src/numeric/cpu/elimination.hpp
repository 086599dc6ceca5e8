// The partial factorization of one assembled front.
#pragma once

#include "numeric/cpu/panel.hpp"

namespace corbel::cpu {

/// Eliminates every fully summed column that has a stable pivot, and all of them at a root. The
/// others end up last. Cholesky instead stops at the first pivot that fails, and leaves the front
/// unusable. `workspace` holds `panel_workspace` values.
template <class T>
void eliminate(Front<T>& front, const FactorRequest& request, bool root, bool shared, T* workspace,
               Tally& tally);

}  // namespace corbel::cpu
