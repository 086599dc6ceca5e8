// The benchmark's command line.
#pragma once

#include <corbel/matrix.hpp>

#include <string>
#include <vector>

#include "timing.hpp"

namespace corbel::bench {

struct Settings {
  std::vector<std::string> sources;
  bool run_corbel = true;
  bool run_peer = true;
  bool time_automatic = false;
  bool unchecked = false;
  bool indefinite = false;
  Triangle triangle = Triangle::lower;
  Repeats repeats;
  std::string tsv;
  std::vector<std::string> reuse;
};

/// Exits after printing the help or a complaint.
Settings parse_settings(int argc, char** argv);

}  // namespace corbel::bench
