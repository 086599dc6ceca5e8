// Without CUDA no card is visible, so none is in use and nothing asks for one.
#include <corbel/error.hpp>

#include "doctor/probes/gpu.hpp"

namespace corbel::doctor {
namespace {

[[noreturn]] void refuse() { throw DeviceError("this build of Corbel has no CUDA"); }

}  // namespace

void probe_driver(Recorder& /*recorder*/) {}
void probe_card(Recorder& /*recorder*/, const Effort& /*effort*/) { refuse(); }
void probe_gemm(Recorder& /*recorder*/, const Effort& /*effort*/) { refuse(); }
void probe_cublaslt(Recorder& /*recorder*/, const Effort& /*effort*/) { refuse(); }
void use_card(const Readings& /*readings*/) { refuse(); }
std::shared_ptr<void> allocate_on_card(std::size_t /*bytes*/) { refuse(); }

}  // namespace corbel::doctor
