// The parameters of a config: their types, defaults and ranges.
#include "config.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "device.hpp"
#include "handle.hpp"

namespace corbel::cudss {
namespace {

enum class Type {
  algorithm,  ///< an enumeration; in 0.7, the cudssAlgType_t that they all share
  int32,
  int64,
  real,
  devices,
};

enum class Use { acted_on, hint };

struct Parameter {
  const char* name;
  Use use;
  Type type;
  double initial = 0;
  double lowest = -HUGE_VAL;
  double highest = HUGE_VAL;
};

constexpr int last_algorithm_of_0_7 = 5;
/// The partition tree has 2^levels - 1 entries.
constexpr int most_levels = 30;

using enum Type;
using enum Use;

/// In the order of their numbers.
constexpr std::array<Parameter, config_parameters> parameters{{
    {"REORDERING_ALG", acted_on, algorithm, 0, 0, CUDSS_REORDERING_ALG_NONE},
    {"FACTORIZATION_ALG", hint, algorithm, 0, 0, CUDSS_FACTORIZATION_ALG_GENERAL},
    {"SOLVE_ALG", hint, algorithm, 0, 0, CUDSS_SOLVE_ALG_GENERAL},
    {"MATCHING_ALG", hint, algorithm, CUDSS_MATCHING_ALG_AUTO, 0, CUDSS_MATCHING_ALG_AUTO},
    {"SOLVE_MODE", acted_on, int32, 0, 0, CUDSS_SOLVE_MODE_CONJUGATE_TRANSPOSE},
    {"IR_N_STEPS", hint, int32, 0, 0},
    {"IR_TOL", hint, real},
    {"PIVOT_TYPE", hint, int32, 0, 0, CUDSS_PIVOT_BUNCH_KAUFMAN},
    {"PIVOT_THRESHOLD", hint, real, 1},
    {"PIVOT_EPSILON", hint, real, 1e-13},
    {"MAX_LU_NNZ", hint, int64, -1},
    {"HYBRID_MEMORY_MODE", acted_on, int32},
    {"HYBRID_DEVICE_MEMORY_LIMIT", acted_on, int64, -1},
    {"USE_CUDA_REGISTER_MEMORY", hint, int32, 1},
    {"HOST_NTHREADS", acted_on, int32, -1},
    {"HYBRID_EXECUTE_MODE", acted_on, int32},
    {"PIVOT_EPSILON_ALG", hint, algorithm, 0, 0, CUDSS_PIVOT_EPSILON_ALG_STATIC},
    {"ND_NLEVELS", hint, int32, 10, 0, most_levels},
    {"UBATCH_SIZE", acted_on, int32, 1, 1},
    {"UBATCH_INDEX", acted_on, int32, -1, -1},
    {"USE_SUPERPANELS", hint, int32, 1},
    {"DEVICE_COUNT", acted_on, int32, 1, 1, most_devices},
    {"DEVICE_INDICES", acted_on, devices},
    {"SCHUR_MODE", acted_on, int32},
    {"DETERMINISTIC_MODE", hint, int32},
    {"ND_UBFACTOR", hint, int32, 20},
    {"EMULATION_MANTISSA_BIT_COUNT", hint, int32},
    {"FORCE_NONSYMMETRIC_MATCHING", hint, int32},
    {"DOWNCAST_FACTORS", acted_on, int32, 0, 0, CUDSS_DOWNCAST_FACTORS_MODE_KEEP_STRICT_DIAGONAL},
    {"MEMORY_OPTIMIZATION_SETTING", hint, int32},
    {"USE_MATCHING", hint, int32},
}};

/// The place in the table of the caller's parameter. 0.7 has USE_MATCHING before MATCHING_ALG.
int place_of(int number) {
  const int last = speaks_0_7() ? CUDSS_CONFIG_DETERMINISTIC_MODE + 1 : use_matching - 1;
  if (number < 0 || number > last) invalid("there is no config parameter ", number);
  if (!speaks_0_7() || number < CUDSS_CONFIG_MATCHING_ALG) return number;
  return number == CUDSS_CONFIG_MATCHING_ALG ? use_matching : number - 1;
}

std::size_t bytes_of(Type type) { return type == int64 || type == real ? 8 : 4; }

cudssConfig defaults() {
  cudssConfig config;
  std::ranges::transform(parameters, config.values.begin(), [](const Parameter& parameter) {
    return parameter.type == real ? std::bit_cast<std::int64_t>(parameter.initial)
                                  : static_cast<std::int64_t>(parameter.initial);
  });
  if (speaks_0_7()) config.values[CUDSS_CONFIG_MATCHING_ALG] = 0;
  return config;
}

std::int64_t read_value(const Parameter& parameter, const void* value, std::size_t bytes) {
  if (bytes != bytes_of(parameter.type)) {
    invalid(parameter.name, " has ", bytes_of(parameter.type), " bytes, not ", bytes);
  }
  std::int32_t narrow = 0;
  std::int64_t wide = 0;
  std::memcpy(bytes == sizeof narrow ? static_cast<void*>(&narrow) : &wide, value, bytes);
  if (bytes == sizeof narrow) wide = narrow;

  const double number = parameter.type == real ? std::bit_cast<double>(wide) : wide;
  const bool is_shared = parameter.type == algorithm && speaks_0_7();
  if (!(number >= parameter.lowest &&
        number <= (is_shared ? last_algorithm_of_0_7 : parameter.highest))) {
    invalid(parameter.name, " cannot be ", number);
  }
  return wide;
}

void set(cudssConfig& config, int place, const void* value, std::size_t bytes) {
  const Parameter& parameter = parameters[place];
  if (value == nullptr) invalid("the value of ", parameter.name, " is null");
  if (parameter.type != devices) {
    config.values[place] = read_value(parameter, value, bytes);
  } else if (bytes > 0 && bytes % sizeof(int) == 0 && bytes <= most_devices * sizeof(int)) {
    const auto* first = static_cast<const int*>(value);
    config.devices.assign(first, first + bytes / sizeof(int));
  } else {
    invalid(parameter.name, " has 1 to ", most_devices, " ints, not ", bytes, " bytes");
  }
  if (place == CUDSS_CONFIG_HYBRID_DEVICE_MEMORY_LIMIT) {
    config.memory_limits[current_gpu()] = config[place];
  }
  if (parameter.use == hint)
    log(Level::hint, "Corbel decides for itself, whatever ", parameter.name);
}

void get(const cudssConfig& config, int place, void* value, std::size_t bytes,
         std::size_t* written) {
  const auto deliver = [&](const void* source, std::size_t needed) {
    if (has_room(value, bytes, needed, written)) std::memcpy(value, source, needed);
  };
  const Type type = parameters[place].type;
  if (type == devices) {
    std::vector<int> indices(config[CUDSS_CONFIG_DEVICE_COUNT]);
    std::iota(indices.begin(), indices.end(), 0);
    if (!config.devices.empty()) indices = config.devices;
    deliver(indices.data(), indices.size() * sizeof(int));
  } else if (bytes_of(type) == sizeof(std::int64_t)) {
    deliver(&config.values[place], sizeof(std::int64_t));
  } else {
    const auto narrow = static_cast<std::int32_t>(config[place]);
    deliver(&narrow, sizeof narrow);
  }
}

}  // namespace
}  // namespace corbel::cudss

using namespace corbel::cudss;

cudssStatus_t cudssConfigCreate(cudssConfig_t* config) {
  return guard(__func__, [&] { create(config, defaults); });
}

cudssStatus_t cudssConfigDestroy(cudssConfig_t config) {
  return guard(__func__, [&] { destroy(config); });
}

cudssStatus_t cudssConfigSet(cudssConfig_t config, cudssConfigParam_t parameter, const void* value,
                             size_t bytes) {
  return guard(__func__, [&] { set(live(config), place_of(parameter), value, bytes); });
}

cudssStatus_t cudssConfigGet(cudssConfig_t config, cudssConfigParam_t parameter, void* value,
                             size_t bytes, size_t* written) {
  return guard(__func__, [&] { get(live(config), place_of(parameter), value, bytes, written); });
}
