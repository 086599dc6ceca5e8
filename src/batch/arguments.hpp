// Checks the operands of a call on a batch. Only those of active members are looked at.
#pragma once

#include "batch/roster.hpp"

namespace corbel {

/// Those of each pattern, or empty views.
void check_typical_values(const Roster& roster, std::span<const AnyColumns> values);
/// One member's values after another.
Operands packed_values(const Roster& roster, AnyColumns values);
Operands listed_values(const Roster& roster, std::span<const AnyColumns> values);

struct Sides {
  Operands b;
  Operands x;
};

/// Members side by side, or stacked.
Sides packed_sides(const Roster& roster, AnyColumns b, AnyColumns x, ScalarType type);
Sides listed_sides(const Roster& roster, std::span<AnyColumns> b, std::span<AnyColumns> x,
                   ScalarType type);

}  // namespace corbel
