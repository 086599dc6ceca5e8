// Reordering and symbolic factorization, which are one step here.
#include <limits>

#include "device.hpp"
#include "phases.hpp"
#include "placement.hpp"
#include "system.hpp"

namespace corbel::cudss {
namespace {

Triangle triangle_of(const Encoding& encoding) {
  if (encoding.type == CUDSS_MTYPE_GENERAL || encoding.view == CUDSS_MVIEW_FULL) {
    return Triangle::both;
  }
  return encoding.view == CUDSS_MVIEW_LOWER ? Triangle::lower : Triangle::upper;
}

/// New pointers may hold fewer entries than the matrix object was made for, so the offsets decide.
SparsePattern pattern_of(const Encoding& encoding, const Sizes& sizes, std::int64_t own_rows,
                         const void* offsets, const void* indices, cudaStream_t stream) {
  const std::int64_t n = sizes.rows;
  if (sizes.columns != n) invalid("the matrix is ", n, " x ", sizes.columns, ", and not square");
  if (n >= std::numeric_limits<std::int32_t>::max()) unsupported(n, " rows are too many");
  if (own_rows == 0 && n > 0) return {};
  if (offsets == nullptr) invalid("the matrix's row offsets are null");
  const cudaDataType_t type = encoding.offset_type;
  const std::int64_t end =
      unpack_indices(fetch(element(offsets, own_rows, type), size_of(type), stream), type)[0];
  const int base = encoding.base;
  if (end < base || end - base > sizes.extent) {
    invalid("the row offsets end at ", end, ", but the matrix has ", sizes.extent,
            " entries and base ", base);
  }
  return {.n = n,
          .rows = index_span(offsets, own_rows + 1, type),
          .columns = index_span(indices, end - base, encoding.index_type),
          .base = base,
          .triangle = triangle_of(encoding)};
}

bool would_cudss_scale(const cudssConfig& config, Kind kind) {
  const std::int64_t matching = config[CUDSS_CONFIG_MATCHING_ALG];
  if (speaks_0_7() && config[use_matching] == 0) return false;
  const bool is_default = matching == (speaks_0_7() ? 0 : CUDSS_MATCHING_ALG_AUTO);
  return matching == CUDSS_MATCHING_ALG_MAX_DIAG_PRODUCT ||
         (is_default && (speaks_0_7() || kind != Kind::spd));
}

std::int64_t count_members(const cudssConfig& config, const cudssMatrix& a) {
  const std::int64_t copies = config[CUDSS_CONFIG_UBATCH_SIZE];
  if (copies > 1 && a.is(CUDSS_MFORMAT_BATCH))
    unsupported("a batch cannot be uniform and non-uniform");
  return copies * std::ssize(a.sizes);
}

/// What the engine is to be given.
struct Input {
  Options options;
  std::vector<SparsePattern> patterns;
  const void* values = nullptr;
};

/// Checks the caller's arguments, and notes in the system what they describe.
Input read_input(const Call& call, System& system) {
  const cudssMatrix& a = live(call.a);
  a.require_usable(CUDSS_MFORMAT_CSR, "the matrix");
  system.encoding = a.encoding;
  system.sizes = a.sizes;
  system.members.resize(count_members(call.config, a));
  const bool is_schur = call.config[CUDSS_CONFIG_SCHUR_MODE] != 0;
  if (system.processes.are_several() && (system.size() > 1 || is_schur)) {
    unsupported("several processes cannot share a batch or a Schur complement");
  }
  system.rows = system.processes.rows_of(a, "the matrix", Coverage::all_rows);

  Input input;
  const auto offsets = a.pointers(a.arrays.offsets, system.stream);
  const auto indices = a.pointers(a.arrays.indices, system.stream);
  for (std::size_t m = 0; m < a.sizes.size(); ++m) {
    input.patterns.push_back(pattern_of(a.encoding, a.sizes[m],
                                        m == 0 ? system.rows.count : a.sizes[m].rows, offsets[m],
                                        indices[m], system.stream));
    system.entries.push_back(input.patterns.back().columns.size());
  }
  if (!a.is(CUDSS_MFORMAT_BATCH)) input.values = a.pointers(a.arrays.values, system.stream)[0];
  input.options = make_options(call, a);
  if (is_schur) system.schur_size = std::ssize(input.options.schur_rows);
  system.tree_levels = static_cast<int>(call.config[CUDSS_CONFIG_ND_NLEVELS]);
  system.shows_scaling = would_cudss_scale(call.config, input.options.kind);
  system.is_asynchronous = environment("CORBEL_CUDSS_ASYNC") == "1" && !is_schur &&
                           !system.processes.are_several() && !a.is(CUDSS_MFORMAT_BATCH) &&
                           system.entries[0] == a.sizes[0].extent;
  return input;
}

/// Values that are there already save a second analysis if the matrix needs matching. They may be
/// anything, so they can only guide it.
void run_analysis(System& system, const Input& input) {
  const bool lacks_values = input.values == nullptr && system.entries[0] > 0;
  if (system.size() > 1 || input.options.kind == Kind::spd || system.processes.any(lacks_values)) {
    return system.engine->analyse(input.patterns, {});
  }
  try {
    system.engine->analyse(input.patterns, {input.values, system.entries[0]});
    system.has_unconfirmed_values = true;
  } catch (const InputError&) {
    system.engine->analyse(input.patterns, {});
  }
}

}  // namespace

void analyse(const Call& call, std::optional<Device> device) {
  cudssData& data = call.data;
  data.drop_system(call.handle.stream);
  if (!data.processes) data.processes.emplace(call.handle, data.communicators);
  System system{.processes = *data.processes, .stream = call.handle.stream};
  Input input;
  system.processes.agree([&] {
    input = read_input(call, system);
    const bool is_given_on_gpu =
        is_on_device(input.patterns[0].rows.data()) || is_on_device(input.values);
    place(input.options, call, system, device, is_given_on_gpu);
  });
  system.devices = input.options.devices;
  system.memory_limit = input.options.memory_limit;

  const cudaDataType_t type = system.encoding.value_type;
  system.engine =
      system.processes.are_several()
          ? make_engine(type, system.processes.communicator(), system.rows, input.options)
          : make_engine(type, system.size(), input.options);
  run_analysis(system, input);
  system.device = system.engine->report().device;
  if (!system.devices.empty()) {
    system.spare = std::make_unique<Spare>(input.options, input.patterns[0], system.stream);
  }
  data.system = std::move(system);
}

}  // namespace corbel::cudss
