// What a cudssData_t points to: what the caller has set, and the system that analysis made of it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine.hpp"
#include "gathering.hpp"
#include "matrix.hpp"
#include "processes.hpp"

namespace corbel::cudss {

enum class Stage {
  analysed,
  factored,
  unusable,  ///< the values were NaN or Inf, or belied the matrix's type; every x is then NaN
};

struct Member {
  Stage stage = Stage::analysed;
  int info = 0;  ///< positive from numerical trouble until the next factorization
};

/// One matrix, a uniform batch, or a non-uniform one.
struct System {
  [[nodiscard]] std::int64_t size() const { return std::ssize(members); }
  [[nodiscard]] bool is_nonuniform() const { return sizes.size() > 1; }
  [[nodiscard]] std::int64_t n(std::int64_t member = 0) const {
    return sizes[is_nonuniform() ? member : 0].rows;
  }
  /// The members that have a place in the caller's arrays, in order.
  [[nodiscard]] std::vector<std::int64_t> visible_members() const;

  std::unique_ptr<Engine> engine{};
  Processes processes{};
  RowRange rows{};  ///< with several processes: those of the matrix that this one has
  Device device = Device::cpu;
  std::vector<int> devices{};      ///< if there are several
  std::unique_ptr<Spare> spare{};  ///< likewise
  std::int64_t memory_limit = 0;   ///< on each GPU; 0 is none
  Encoding encoding{};
  std::vector<Sizes> sizes{};           ///< of each pattern, as declared
  std::vector<std::int64_t> entries{};  ///< of each pattern, as its offsets have it
  std::vector<Member> members{};
  /// The CUDSS_CONFIG_UBATCH_INDEX of the last call: the only visible member, or -1 for all.
  std::int64_t chosen_member = -1;
  /// The members that the engine was last told to work on.
  std::vector<std::uint8_t> active{};
  cudaStream_t stream = nullptr;

  std::optional<std::int64_t> schur_size{};
  int tree_levels = 0;
  /// Whether cuDSS would have scaled, so that the caller expects the diagonal of a scaled matrix.
  bool shows_scaling = false;
  /// The analysis saw values, which no factorization has yet borne out.
  bool has_unconfirmed_values = false;

  bool is_asynchronous = false;
  /// Asynchronous work fell short, so calls wait and escalate until a solve has been made so.
  bool must_escalate = false;
};

/// The number that 1.0 gives to the caller's parameter.
cudssDataParam_t data_parameter(int number);

}  // namespace corbel::cudss

struct cudssData {
  static constexpr auto kind = corbel::cudss::ObjectKind::data;
  static constexpr const char* name = "the data object";

  /// Refuses a call that comes before the analysis. Later work is ordered on the stream.
  corbel::cudss::System& analysed(cudaStream_t stream);
  /// Frees the system on this stream, since the one that it last used may be gone.
  void drop_system(cudaStream_t stream);

  // These arrays wait as bytes for the analysis, which knows their types and lengths.
  corbel::cudss::Bytes permutation{};
  corbel::cudss::Bytes schur_mask{};
  corbel::cudss::Bytes batch_mask{};

  const int* interrupt = nullptr;
  corbel::cudss::Communicators communicators{};
  /// Made of those by the first analysis, since that takes time.
  std::optional<corbel::cudss::Processes> processes{};
  std::optional<corbel::cudss::System> system{};
};
