// What the operating system says about this machine, and this process's share of it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace corbel::system {

std::string host_name();

/// Empty if the system does not say.
std::string processor_name();

/// The hardware threads on which this process's OpenMP threads may run, ascending.
std::vector<int> bound_cpus();

/// Those on which they could run if nothing had bound them: all that the container or job has.
std::vector<int> permitted_cpus();

/// The number of cores that these hardware threads belong to.
int count_cores(std::span<const int> cpus);

/// The processor time that the control group allows, in cores. Absent if it sets no limit.
std::optional<double> cpu_quota();

/// The NVIDIA GPUs on the PCI bus, with or without a driver.
int count_nvidia_cards();

/// The most physical memory that this process has held so far.
std::int64_t peak_resident_bytes();

/// The processor time that the calling thread has used, which other programs' load does not
/// stretch.
double thread_seconds() noexcept;

}  // namespace corbel::system
