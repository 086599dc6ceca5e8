// A solver under test, behind the one interface that the measurements use.
#pragma once

#include <corbel/matrix.hpp>
#include <corbel/options.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "gpu/result.hpp"

namespace corbel::bench {

/// A system in device memory: A in CSR with base 0, and `many_columns` columns of B and of X.
struct Operands {
  bool is_complex = false;
  Kind kind = Kind::general;
  Triangle triangle = Triangle::both;
  std::int64_t n = 0;
  std::int64_t entries = 0;
  const std::int32_t* offsets = nullptr;
  const std::int32_t* indices = nullptr;
  const void* values = nullptr;
  const void* b = nullptr;
  void* x = nullptr;
  /// Of a real, uniform batch, whose values, and whose columns, are those of one member after
  /// another.
  int members = 1;
  /// The Schur complement is on this many of the last rows, and goes to `schur`.
  int schur_rows = 0;
  void* schur = nullptr;
  /// Bytes of the card that the solver may take, with host memory for the rest; 0 is no limit.
  std::int64_t memory_limit = 0;
};

/// The phases of one system's solution. They may return before the card is done; failures throw.
class Phases {
 public:
  virtual ~Phases() = default;

  virtual void analyse() = 0;
  virtual void factor() = 0;
  virtual void refactor() = 0;
  /// `columns` is 1 or `many_columns`.
  virtual void solve(int columns) = 0;
  /// Fetches the Schur complement of the last factorization: at least its lower triangle.
  virtual void fetch_schur() = 0;
  /// Fills in what only the solver knows: the size of its factors, and the notes.
  virtual void describe(Result& result) = 0;
};

using StartPhases = std::function<std::unique_ptr<Phases>(const Operands&)>;

struct Contender {
  std::string name;
  std::string description;
  StartPhases start;
  /// If set, the first solve is also timed with the solver's own choice of device.
  StartPhases start_automatic{};
};

inline constexpr const char* corbel_name = "Corbel";
inline constexpr const char* peer_name = "cuDSS";

Contender corbel_contender(bool time_automatic, bool check);
/// Throws DeviceError, with the reason, if cuDSS cannot run.
Contender cudss_contender();

}  // namespace corbel::bench
