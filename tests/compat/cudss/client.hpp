// A client of the cuDSS interface, and small systems whose solutions are known.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <cudss.h>
#include <gtest/gtest.h>

#include "platform.hpp"

namespace corbel::test {

using Reals = std::vector<double>;
using Ints = std::vector<int>;

/// An array in the platform's memory.
template <class T>
class Array {
 public:
  explicit Array(const std::vector<T>& host = {})
      : size_(host.size()), memory_(allocate((size_ + 1) * sizeof(T)), release) {
    assign(host);
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  void assign(const std::vector<T>& host, std::size_t first = 0) {
    if (!host.empty()) copy(data() + first, host.data(), host.size() * sizeof(T));
  }
  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> host(size_);
    if (size_ > 0) copy(host.data(), data(), size_ * sizeof(T));
    return host;
  }

 private:
  std::size_t size_;
  std::shared_ptr<void> memory_;
};

/// Converts to the pointer that it owns.
template <class T>
struct Owned : std::shared_ptr<T> {
  using std::shared_ptr<T>::shared_ptr;
  operator T*() const { return this->get(); }
};

using Matrix = Owned<cudssMatrix>;

struct Stream : Owned<CUstream_st> {
  Stream() : Owned(make_stream(), destroy_stream) {}
};

/// Base 0 and all entries, which need not be those that a view leaves.
struct Csr {
  [[nodiscard]] int n() const { return static_cast<int>(offsets.size()) - 1; }
  [[nodiscard]] Reals times(const Reals& x) const;

  Ints offsets{0};
  Ints indices{};
  Reals values{};
};

Csr from_rows(const std::vector<Reals>& rows);
/// The five-point stencil, with `skew` added above the diagonal. Its eigenvalues without that are
/// diagonal - 2 cos(i h) - 2 cos(j h), where h = π / (side + 1).
Csr grid(int side, double diagonal = 4, double skew = 0);
/// 1, 2, 3 and so on.
Reals counting(int count);
Reals joined(const std::vector<Reals>& parts);

Matrix dense_matrix(std::int64_t rows, std::int64_t columns, const void* values,
                    cudaDataType_t type = CUDA_R_64F, std::int64_t stride = -1);

/// A x = b, where x is to be `counting`. With several matrices, a uniform batch.
struct System {
  explicit System(const Csr& matrix, cudssMatrixType_t matrix_type = CUDSS_MTYPE_GENERAL,
                  cudssMatrixViewType_t matrix_view = CUDSS_MVIEW_FULL, int members = 1);

  /// Gives a member new values and their b, and clears its x.
  void load(const Csr& matrix, int member = 0);
  [[nodiscard]] Matrix describe(const double* with_values) const;
  [[nodiscard]] Reals solution_of(int member) const;
  [[nodiscard]] testing::AssertionResult is_solved(int member = 0) const;

  int n;
  int entries;
  cudssMatrixType_t type;
  cudssMatrixViewType_t view;
  Array<int> offsets, indices;
  Array<double> values, solution, right_side;
  Matrix a, x, b;
};

testing::AssertionResult are_near(const Reals& actual, const Reals& expected,
                                  double tolerance = 1e-10);

/// The last error that the layer logged on this thread since a Client was made.
const std::string& last_error();
testing::AssertionResult succeeds(cudssStatus_t status);
/// Whether a call ended with this status, and logged a reason with these words.
testing::AssertionResult is_refused(cudssStatus_t status, cudssStatus_t expected,
                                    const char* words);

struct Client {
  Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  cudssStatus_t execute(int phases, cudssMatrix_t a, cudssMatrix_t x, cudssMatrix_t b) const;
  cudssStatus_t execute(int phases, const System& system) const;
  testing::AssertionResult runs(int phases, const System& system) const;
  /// Runs all phases, and checks x and INFO.
  testing::AssertionResult solves(const System& system);

  template <class T>
  void set(cudssConfigParam_t parameter, T value) {
    EXPECT_TRUE(succeeds(cudssConfigSet(config, parameter, &value, sizeof value)));
  }
  void set(cudssDataParam_t parameter, const Ints& array);

  /// Asks for the size, and then has the value put in the platform's memory.
  template <class T = int>
  std::vector<T> get(cudssDataParam_t parameter) {
    const Array<T> value{std::vector<T>(size_of(parameter) / sizeof(T))};
    fetch(parameter, value.data());
    return value.read();
  }
  int info() { return get(CUDSS_DATA_INFO).at(0); }

  cudssHandle_t handle = nullptr;
  cudssConfig_t config = nullptr;
  cudssData_t data = nullptr;

 private:
  std::size_t size_of(cudssDataParam_t parameter) const;
  void fetch(cudssDataParam_t parameter, void* value) const;
};

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  const char* name_;
};

inline constexpr int prepare = CUDSS_PHASE_ANALYSIS | CUDSS_PHASE_FACTORIZATION;
inline constexpr int finish = CUDSS_PHASE_FACTORIZATION | CUDSS_PHASE_SOLVE;
inline constexpr int all_phases = prepare | finish;

}  // namespace corbel::test
