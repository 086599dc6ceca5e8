// cudssExecute: the order of the phases, and the members that they concern.
#include <algorithm>

#include "device.hpp"
#include "phases.hpp"

namespace corbel::cudss {
namespace {

constexpr int factoring = CUDSS_PHASE_FACTORIZATION | CUDSS_PHASE_REFACTORIZATION;
constexpr int all_phases = CUDSS_PHASE_ANALYSIS | factoring | CUDSS_PHASE_SOLVE;

/// An int for each member; or, as 0.8 was described, the bits of one int64.
std::vector<std::uint8_t> read_mask(const Bytes& bytes, std::int64_t members) {
  std::vector<std::uint8_t> mask(members, 1);
  if (bytes.empty()) return mask;
  if (bytes.size() == members * sizeof(int)) {
    std::ranges::transform(unpack_indices(bytes, CUDA_R_32I), mask.begin(),
                           [](std::int64_t flag) { return flag != 0; });
  } else if (bytes.size() == sizeof(std::int64_t)) {
    const std::int64_t bits = unpack_indices(bytes, CUDA_R_64I)[0];
    if (members > 64 && bits != -1) invalid("UBATCH_MASK has 64 bits for ", members, " members");
    for (std::int64_t m = 0; m < std::min<std::int64_t>(members, 64); ++m) mask[m] = bits >> m & 1;
  } else {
    invalid("UBATCH_MASK has ", bytes.size(), " bytes, but must have ", members, " ints");
  }
  return mask;
}

/// A refusal leaves the capture intact, which a wait for the stream would not.
void require_capturable(const Call& call, int phases) {
  const int steps = phases & CUDSS_PHASE_SOLVE;
  if ((phases & CUDSS_PHASE_ANALYSIS) == 0 && (steps == 0 || steps == CUDSS_PHASE_SOLVE) &&
      call.data.system) {
    select_members(call, *call.data.system);
    if (only_enqueues(*call.data.system)) return;
  }
  unsupported(
      "the stream is being captured, but this call would wait for it; with CORBEL_CUDSS_ASYNC=1, "
      "factorizations and whole solves can be captured after a first of each");
}

void log_report(const System& system, int phases) {
  if (!is_logged(Level::info)) return;
  const Report report = system.engine->report();
  if ((phases & CUDSS_PHASE_REORDERING) != 0) {
    log(Level::info, "ordering ", to_string(report.ordering), ", ", report.factor_nonzeros,
        " nonzeros in L; on the ", to_string(report.device), ": ", report.device_reason);
  }
  if ((phases & factoring) != 0 && report.host_factor_bytes > 0) {
    log(Level::info, "hybrid memory: ", report.host_factor_bytes, " bytes are kept on the host");
  }
  if ((phases & (factoring | CUDSS_PHASE_SOLVE)) != 0) {
    for (const std::string& step : report.steps) log(Level::info, "safeguard: ", step);
    for (const std::string& warning : report.warnings) log(Level::info, "warning: ", warning);
  }
  if ((phases & CUDSS_PHASE_SOLVE) == CUDSS_PHASE_SOLVE && !only_enqueues(system)) {
    log(Level::info, "backward error ", report.backward_error, " after ", report.refinement_steps,
        " steps of refinement");
  }
}

void execute(const Call& call, int phases) {
  if (phases == 0 || (phases & ~all_phases) != 0) invalid(phases, " is no combination of phases");
  log(Level::trace, "phases ", phases);
  if (is_capturing(call.handle.stream)) require_capturable(call, phases);
  if ((phases & CUDSS_PHASE_REORDERING) != 0) analyse(call);
  if ((phases & factoring) != 0) factor(call, (phases & CUDSS_PHASE_FACTORIZATION) == 0);
  if ((phases & CUDSS_PHASE_SOLVE) != 0) solve(call, phases & CUDSS_PHASE_SOLVE);
  log_report(call.data.analysed(call.handle.stream), phases);
}

}  // namespace

std::vector<std::int64_t> select_members(const Call& call, System& system) {
  if (system.is_nonuniform() || system.processes.are_several()) return system.visible_members();
  const std::int64_t index = call.config[CUDSS_CONFIG_UBATCH_INDEX];
  if (index >= system.size()) {
    invalid("UBATCH_INDEX is ", index, ", but the batch has ", system.size(), " members");
  }
  std::vector<std::uint8_t> mask(system.size(), 0);
  if (index >= 0) {
    mask[index] = 1;
  } else {
    mask = read_mask(call.data.batch_mask, system.size());
  }
  system.chosen_member = index;
  if (mask != system.active) system.engine->set_active(mask);
  system.active = mask;
  std::vector<std::int64_t> members = system.visible_members();
  std::erase_if(members, [&](std::int64_t m) { return mask[m] == 0; });
  return members;
}

bool only_enqueues(const System& system) {
  const auto is_sound = [](const Member& member) {
    return member.stage == Stage::factored && member.info == 0;
  };
  return system.is_asynchronous && !system.must_escalate && system.chosen_member < 0 &&
         std::ranges::count(system.active, 0) == 0 && std::ranges::all_of(system.members, is_sound);
}

}  // namespace corbel::cudss

cudssStatus_t cudssExecute(cudssHandle_t handle, int phases, cudssConfig_t config, cudssData_t data,
                           cudssMatrix_t a, cudssMatrix_t x, cudssMatrix_t b) {
  using namespace corbel::cudss;
  return guard(__func__, [&] {
    execute({live(handle), live(config), live(data), a, x, b}, phases);
  });
}
