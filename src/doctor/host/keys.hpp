// The names of the readings. They are also the keys of `corbel doctor --json`.
#pragma once

#include "doctor/host/readings.hpp"

namespace corbel::doctor::key {

constexpr TextKey variable(std::string_view name) { return {"environment", name}; }

inline constexpr TextKey version{"build", "version"};
/// CUDA's versions are 1000 major + 10 minor. This one is absent from a build without CUDA.
inline constexpr NumberKey toolkit{"build", "cuda"};
inline constexpr TextKey architectures{"build", "architectures"};  ///< such as "80-real 90"

inline constexpr TextKey host{"host", "name"};
inline constexpr TextKey processor{"host", "processor"};
inline constexpr NumberKey threads{"host", "threads"};  ///< that Corbel would start
inline constexpr NumberKey cpus{"host", "cpus"};        ///< hardware threads that they may run on
inline constexpr TextKey cpu_list{"host", "cpu_list"};  ///< such as "0-3,8"
inline constexpr NumberKey cores{"host", "cores"};      ///< that those belong to
inline constexpr NumberKey unbound_cores{"host", "unbound_cores"};  ///< without any binding
inline constexpr NumberKey cpu_quota{"host", "cpu_quota"};          ///< in cores
inline constexpr NumberKey pci_cards{"host", "nvidia_cards"};       ///< on the PCI bus

inline constexpr TextKey blas_library{"blas", "library"};
inline constexpr TextKey blas_version{"blas", "version"};
inline constexpr TextKey blas_kernels{"blas", "kernels"};  ///< OpenBLAS's name for the processor
inline constexpr TextKey blas_error{"blas", "wrong_result"};

inline constexpr NumberKey driver_cuda{"driver", "cuda"};
inline constexpr TextKey driver_version{"driver", "version"};
inline constexpr TextKey driver_error{"driver", "error"};  ///< other than that there is no GPU
inline constexpr TextKey nvml_error{"driver", "nvml_error"};
inline constexpr NumberKey visible_cards{"driver", "visible_cards"};
inline constexpr NumberKey cards{"driver", "cards"};  ///< the visible ones and then the hidden

// For each of `cards`.
inline constexpr TextKey card_name{"card", "name"};
inline constexpr TextKey card_bus{"card", "bus"};
inline constexpr TextKey card_uuid{"card", "uuid"};
inline constexpr NumberKey card_capability{"card", "capability"};  ///< as in sm_90
inline constexpr NumberKey card_sms{"card", "sms"};                ///< of the whole card
inline constexpr NumberKey card_mhz{"card", "mhz"};                ///< the highest clock
inline constexpr NumberKey card_gib{"card", "memory_gib"};
inline constexpr NumberKey card_mig{"card", "mig"};  ///< 1 if it is partitioned

inline constexpr NumberKey card_in_use{"gpu", "card"};
/// The architecture that the running kernels were compiled for, or 0 if the card can run none.
inline constexpr NumberKey code{"gpu", "code"};
inline constexpr NumberKey sms_reached{"gpu", "sms"};  ///< on which a kernel's blocks ran
inline constexpr NumberKey watts{"gpu", "power_limit_w"};
inline constexpr NumberKey default_watts{"gpu", "default_power_limit_w"};
// Under load.
inline constexpr NumberKey slowdowns{"gpu", "slowdown_reasons"};  ///< bits of `Slowdown`
inline constexpr NumberKey link_width{"gpu", "pcie_width"};
inline constexpr NumberKey link_generation{"gpu", "pcie_generation"};
inline constexpr NumberKey best_link_width{"gpu", "pcie_best_width"};
inline constexpr NumberKey best_link_generation{"gpu", "pcie_best_generation"};

inline constexpr TextKey cublaslt_library{"cublaslt", "library"};
inline constexpr NumberKey cublaslt_version{"cublaslt", "version"};  ///< 120604 is 12.6.4

inline constexpr NumberKey rank{"mpi", "rank"};
inline constexpr NumberKey ranks{"mpi", "ranks"};
inline constexpr TextKey mpi_version{"mpi", "version"};
inline constexpr NumberKey mpi_claims_cuda{"mpi", "claims_cuda"};
inline constexpr TextKey steps_passed{"mpi", "steps_passed"};
inline constexpr TextKey device_buffers{"mpi", "device_buffers"};  ///< how they reached MPI
inline constexpr TextKey device_route{"mpi", "device_route"};

/// The section of the readings that vary from run to run.
inline constexpr std::string_view measured = "measured";
inline constexpr NumberKey host_bandwidth{measured, "host_copy_gb_s"};
inline constexpr NumberKey core_peak{measured, "core_peak_gflop_s"};
inline constexpr NumberKey blas_rate{measured, "blas_dgemm_gflop_s"};
inline constexpr NumberKey launch_latency{measured, "launch_us"};
inline constexpr NumberKey round_trip{measured, "launch_and_wait_us"};
inline constexpr NumberKey device_bandwidth{measured, "device_copy_gb_s"};
inline constexpr NumberKey upload_bandwidth{measured, "upload_gb_s"};
inline constexpr NumberKey download_bandwidth{measured, "download_gb_s"};
inline constexpr NumberKey loaded_mhz{measured, "loaded_clock_mhz"};

/// What a library made of products whose outputs were poisoned first.
struct Products {
  NumberKey tried;
  TextKey first_damaged;  ///< its type and shape
  NumberKey unwritten;    ///< entries of that one
  NumberKey wrong;
  NumberKey double_rate;
  NumberKey half_rate;

  constexpr Products(std::string_view section, std::string_view fp64, std::string_view fp16)
      : tried{section, "products"},
        first_damaged{section, "damaged_product"},
        unwritten{section, "unwritten_entries"},
        wrong{section, "wrong_entries"},
        double_rate{measured, fp64},
        half_rate{measured, fp16} {}
};
inline constexpr Products gemm{"gemm", "gemm_fp64_tflop_s", "gemm_fp16_tflop_s"};
inline constexpr Products cublaslt{"cublaslt", "cublaslt_fp64_tflop_s", "cublaslt_fp16_tflop_s"};

/// How a probe ended, if it did not finish.
struct Probe {
  TextKey failed_step;
  TextKey failure;  ///< such as "crashed (SIGSEGV)"

  constexpr explicit Probe(std::string_view section)
      : failed_step{section, "failed_step"}, failure{section, "failure"} {}
};
inline constexpr Probe blas_probe{"blas"};
inline constexpr Probe driver_probe{"driver"};
inline constexpr Probe card_probe{"gpu"};
inline constexpr Probe gemm_probe{"gemm"};
inline constexpr Probe cublaslt_probe{"cublaslt"};
inline constexpr Probe ladder{"mpi"};
inline constexpr NumberKey failed_rank{"mpi", "failed_rank"};

}  // namespace corbel::doctor::key

namespace corbel::doctor {

/// Reasons for a low clock, with the values that NVML gives them.
enum Slowdown : unsigned {
  power_cap = 0x4,
  hardware_slowdown = 0x8,
  driver_thermal = 0x20,
  hardware_thermal = 0x40,
  power_brake = 0x80,
};

/// The values of `key::device_buffers`. MPI gets them directly if it claims CUDA support.
inline constexpr std::string_view direct_buffers = "direct";
inline constexpr std::string_view staged_buffers = "staged";

/// The steps under mpirun, in order.
namespace step {
inline constexpr std::string_view answer = "ranks answer";
inline constexpr std::string_view host = "host collective";
inline constexpr std::string_view device = "device collective";
inline constexpr std::string_view layer = "Corbel's layer";
inline constexpr std::string_view end = "MPI ends";
}  // namespace step

}  // namespace corbel::doctor
