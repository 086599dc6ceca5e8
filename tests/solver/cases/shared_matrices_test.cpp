// The shared matrices from applications, against their manifest. A short run takes the light ones.
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "solver/fixture.hpp"
#include "support/shared.hpp"

namespace corbel::test {
namespace {

using Record = std::map<std::string, std::string>;

std::vector<std::string> split(const std::string& line, char separator) {
  std::vector<std::string> fields;
  std::istringstream stream(line);
  for (std::string field; std::getline(stream, field, separator);) fields.push_back(field);
  return fields;
}

std::vector<Record> read_manifest() {
  std::ifstream file(shared_directory() / "matrices" / "MANIFEST.tsv");
  std::string line;
  std::getline(file, line);
  const std::vector<std::string> names = split(line, '\t');
  std::vector<Record> records;
  while (std::getline(file, line)) {
    const std::vector<std::string> fields = split(line, '\t');
    Record& record = records.emplace_back();
    for (std::size_t k = 0; k < fields.size(); ++k) record[names.at(k)] = fields[k];
  }
  return records;
}

/// No threshold separates the small singular values of these from the others.
bool rank_is_unclear(const std::string& path) {
  const std::set<std::string> unclear{"cryg2500", "mhd3200a", "shaw_100",
                                      "zenios",   "mhd1280a", "nnc1374"};
  return unclear.contains(std::filesystem::path(path).stem().stem());
}

template <class T>
void check_matrix(const Record& record) {
  const std::string& path = record.at("path");
  const auto a = read_matrix<T>(shared_directory() / "matrices" / path);
  SparseSolver solver(a, tested());
  expect_solves(solver, a);
  expect_solves(solver, a, consistent_vector(a, Operation::transpose), Operation::transpose);
  EXPECT_EQ(solver.report().device, platform().device);
  if (rank_is_unclear(path)) return;

  const std::vector<T> b = random_vector<T>(a.rows, 1);
  if (path.starts_with("singular/")) {
    EXPECT_GT(solver.report().rank_deficiency, 0);
    EXPECT_TRUE(fails(Status::singular, {}, [&] { static_cast<void>(solver.solve(b)); }));
  } else {
    EXPECT_EQ(solver.report().rank_deficiency, 0);
    expect_solves(solver, a, b);
  }
  if (const auto counts = split(record.at("inertia_equilibrated"), ','); counts.size() == 3) {
    EXPECT_EQ(solver.inertia(),
              (Inertia{std::stol(counts[0]), std::stol(counts[1]), std::stol(counts[2])}));
  }
  if (record.at("positive_definite") == "yes") {
    EXPECT_EQ(solver.report().kind, Kind::spd);
  }
}

TEST(SharedMatrices, AgreeWithTheirManifest) {
  CORBEL_SKIP_WITHOUT_SHARED();
  const std::vector<Record> records = read_manifest();
  ASSERT_FALSE(records.empty());
  for (const Record& record : records) {
    if (std::stol(record.at("stored_nnz")) > effort(3'000, 110'000, 10'000'000)) continue;
    SCOPED_TRACE(record.at("path"));
    try {
      if (record.at("kind").starts_with("complex")) {
        check_matrix<Complex>(record);
      } else {
        check_matrix<double>(record);
      }
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

}  // namespace
}  // namespace corbel::test
