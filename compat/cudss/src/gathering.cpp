#include "gathering.hpp"

#include <utility>

#include "data.hpp"

namespace corbel::cudss {
namespace {

/// Copies the indices into `bytes`, and returns a view of those.
IndexSpan keep(IndexSpan indices, Bytes& bytes, cudaStream_t stream) {
  bytes = fetch(indices.data(), indices.size() * indices.width(), stream);
  return index_span(bytes.data(), indices.size(), indices.width() == 4 ? CUDA_R_32I : CUDA_R_64I);
}

}  // namespace

Spare::Spare(Options given, const SparsePattern& csr, cudaStream_t stream)
    : options(std::move(given)), pattern(csr) {
  options.devices.clear();
  pattern.rows = keep(csr.rows, offsets, stream);
  pattern.columns = keep(csr.columns, indices, stream);
}

void gather_factors(System& system, const char* request) {
  if (system.processes.are_several()) {
    unsupported(request, " cannot be had from factors on several processes");
  }
  if (!system.spare) return;
  log(Level::hint, "for ", request, ", one GPU factors from now on");
  Stage& stage = system.members[0].stage;
  const bool has_factors = stage == Stage::factored;
  const Values values{system.spare->values.data(), has_factors ? system.entries[0] : 0};
  system.spare->options.stream = system.stream;
  auto engine = make_engine(system.encoding.value_type, 1, system.spare->options);
  engine->analyse({&system.spare->pattern, 1}, values);

  system.engine = std::move(engine);
  system.devices.clear();
  const std::unique_ptr<Spare> owner_of_values = std::move(system.spare);
  if (!has_factors) return;
  stage = Stage::analysed;  // should this throw
  system.engine->factor({&values, 1}, false);
  stage = Stage::factored;
}

}  // namespace corbel::cudss
