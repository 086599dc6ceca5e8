// Corbel's own matrix product, as its heuristic configures it.
#include "doctor/cuda/trial.hpp"

namespace corbel::doctor {

void probe_gemm(Recorder& recorder, const Effort& effort) {
  use_card(recorder.readings());
  Multiplier multiplier({.device = Device::gpu});
  const auto library = [&](const Product& p) {
    const Matmul product{.a = MatmulInput{p.a, p.input, p.k, p.m}.transposed(),
                         .b = {p.b, p.input, p.k, p.n},
                         .d = {p.d, p.output, p.m, p.n}};
    return std::vector<Algorithm>{[&multiplier, product] { multiplier.matmul(product); }};
  };
  try_products(library, key::gemm, effort, recorder);
}

}  // namespace corbel::doctor
