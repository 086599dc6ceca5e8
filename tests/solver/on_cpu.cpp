// Runs the solver's cases on the CPU.
#include "solver/fixture.hpp"

corbel::test::Platform corbel::test::platform() { return {Device::cpu, false}; }
