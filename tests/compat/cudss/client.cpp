#include "client.hpp"

#include <cmath>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace corbel::test {
namespace {

thread_local std::string logged_error;

Matrix owned(cudssMatrix_t matrix) { return {matrix, cudssMatrixDestroy}; }

}  // namespace

Reals Csr::times(const Reals& x) const {
  Reals y(n());
  for (int i = 0; i < n(); ++i) {
    for (int p = offsets[i]; p < offsets[i + 1]; ++p) {
      y[i] += values[p] * x[indices[p]];
    }
  }
  return y;
}

Csr from_rows(const std::vector<Reals>& rows) {
  Csr a;
  for (const Reals& row : rows) {
    for (int j = 0; j < std::ssize(row); ++j) {
      if (row[j] == 0) continue;
      a.indices.push_back(j);
      a.values.push_back(row[j]);
    }
    a.offsets.push_back(static_cast<int>(a.indices.size()));
  }
  return a;
}

Csr grid(int side, double diagonal, double skew) {
  const int n = side * side;
  Csr a;
  for (int i = 0; i < n; ++i) {
    const int left = i % side == 0 ? -1 : i - 1;
    const int right = (i + 1) % side == 0 ? -1 : i + 1;
    for (const int j : {i - side, left, i, right, i + side}) {
      if (j < 0 || j >= n) continue;
      a.indices.push_back(j);
      a.values.push_back(j == i ? diagonal : j > i ? skew - 1 : -1);
    }
    a.offsets.push_back(static_cast<int>(a.indices.size()));
  }
  return a;
}

Reals counting(int count) {
  Reals x(count);
  std::iota(x.begin(), x.end(), 1);
  return x;
}

Reals joined(const std::vector<Reals>& parts) {
  Reals all;
  for (const Reals& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Matrix dense_matrix(std::int64_t rows, std::int64_t columns, const void* values,
                    cudaDataType_t type, std::int64_t stride) {
  cudssMatrix_t matrix = nullptr;
  EXPECT_TRUE(succeeds(cudssMatrixCreateDn(&matrix, rows, columns, stride < 0 ? rows : stride,
                                           values, type, CUDSS_LAYOUT_COL_MAJOR)));
  return owned(matrix);
}

System::System(const Csr& matrix, cudssMatrixType_t matrix_type, cudssMatrixViewType_t matrix_view,
               int members)
    : n(matrix.n()),
      entries(matrix.offsets.back()),
      type(matrix_type),
      view(matrix_view),
      offsets(matrix.offsets),
      indices(matrix.indices),
      values(Reals(entries * members)),
      solution(Reals(n * members)),
      right_side(Reals(n * members)),
      a(describe(values.data())),
      x(dense_matrix(n, 1, solution.data())),
      b(dense_matrix(n, 1, right_side.data())) {
  for (int m = 0; m < members; ++m) load(matrix, m);
}

void System::load(const Csr& matrix, int member) {
  values.assign(matrix.values, member * entries);
  right_side.assign(matrix.times(counting(n)), member * n);
  solution.assign(Reals(n), member * n);
}

Matrix System::describe(const double* with_values) const {
  cudssMatrix_t matrix = nullptr;
  EXPECT_TRUE(succeeds(cudssMatrixCreateCsr(&matrix, n, n, entries, offsets.data(), nullptr,
                                            indices.data(), with_values, CUDA_R_32I, CUDA_R_32I,
                                            CUDA_R_64F, type, view, CUDSS_BASE_ZERO)));
  return owned(matrix);
}

Reals System::solution_of(int member) const {
  const Reals all = solution.read();
  return {all.begin() + member * n, all.begin() + (member + 1) * n};
}

testing::AssertionResult System::is_solved(int member) const {
  return are_near(solution_of(member), counting(n));
}

testing::AssertionResult are_near(const Reals& actual, const Reals& expected, double tolerance) {
  if (actual.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::abs(actual[i] - expected[i]) <= tolerance * (1 + std::abs(expected[i]))) continue;
    return testing::AssertionFailure()
           << "[" << i << "] is " << actual[i] << ", not " << expected[i];
  }
  return testing::AssertionSuccess();
}

const std::string& last_error() { return logged_error; }

testing::AssertionResult succeeds(cudssStatus_t status) {
  return testing::AssertionResult(status == CUDSS_STATUS_SUCCESS)
         << "status " << status << ": " << logged_error;
}

testing::AssertionResult is_refused(cudssStatus_t status, cudssStatus_t expected,
                                    const char* words) {
  const std::string reason = std::exchange(logged_error, {});
  return testing::AssertionResult(status == expected && reason.find(words) != std::string::npos)
         << "status " << status << ": " << reason;
}

Client::Client() {
  logged_error.clear();
  cudssLoggerSetLevel(1);
  cudssLoggerSetCallback([](int, const char*, const char* message) { logged_error = message; });
  EXPECT_TRUE(succeeds(cudssCreate(&handle)));
  EXPECT_TRUE(succeeds(cudssConfigCreate(&config)));
  EXPECT_TRUE(succeeds(cudssDataCreate(handle, &data)));
}

Client::~Client() {
  EXPECT_TRUE(succeeds(cudssDataDestroy(handle, data)));
  EXPECT_TRUE(succeeds(cudssConfigDestroy(config)));
  EXPECT_TRUE(succeeds(cudssDestroy(handle)));
}

cudssStatus_t Client::execute(int phases, cudssMatrix_t a, cudssMatrix_t x, cudssMatrix_t b) const {
  return cudssExecute(handle, phases, config, data, a, x, b);
}

cudssStatus_t Client::execute(int phases, const System& system) const {
  return execute(phases, system.a, system.x, system.b);
}

testing::AssertionResult Client::runs(int phases, const System& system) const {
  return succeeds(execute(phases, system));
}

testing::AssertionResult Client::solves(const System& system) {
  if (auto result = runs(all_phases, system); !result) return result;
  if (info() != 0) return testing::AssertionFailure() << "INFO is set: " << logged_error;
  return system.is_solved();
}

void Client::set(cudssDataParam_t parameter, const Ints& array) {
  const Array<int> value(array);
  EXPECT_TRUE(
      succeeds(cudssDataSet(handle, data, parameter, value.data(), array.size() * sizeof(int))));
}

std::size_t Client::size_of(cudssDataParam_t parameter) const {
  std::size_t bytes = 0;
  EXPECT_TRUE(succeeds(cudssDataGet(handle, data, parameter, nullptr, 0, &bytes)));
  return bytes;
}

void Client::fetch(cudssDataParam_t parameter, void* value) const {
  EXPECT_TRUE(succeeds(cudssDataGet(handle, data, parameter, value, size_of(parameter), nullptr)));
}

ScopedVariable::ScopedVariable(const char* name, const char* value) : name_(name) {
  setenv(name, value, 1);
}

ScopedVariable::~ScopedVariable() { unsetenv(name_); }

}  // namespace corbel::test
