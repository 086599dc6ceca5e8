#include "trouble.hpp"

#include <atomic>
#include <cstdio>

#include "device.hpp"
#include "system.hpp"

namespace corbel::cudss {
namespace {

bool is_numerical(Status status) {
  return status == Status::singular || status == Status::not_positive_definite ||
         status == Status::accuracy_not_reached || status == Status::invalid_input;
}

bool is_troubled(const Report& report) {
  return report.status != Status::ok || report.rank_deficiency > 0;
}

void warn_once(const char* message) {
  static std::atomic<bool> has_warned = false;
  if (environment("CORBEL_CUDSS_ON_TROUBLE") == "quiet" || has_warned.exchange(true)) return;
  std::fprintf(
      stderr,
      "corbel (as cuDSS): warning: %s\n"
      "  CUDSS_DATA_INFO is positive after such trouble, which is reported here only once. "
      "Set CORBEL_CUDSS_ON_TROUBLE to \"error\" or \"quiet\" to change that.\n",
      message);
}

}  // namespace

void Trouble::note(std::int64_t member, Status status, const std::string& message,
                   std::int64_t info) {
  const Error error(status,
                    system_.size() > 1 ? text_of("member ", member, ": ", message) : message);
  if (!is_numerical(status)) throw Error(error);
  int& recorded = system_.members[member].info;
  if (recorded <= 0) recorded = static_cast<int>(info);
  if (!first_) first_ = error;
}

void Trouble::read_reports(std::span<const std::int64_t> members) {
  if (!is_troubled(system_.engine->report())) return;
  for (const std::int64_t member : members) {
    const Report report = system_.engine->report(member);
    if (report.status != Status::ok) {
      note(member, report.status, report.status_message,
           report.failed_position >= 0 ? report.failed_position + 1 : 1);
    } else if (is_troubled(report)) {
      note(member, Status::singular,
           text_of("the matrix is singular, with a rank deficiency of ", report.rank_deficiency));
    }
  }
}

void Trouble::read_asynchronous_status() {
  if (!system_.is_asynchronous || system_.members[0].stage != Stage::factored) return;
  const AsyncStatus status = system_.engine->async_status();
  if (status.outcome == AsyncOutcome::ok) return;
  system_.must_escalate = true;
  note(0, Status::accuracy_not_reached, "asynchronous work cannot be trusted: " + status.reason);
}

void Trouble::conclude() const {
  if (!first_) return;
  if (environment("CORBEL_CUDSS_ON_TROUBLE") == "error") {
    const bool is_refinement = first_->status() == Status::accuracy_not_reached && !speaks_0_7();
    throw Refusal(is_refinement ? CUDSS_STATUS_IR_FAILED : CUDSS_STATUS_EXECUTION_FAILED,
                  first_->what());
  }
  write_line(Level::error, first_->what());
  warn_once(first_->what());
}

void warn_of_unread_trouble(System& system) noexcept {
  try {
    Trouble trouble(system);
    trouble.read_asynchronous_status();
    trouble.conclude();
  } catch (const std::exception& error) {
    write_line(Level::error, error.what());
    warn_once(error.what());
  }
}

void fill_with_nan(const System& system, Block block) {
  const cudaDataType_t type = system.encoding.value_type;
  for (std::int64_t j = 0; j < block.columns; ++j) {
    fill_bytes(element(block.data, j * block.stride, type), std::to_integer<int>(nan_byte),
               block.rows * size_of(type), system.stream);
  }
}

}  // namespace corbel::cudss
