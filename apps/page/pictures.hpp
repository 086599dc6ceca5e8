// Pictures of where a matrix and its factor have entries, of one size however large the matrix.
#pragma once

#include <corbel/factorization.hpp>

#include <string>

#include "core/pattern.hpp"

namespace corbel::cli {

struct Pictures {
  /// PNG files of `cells` x `cells` pixels.
  std::string given;
  std::string reordered;
  std::string factor;
  Index cells = 0;
  /// Whether the factor was drawn from a sample of its rows.
  bool is_sampled = false;
};

/// The factor is L if `symmetric`, and otherwise L and U on the pattern of A + Aᵀ.
Pictures draw(const Pattern& pattern, const EliminationOrder& order, bool symmetric,
              Offset factor_nonzeros);

/// The inks, as CSS writes them.
inline constexpr unsigned entry_colour = 0x2b6fd6;
inline constexpr unsigned fill_colour = 0xe8850c;

}  // namespace corbel::cli
