#include "gpu/settings.hpp"

#include <cstdlib>

#include <CLI/CLI.hpp>

namespace corbel::bench {

Settings parse_settings(int argc, char** argv) {
  Settings settings;
  std::string only;
  bool both_triangles = false;

  CLI::App app("Measures Corbel and cuDSS on the same systems, warm, with operands on the GPU.");
  app.add_option("problems", settings.sources, "model:NAME, a matrix file, or a folder of them")
      ->required();
  app.add_option("--only", only, "Run one solver alone")->check(CLI::IsMember({"corbel", "cudss"}));
  app.add_flag("--auto", settings.time_automatic,
               "Also time Corbel's first solve on the device that it chooses");
  app.add_flag("--unchecked", settings.unchecked,
               "Run Corbel without its check, to see what the safeguards cost");
  app.add_flag("--indefinite", settings.indefinite,
               "Take no matrix as positive definite, whatever its diagonal");
  app.add_flag("--both-triangles", both_triangles,
               "Hand over symmetric matrices whole, and not as their lower triangles");
  app.add_option("--repeats", settings.repeats.most, "The most timings of each phase")
      ->capture_default_str();
  app.add_option("--budget", settings.repeats.budget_seconds,
                 "Seconds after which a phase is not timed again")
      ->capture_default_str();
  app.add_option("--tsv", settings.tsv, "Write every figure to this file");
  app.add_option("--reuse", settings.reuse,
                 "Take the rows that an earlier TSV file has, and measure only the rest")
      ->allow_extra_args(false);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::exit(app.exit(error) == 0 ? 0 : 2);
  }

  settings.run_corbel = only != "cudss";
  settings.run_peer = only != "corbel";
  if (both_triangles) settings.triangle = Triangle::both;
  return settings;
}

}  // namespace corbel::bench
