// What only the real driver and compiler can tell. The tests' emulator replaces driver.cu, which
// also defines `gpu_is_started` and `is_device_memory`.
#pragma once

namespace corbel::cuda {

/// Whether this build's kernels run on the current GPU, whose compute capability is given as in
/// sm_90. Creates a context only if they would have to be compiled from PTX.
bool has_kernels_for(int capability);

}  // namespace corbel::cuda
