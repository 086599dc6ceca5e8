// Factorization and refactorization.
#include "device.hpp"
#include "phases.hpp"
#include "placement.hpp"
#include "trouble.hpp"

namespace corbel::cudss {
namespace {

/// Two parameters may still change after the analysis.
void follow_config(const Call& call) {
  const System& system = call.data.analysed(call.handle.stream);
  const bool is_resized =
      !system.is_nonuniform() && call.config[CUDSS_CONFIG_UBATCH_SIZE] != system.size();
  if (system.processes.any(is_resized)) analyse(call);
  follow_memory_limit(call);
}

/// The matrix object may be a new one, but must describe what was analysed.
const cudssMatrix& same_matrix(cudssMatrix_t matrix, const System& system) {
  const cudssMatrix& a = live(matrix);
  a.require_usable(CUDSS_MFORMAT_CSR, "the matrix");
  if (a.sizes != system.sizes || a.encoding != system.encoding) {
    invalid("the matrix differs in size, type, view or base from the one that was analysed");
  }
  const RowRange rows = system.processes.rows_of(a, "the matrix", Coverage::all_rows);
  if (rows.first != system.rows.first || rows.count != system.rows.count) {
    invalid("this process has other rows of the matrix than at the analysis");
  }
  return a;
}

std::vector<Values> values_of(const cudssMatrix& a, const System& system,
                              std::span<const std::int64_t> members) {
  const std::vector<const void*> arrays = a.pointers(a.arrays.values, system.stream);
  const std::int64_t stride = system.chosen_member < 0 ? system.sizes[0].extent : 0;
  std::vector<Values> values(system.size());
  for (const std::int64_t m : members) {
    const std::int64_t pattern = system.is_nonuniform() ? m : 0;
    const void* array = arrays[pattern];
    const std::int64_t count = system.entries[pattern];
    if (array == nullptr && count > 0) invalid("the matrix's values are null");
    if (!system.is_nonuniform() && stride == count) return {{array, count * system.size()}};
    values[m] = {element(array, (m - pattern) * stride, system.encoding.value_type), count};
  }
  return values;
}

void factor_lone(System& system, Values values, bool again, Trouble& trouble) {
  // Corbel starts over if its first values are not the analysed ones, but only sees that on the
  // host.
  Bytes passing;
  Bytes& copy = system.spare ? system.spare->values : passing;
  Values checked = values;
  if (system.spare || (system.has_unconfirmed_values && is_on_device(values.data))) {
    copy = fetch(values.data, values.count * size_of(system.encoding.value_type), system.stream);
    checked.data = copy.data();
  }
  Member& member = system.members[0];
  if (!trouble.attempt(0, [&] { system.engine->factor({&checked, 1}, again); })) {
    member.stage = Stage::unusable;
    return;
  }
  system.has_unconfirmed_values = false;
  member.stage = Stage::factored;
  trouble.read_reports(system.visible_members());
}

void factor_batch(System& system, std::span<const Values> values,
                  std::span<const std::int64_t> members, bool again, Trouble& trouble) {
  system.engine->factor(values, again);
  trouble.read_reports(members);
  for (const std::int64_t m : members) {
    const bool is_refused =
        system.members[m].info > 0 && system.engine->report(m).status == Status::invalid_input;
    system.members[m].stage = is_refused ? Stage::unusable : Stage::factored;
  }
}

}  // namespace

void factor(const Call& call, bool again) {
  follow_config(call);
  System& system = call.data.analysed(call.handle.stream);
  std::vector<std::int64_t> members;
  std::vector<Values> values;
  system.processes.agree([&] {
    members = select_members(call, system);
    values = values_of(same_matrix(call.a, system), system, members);
  });
  if (members.empty()) return;
  if (only_enqueues(system)) return system.engine->refactor_async(values[0]);

  for (const std::int64_t m : members) system.members[m] = {};
  Trouble trouble(system);
  if (system.size() == 1) {
    factor_lone(system, values[0], again, trouble);
  } else {
    factor_batch(system, values, members, again, trouble);
  }
  trouble.conclude();
  // The first asynchronous call allocates, which it could not do while being captured.
  if (only_enqueues(system)) system.engine->refactor_async(values[0]);
}

}  // namespace corbel::cudss
