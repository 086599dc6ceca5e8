// cuDSS with default options and its OpenMP layer. It is loaded at run time, so it may be absent.
#include <corbel/error.hpp>

#include <array>
#include <filesystem>
#include <type_traits>
#include <vector>

#include <cudss.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include "gpu/card.hpp"
#include "gpu/contender.hpp"

/// Calls a function of the library, which is looked up once, and throws unless it succeeds.
#define CALL_CUDSS(name, ...) check(CUDSS_FUNCTION(name)(__VA_ARGS__), #name)
#define CUDSS_FUNCTION(name)                                                     \
  [] {                                                                           \
    static const auto function = reinterpret_cast<decltype(&name)>(find(#name)); \
    return function;                                                             \
  }()

namespace corbel::bench {
namespace {

void* find(const char* name) {
  static void* const library =
      dlopen(fmt::format("libcudss.so.{}", CUDSS_VERSION_MAJOR).c_str(), RTLD_NOW);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) throw DeviceError(dlerror());
  return function;
}

void check(cudssStatus_t status, const char* name) {
  if (status == CUDSS_STATUS_SUCCESS) return;
  throw DeviceError(fmt::format("{} returned status {}", name, static_cast<int>(status)));
}

/// Owns an object that is known by a pointer of type P.
template <class P>
using Owner = std::shared_ptr<std::remove_pointer_t<P>>;

cudaDataType_t value_type(const Operands& operands) {
  return operands.is_complex ? CUDA_C_64F : CUDA_R_64F;
}

cudssMatrixType_t matrix_type(const Operands& operands) {
  switch (operands.kind) {
    case Kind::spd:
      return operands.is_complex ? CUDSS_MTYPE_HPD : CUDSS_MTYPE_SPD;
    case Kind::symmetric:
      return CUDSS_MTYPE_SYMMETRIC;
    case Kind::hermitian:
      return CUDSS_MTYPE_HERMITIAN;
    default:
      return CUDSS_MTYPE_GENERAL;
  }
}

Owner<cudssMatrix_t> sparse_matrix(const Operands& a) {
  const auto view = a.kind == Kind::general ? CUDSS_MVIEW_FULL : CUDSS_MVIEW_LOWER;
  cudssMatrix_t matrix = nullptr;
  CALL_CUDSS(cudssMatrixCreateCsr, &matrix, a.n, a.n, a.entries, a.offsets, nullptr, a.indices,
             a.values, CUDA_R_32I, CUDA_R_32I, value_type(a), matrix_type(a), view,
             CUDSS_BASE_ZERO);
  return {matrix, CUDSS_FUNCTION(cudssMatrixDestroy)};
}

Owner<cudssMatrix_t> dense_matrix(const Operands& a, const void* values, int columns) {
  cudssMatrix_t matrix = nullptr;
  CALL_CUDSS(cudssMatrixCreateDn, &matrix, a.n, columns, a.n, values, value_type(a),
             CUDSS_LAYOUT_COL_MAJOR);
  return {matrix, CUDSS_FUNCTION(cudssMatrixDestroy)};
}

class CudssPhases : public Phases {
 public:
  CudssPhases(cudssHandle_t handle, const Operands& operands)
      : handle_(handle),
        operands_(operands),
        a_(sparse_matrix(operands)),
        one_{dense_matrix(operands, operands.b, 1), dense_matrix(operands, operands.x, 1)},
        many_{dense_matrix(operands, operands.b, many_columns),
              dense_matrix(operands, operands.x, many_columns)} {
    cudssConfig_t config = nullptr;
    CALL_CUDSS(cudssConfigCreate, &config);
    config_.reset(config, CUDSS_FUNCTION(cudssConfigDestroy));
    cudssData_t data = nullptr;
    CALL_CUDSS(cudssDataCreate, handle, &data);
    data_.reset(data, [handle](cudssData_t old) { CUDSS_FUNCTION(cudssDataDestroy)(handle, old); });
    if (operands.members > 1) configure(CUDSS_CONFIG_UBATCH_SIZE, operands.members);
    if (operands.memory_limit > 0) configure(CUDSS_CONFIG_HYBRID_MEMORY_MODE, 1);
    if (operands.schur_rows > 0) choose_schur_rows();
    if (operands.members > 1 || operands.schur_rows > 0) {
      configure(CUDSS_CONFIG_MATCHING_ALG, CUDSS_MATCHING_ALG_NONE);  // it allows none with these
    }
  }

  void analyse() override {
    execute(CUDSS_PHASE_ANALYSIS, one_);
    if (operands_.memory_limit > 0) {
      configure(CUDSS_CONFIG_HYBRID_DEVICE_MEMORY_LIMIT, operands_.memory_limit);
    }
  }
  void factor() override { execute(CUDSS_PHASE_FACTORIZATION, one_); }
  void refactor() override { execute(CUDSS_PHASE_REFACTORIZATION, one_); }
  void solve(int columns) override { execute(CUDSS_PHASE_SOLVE, columns == 1 ? one_ : many_); }
  void fetch_schur() override {
    cudssMatrix_t matrix = schur_.get();
    std::size_t written = 0;
    CALL_CUDSS(cudssDataGet, handle_, data_.get(), CUDSS_DATA_SCHUR_MATRIX, &matrix,
               sizeof(cudssMatrix_t), &written);
  }

  void describe(Result& result) override {
    const auto nonzeros = static_cast<double>(query<std::int64_t>(CUDSS_DATA_LU_NNZ));
    const bool has_upper_factor = operands_.kind == Kind::general;
    result.factor_nonzeros = has_upper_factor ? (nonzeros + result.n) / 2 : nonzeros;
    result.flops = static_cast<double>(query<std::int64_t>(CUDSS_DATA_FLOPS));
    const auto estimates = query<std::array<std::int64_t, 16>>(CUDSS_DATA_MEMORY_ESTIMATES);
    result.stated_bytes = static_cast<double>(estimates[1]);  // the peak on the device
    result.add_count(query<std::int32_t>(CUDSS_DATA_NPIVOTS), "perturbed");
    result.add_count(query<std::int32_t>(CUDSS_DATA_INFO), "in CUDSS_DATA_INFO");
  }

 private:
  struct Vectors {
    Owner<cudssMatrix_t> b;
    Owner<cudssMatrix_t> x;
  };

  template <class Value>
  void configure(cudssConfigParam_t parameter, Value value) {
    CALL_CUDSS(cudssConfigSet, config_.get(), parameter, &value, sizeof value);
  }

  void choose_schur_rows() {
    configure(CUDSS_CONFIG_SCHUR_MODE, 1);
    std::vector<int> is_chosen(operands_.n - operands_.schur_rows, 0);
    is_chosen.resize(operands_.n, 1);
    CALL_CUDSS(cudssDataSet, handle_, data_.get(), CUDSS_DATA_USER_SCHUR_INDICES, is_chosen.data(),
               is_chosen.size() * sizeof(int));
    Operands square = operands_;
    square.n = operands_.schur_rows;
    schur_ = dense_matrix(square, operands_.schur, operands_.schur_rows);
  }

  void execute(int phase, const Vectors& vectors) {
    CALL_CUDSS(cudssExecute, handle_, phase, config_.get(), data_.get(), a_.get(), vectors.x.get(),
               vectors.b.get());
  }

  /// Zero if the library has no such figure for this matrix, which is no failure of the solve.
  template <class Value>
  Value query(cudssDataParam_t parameter) {
    Value value{};
    std::size_t written = 0;
    const cudssStatus_t status = CUDSS_FUNCTION(cudssDataGet)(handle_, data_.get(), parameter,
                                                              &value, sizeof value, &written);
    return status == CUDSS_STATUS_SUCCESS ? value : Value{};
  }

  cudssHandle_t handle_;
  Operands operands_;
  Owner<cudssMatrix_t> a_;
  Vectors one_;
  Vectors many_;
  Owner<cudssMatrix_t> schur_;
  Owner<cudssConfig_t> config_;
  Owner<cudssData_t> data_;
};

/// The OpenMP layer that lies beside the library.
std::string threading_layer() {
  Dl_info library{};
  dladdr(find("cudssCreate"), &library);
  return std::filesystem::path(library.dli_fname)
      .replace_filename(fmt::format("libcudss_mtlayer_gomp.so.{}", CUDSS_VERSION_MAJOR));
}

int property(libraryPropertyType type) {
  int value = 0;
  CALL_CUDSS(cudssGetProperty, type, &value);
  return value;
}

}  // namespace

Contender cudss_contender() {
  const std::string version = fmt::format("{}.{}.{}", property(MAJOR_VERSION),
                                          property(MINOR_VERSION), property(PATCH_LEVEL));
  if (!has_gpu()) throw DeviceError(fmt::format("version {} is there, but no GPU", version));

  // One handle serves every problem, so its creation is in no timing.
  cudssHandle_t created = nullptr;
  CALL_CUDSS(cudssCreate, &created);
  const Owner<cudssHandle_t> handle(created, CUDSS_FUNCTION(cudssDestroy));
  CALL_CUDSS(cudssSetThreadingLayer, created, threading_layer().c_str());
  return {peer_name, fmt::format("version {}, default options, OpenMP layer on", version),
          [handle](const Operands& operands) {
            return std::make_unique<CudssPhases>(handle.get(), operands);
          }};
}

}  // namespace corbel::bench
