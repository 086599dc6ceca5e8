// Turns the caller's parameters into Corbel's options.
#include <numeric>

#include "phases.hpp"

namespace corbel::cudss {
namespace {

Kind kind_of(const Encoding& encoding) {
  const bool is_real = !is_complex(encoding.value_type);
  switch (encoding.type) {
    case CUDSS_MTYPE_GENERAL:
      return Kind::general;
    case CUDSS_MTYPE_SYMMETRIC:
      return Kind::symmetric;
    case CUDSS_MTYPE_HERMITIAN:
      return is_real ? Kind::symmetric : Kind::hermitian;
    case CUDSS_MTYPE_SPD:
      // A complex matrix that equals its transpose is not definite in any sense that Cholesky
      // needs.
      return is_real ? Kind::spd : Kind::symmetric;
    default:
      return Kind::spd;
  }
}

/// An array that was set with an integer for each row, of either width.
std::vector<std::int64_t> row_array(const Bytes& bytes, const cudssMatrix& a, const char* name) {
  if (a.sizes.size() > 1) unsupported(name, " cannot apply to the members of a non-uniform batch");
  const auto n = static_cast<std::size_t>(a.sizes[0].rows);
  for (const cudaDataType_t type : {CUDA_R_32I, CUDA_R_64I}) {
    if (bytes.size() == n * size_of(type)) return unpack_indices(bytes, type);
  }
  invalid(name, " has ", bytes.size(), " bytes, but must be set to ", n, " integers");
}

std::vector<std::int32_t> permutation_of(const Bytes& bytes, const cudssMatrix& a) {
  const int base = a.encoding.base;
  std::vector<std::int32_t> permutation;
  for (const std::int64_t row : row_array(bytes, a, "USER_PERM")) {
    if (row < base || row - base >= a.sizes[0].rows) {
      invalid("USER_PERM holds ", row, ", which is no row of a matrix with base ", base);
    }
    permutation.push_back(static_cast<std::int32_t>(row - base));
  }
  return permutation;
}

std::vector<std::int32_t> schur_rows_of(const Bytes& bytes, const cudssMatrix& a) {
  const std::vector<std::int64_t> mask = row_array(bytes, a, "USER_SCHUR_INDICES");
  std::vector<std::int32_t> rows;
  for (std::int32_t i = 0; i < std::ssize(mask); ++i) {
    if (mask[i] != 0 && mask[i] != 1) {
      invalid("USER_SCHUR_INDICES holds ", mask[i], ", but must have 0 or 1 for each row");
    }
    if (mask[i] == 1) rows.push_back(i);
  }
  return rows;
}

void choose_ordering(Options& options, const Call& call, const cudssMatrix& a) {
  const std::int64_t algorithm = call.config[CUDSS_CONFIG_REORDERING_ALG];
  if (!call.data.permutation.empty()) {
    options.permutation = permutation_of(call.data.permutation, a);
  } else if (algorithm == CUDSS_REORDERING_ALG_AMD) {
    options.ordering = Ordering::minimum_degree;
  } else if (algorithm == CUDSS_REORDERING_ALG_NESTED_DISSECTION) {
    options.ordering = Ordering::nested_dissection;
  } else if (algorithm == CUDSS_REORDERING_ALG_NONE && !speaks_0_7() && a.sizes.size() == 1) {
    options.permutation.resize(a.sizes[0].rows);
    std::iota(options.permutation.begin(), options.permutation.end(), 0);
  } else if (algorithm != CUDSS_REORDERING_ALG_DEFAULT) {
    log(Level::hint, "Corbel chooses an ordering in the place of REORDERING_ALG ", algorithm);
  }
}

DeviceAllocator allocator_of(const MemoryHandler& handler) {
  if (handler.allocate == nullptr) return {};
  return {[handler](std::size_t bytes, cudaStream_t stream) {
            void* memory = nullptr;
            return handler.allocate(handler.context, &memory, bytes, stream) == 0 ? memory
                                                                                  : nullptr;
          },
          [handler](void* memory, std::size_t bytes, cudaStream_t stream) {
            handler.release(handler.context, memory, bytes, stream);
          }};
}

}  // namespace

Options make_options(const Call& call, const cudssMatrix& a) {
  const cudssConfig& config = call.config;
  Options options;
  options.kind = kind_of(a.encoding);
  options.best_effort = true;
  options.stream = call.handle.stream;
  options.allocator = allocator_of(call.handle.device_handler);
  options.interrupt = [&flag = call.data.interrupt] {
    return flag != nullptr && __atomic_load_n(flag, __ATOMIC_ACQUIRE) != 0;
  };
  choose_ordering(options, call, a);
  if (config[CUDSS_CONFIG_SCHUR_MODE] != 0) {
    options.schur_rows = schur_rows_of(call.data.schur_mask, a);
  }
  if (config[CUDSS_CONFIG_HOST_NTHREADS] > 0) {
    options.threads = static_cast<int>(config[CUDSS_CONFIG_HOST_NTHREADS]);
  }
  const cudaDataType_t type = a.encoding.value_type;
  if (config[CUDSS_CONFIG_DOWNCAST_FACTORS] != 0 && (type == CUDA_R_64F || type == CUDA_C_64F)) {
    options.precision = Precision::mixed;
  }
  return options;
}

}  // namespace corbel::cudss
