// Threads, and the cores that they may run on.
#pragma once

#include <span>

#include "doctor/host/finding.hpp"
#include "doctor/host/readings.hpp"

namespace corbel::doctor {

/// `threads` is the number that Corbel would start.
void read_threads(int threads, Readings& readings);

/// Finds more threads than there are cores for.
void check_threads(const Readings& readings, Findings& findings);

/// Ascending numbers as "0-3,8", and the inverse.
std::string format_ranges(std::span<const int> numbers);
std::vector<int> parse_ranges(std::string_view text);

}  // namespace corbel::doctor
