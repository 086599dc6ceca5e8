#include "core/system_machine.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <memory>
#include <set>
#include <thread>

#include <dirent.h>
#include <omp.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

namespace corbel::system {
namespace {

/// Room for the 8192 hardware threads that Linux can be built for.
using CpuMask = std::array<cpu_set_t, 8192 / CPU_SETSIZE>;

std::string first_line(const std::string& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

std::vector<int> cpus_of_this_thread() {
  CpuMask mask{};
  std::vector<int> cpus;
  if (::sched_getaffinity(0, sizeof mask, mask.data()) != 0) return {0};
  for (int cpu = 0; cpu < static_cast<int>(sizeof mask) * CHAR_BIT; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

/// Of one control group, in the files of version 2 or else of version 1.
std::optional<double> quota_of_group(const std::string& group) {
  std::string text = first_line("/sys/fs/cgroup" + group + "/cpu.max");
  if (text.empty()) {
    const std::string stem = "/sys/fs/cgroup/cpu" + group + "/cpu.cfs_";
    text = first_line(stem + "quota_us") + ' ' + first_line(stem + "period_us");
  }
  char* rest = nullptr;
  const long long quota = std::strtoll(text.c_str(), &rest, 10);
  const long long period = std::strtoll(rest, nullptr, 10);
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<double>(quota) / static_cast<double>(period);
}

}  // namespace

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != line.npos) return line.substr(colon + 2);
  }
  return {};
}

std::vector<int> bound_cpus() {
  // With places, OpenMP has confined the first thread to one of them.
  std::set<int> cpus;
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> members(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, members.data());
    cpus.insert(members.begin(), members.end());
  }
  return cpus.empty() ? cpus_of_this_thread() : std::vector<int>(cpus.begin(), cpus.end());
}

std::vector<int> permitted_cpus() {
  // A thread of its own asks for everything, and the system grants what it may.
  std::vector<int> cpus;
  std::thread([&] {
    CpuMask mask{};
    std::ranges::fill(std::as_writable_bytes(std::span(mask)), std::byte{0xff});
    ::sched_setaffinity(0, sizeof mask, mask.data());
    cpus = cpus_of_this_thread();
  }).join();
  return cpus;
}

int count_cores(std::span<const int> cpus) {
  std::set<std::string> cores;
  for (const int cpu : cpus) {
    const std::string number = std::to_string(cpu);
    const std::string siblings =
        first_line("/sys/devices/system/cpu/cpu" + number + "/topology/thread_siblings_list");
    cores.insert(siblings.empty() ? number : siblings);
  }
  return static_cast<int>(cores.size());
}

std::optional<double> cpu_quota() {
  std::optional<double> least;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool governs_time = line.starts_with("0::") || line.find(":cpu,") != line.npos ||
                              line.find("cpu:") != line.npos;
    const std::size_t slash = line.find('/');
    if (!governs_time || slash == line.npos) continue;
    for (std::string group = line.substr(slash);; group.erase(group.rfind('/'))) {
      const std::optional<double> quota = quota_of_group(group);
      if (quota && (!least || *quota < *least)) least = quota;
      if (group.empty()) break;
    }
  }
  return least;
}

int count_nvidia_cards() {
  const std::string bus = "/sys/bus/pci/devices/";
  const auto close = [](DIR* open) { ::closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> folder(::opendir(bus.c_str()));
  int count = 0;
  while (const dirent* entry = folder ? ::readdir(folder.get()) : nullptr) {
    const std::string device = bus + entry->d_name;
    // NVIDIA's number, and the class of display controllers.
    count += first_line(device + "/vendor") == "0x10de" &&
             first_line(device + "/class").starts_with("0x03");
  }
  return count;
}

std::int64_t peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  constexpr std::string_view key = "VmHWM:";
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) return std::strtoll(line.c_str() + key.size(), nullptr, 10) * 1024;
  }
  // This may also count what the process held before it started this program.
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return std::int64_t{usage.ru_maxrss} * 1024;
}

double thread_seconds() noexcept {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace corbel::system
