#include "support/manifest.hpp"

#include <fstream>
#include <set>
#include <sstream>

#include "support/shared.hpp"

namespace corbel::test {
namespace {

std::vector<std::string> split(const std::string& line, char separator) {
  std::vector<std::string> fields;
  std::istringstream stream(line);
  for (std::string field; std::getline(stream, field, separator);) fields.push_back(field);
  return fields;
}

}  // namespace

std::vector<ManifestRecord> read_manifest() {
  std::ifstream file(shared_directory() / "matrices" / "MANIFEST.tsv");
  std::string line;
  std::getline(file, line);
  const std::vector<std::string> names = split(line, '\t');
  std::vector<ManifestRecord> records;
  while (std::getline(file, line)) {
    const std::vector<std::string> fields = split(line, '\t');
    ManifestRecord& record = records.emplace_back();
    for (std::size_t k = 0; k < fields.size(); ++k) record[names.at(k)] = fields[k];
  }
  return records;
}

bool rank_is_unclear(const ManifestRecord& record) {
  const std::set<std::string> unclear{"cryg2500", "mhd3200a", "shaw_100",
                                      "zenios",   "mhd1280a", "nnc1374"};
  return unclear.contains(std::filesystem::path(record.at("path")).stem().stem());
}

std::optional<Inertia> inertia_in(const ManifestRecord& record) {
  const std::vector<std::string> counts = split(record.at("inertia_equilibrated"), ',');
  if (counts.size() != 3) return std::nullopt;
  return Inertia{std::stol(counts[0]), std::stol(counts[1]), std::stol(counts[2])};
}

}  // namespace corbel::test
