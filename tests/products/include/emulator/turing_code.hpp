// Lets a test stand for a build whose only code is that of sm_75, whatever the card.
#pragma once

namespace corbel::emulator {

inline bool has_only_turing_code = false;

}  // namespace corbel::emulator
