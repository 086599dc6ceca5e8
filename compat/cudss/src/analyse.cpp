// Reordering and symbolic factorization, which are one step here.
#include <limits>

#include "device.hpp"
#include "phases.hpp"
#include "system.hpp"

namespace corbel::cudss {
namespace {

void require_one_process(const Call& call) {
  void* host = const_cast<void*>(call.data.host_communicator);
  void* device = const_cast<void*>(call.data.device_communicator);
  if (host == nullptr && device == nullptr) return;
  const cudssDistributedInterface_t* layer = call.handle.communication;
  if (layer == nullptr) invalid("a communicator was set, but no layer by cudssSetCommLayer");
  int ranks = 0;
  const int failure = host != nullptr ? layer->cudssCommSizeHost(host, &ranks)
                                      : layer->cudssCommSizeDevice(device, &ranks);
  if (failure != 0) invalid("the communication layer cannot tell the size of the communicator");
  if (ranks != 1) {
    unsupported("the communicator has ", ranks, " ranks, but Corbel's cuDSS layer runs on one");
  }
}

IndexSpan index_span(const void* data, std::int64_t size, cudaDataType_t type) {
  if (type == CUDA_R_32I) return {static_cast<const std::int32_t*>(data), size};
  return {static_cast<const std::int64_t*>(data), size};
}

Triangle triangle_of(const Encoding& encoding) {
  if (encoding.type == CUDSS_MTYPE_GENERAL || encoding.view == CUDSS_MVIEW_FULL) {
    return Triangle::both;
  }
  return encoding.view == CUDSS_MVIEW_LOWER ? Triangle::lower : Triangle::upper;
}

/// New pointers may hold fewer entries than the matrix object was made for, so the offsets decide.
SparsePattern pattern_of(const Encoding& encoding, const Sizes& sizes, const void* offsets,
                         const void* indices, cudaStream_t stream) {
  const std::int64_t n = sizes.rows;
  if (sizes.columns != n) invalid("the matrix is ", n, " x ", sizes.columns, ", and not square");
  if (n >= std::numeric_limits<std::int32_t>::max()) unsupported(n, " rows are too many");
  if (offsets == nullptr) invalid("the matrix's row offsets are null");
  const cudaDataType_t type = encoding.offset_type;
  const std::int64_t end =
      unpack_indices(fetch(element(offsets, n, type), size_of(type), stream), type)[0];
  const int base = encoding.base;
  if (end < base || end - base > sizes.extent) {
    invalid("the row offsets end at ", end, ", but the matrix has ", sizes.extent,
            " entries and base ", base);
  }
  return {.n = n,
          .rows = index_span(offsets, n + 1, type),
          .columns = index_span(indices, end - base, encoding.index_type),
          .base = base,
          .triangle = triangle_of(encoding)};
}

/// A caller whose arrays are on a GPU means it to be used, unless a hybrid mode says otherwise.
Device choose_device(const cudssConfig& config, const void* offsets, const void* values) {
  const std::string_view choice = environment("CORBEL_CUDSS_DEVICE");
  if (choice == "auto") return Device::automatic;
  if (choice == "cpu") return Device::cpu;
  if (choice == "gpu") return Device::gpu;
  if (!choice.empty()) invalid("CORBEL_CUDSS_DEVICE is ", choice, "; use auto, cpu or gpu");
  const bool is_hybrid =
      config[CUDSS_CONFIG_HYBRID_MEMORY_MODE] != 0 || config[CUDSS_CONFIG_HYBRID_EXECUTE_MODE] != 0;
  return !is_hybrid && (is_on_device(offsets) || is_on_device(values)) ? Device::gpu
                                                                       : Device::automatic;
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

/// Values that are there already save a second analysis if the matrix needs matching. They may be
/// anything, so they can only guide it.
void analyse_with_values(System& system, std::span<const SparsePattern> patterns,
                         const void* values) {
  try {
    system.engine->analyse(patterns, {values, system.entries[0]});
    system.has_unconfirmed_values = true;
  } catch (const InputError&) {
    system.engine->analyse(patterns, {});
  }
}

}  // namespace

void analyse(const Call& call, std::optional<Device> device) {
  call.data.drop_system(call.handle.stream);
  require_one_process(call);
  const cudssMatrix& a = live(call.a);
  a.require_usable(CUDSS_MFORMAT_CSR, "the matrix");

  System system{.encoding = a.encoding, .sizes = a.sizes, .stream = call.handle.stream};
  const auto offsets = a.pointers(a.arrays.offsets, system.stream);
  const auto indices = a.pointers(a.arrays.indices, system.stream);
  const void* values = a.is(CUDSS_MFORMAT_BATCH) ? nullptr : a.arrays.values;
  std::vector<SparsePattern> patterns;
  for (std::size_t m = 0; m < a.sizes.size(); ++m) {
    patterns.push_back(pattern_of(a.encoding, a.sizes[m], offsets[m], indices[m], system.stream));
    system.entries.push_back(patterns.back().columns.size());
  }

  Options options = make_options(call, a);
  options.device = device ? *device : choose_device(call.config, offsets[0], values);
  system.members.resize(count_members(call.config, a));
  if (call.config[CUDSS_CONFIG_SCHUR_MODE] != 0) system.schur_size = std::ssize(options.schur_rows);
  system.tree_levels = static_cast<int>(call.config[CUDSS_CONFIG_ND_NLEVELS]);
  system.shows_scaling = would_cudss_scale(call.config, options.kind);
  system.is_asynchronous = environment("CORBEL_CUDSS_ASYNC") == "1" && !system.schur_size &&
                           !a.is(CUDSS_MFORMAT_BATCH) && system.entries[0] == a.sizes[0].extent;

  const bool values_can_help = values != nullptr && system.size() == 1 && options.kind != Kind::spd;
  system.engine = make_engine(a.encoding.value_type, system.size(), std::move(options));
  if (values_can_help) {
    analyse_with_values(system, patterns, values);
  } else {
    system.engine->analyse(patterns, {});
  }
  call.data.system = std::move(system);
}

}  // namespace corbel::cudss
