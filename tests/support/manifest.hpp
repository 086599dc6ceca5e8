// What is known of the shared matrices.
#pragma once

#include <corbel/report.hpp>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace corbel::test {

/// One matrix's fields, by name.
using ManifestRecord = std::map<std::string, std::string>;

std::vector<ManifestRecord> read_manifest();

/// No threshold separates the small singular values of these from the others.
bool rank_is_unclear(const ManifestRecord& record);

std::optional<Inertia> inertia_in(const ManifestRecord& record);

}  // namespace corbel::test
