#include "dense/cuda/vendor.hpp"

#include <cuda_runtime.h>

#include "core/system_library.hpp"

namespace corbel::cyclic {
namespace {

constexpr int cuda_major = CUDART_VERSION / 1000;

/// From the loader's path, or else from the toolkit that Corbel was built with.
system::SharedLibrary open(const std::string& stem, int version) {
  const std::string name = stem + ".so." + std::to_string(version);
  system::SharedLibrary library({name, CORBEL_CUDA_LIBRARY_DIR "/" + name});
  if (!library) {
    throw DeviceError("the dense solvers need " + name + " on a GPU, and it did not load (" +
                      library.failure() + "); put its folder on LD_LIBRARY_PATH, or use the CPU");
  }
  return library;
}

/// The `?` in a name stands for the type's letter.
template <class Routine>
void look_up(const system::SharedLibrary& library, Vendor::Four<Routine>& routines,
             std::string name, std::string complex_name = {}) {
  if (complex_name.empty()) complex_name = name;
  const std::size_t letter = name.find('?');
  for (int type = 0; type < 4; ++type) {
    std::string& chosen = type < 2 ? name : complex_name;
    chosen[letter] = "SDCZ"[type];
    library.bind(routines[type], chosen.c_str());
  }
}

Vendor load() {
  Vendor table{};
  const system::SharedLibrary blas = open("libcublas", cuda_major);
  blas.bind(table.blas.create, "cublasCreate_v2");
  blas.bind(table.blas.destroy, "cublasDestroy_v2");
  blas.bind(table.blas.set_stream, "cublasSetStream_v2");
  look_up(blas, table.gemm, "cublas?gemm_v2");
  look_up(blas, table.gemm_batch, "cublas?gemmStridedBatched");
  look_up(blas, table.herk, "cublas?syrk_v2", "cublas?herk_v2");
  look_up(blas, table.trsm, "cublas?trsm_v2");

  // cuSOLVER's major version is one behind the toolkit's.
  const system::SharedLibrary solver = open("libcusolver", cuda_major - 1);
  solver.bind(table.solver.create, "cusolverDnCreate");
  solver.bind(table.solver.destroy, "cusolverDnDestroy");
  solver.bind(table.solver.set_stream, "cusolverDnSetStream");
  look_up(solver, table.potrf_size, "cusolverDn?potrf_bufferSize");
  look_up(solver, table.getrf_size, "cusolverDn?getrf_bufferSize");
  look_up(solver, table.geqrf_size, "cusolverDn?geqrf_bufferSize");
  look_up(solver, table.potrf, "cusolverDn?potrf");
  look_up(solver, table.getrf, "cusolverDn?getrf");
  look_up(solver, table.geqrf, "cusolverDn?geqrf");
  return table;
}

}  // namespace

const Vendor& vendor() {
  static const Vendor table = load();
  return table;
}

}  // namespace corbel::cyclic
