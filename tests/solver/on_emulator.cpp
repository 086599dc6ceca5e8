// Runs the solver's cases on the emulated GPU.
#include "solver/fixture.hpp"

corbel::test::Platform corbel::test::platform() { return {Device::gpu, true}; }
