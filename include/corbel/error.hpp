// The exceptions that Corbel throws. Each message says what was wrong, where, and what to do.
#pragma once

#include <stdexcept>
#include <string>

namespace corbel {

enum class Status {
  ok,
  invalid_input,
  singular,
  not_positive_definite,
  accuracy_not_reached,
  out_of_memory,
  device_failure,
  communication_failure,
  interrupted,
};

/// The enumerator's name, such as "not_positive_definite".
const char* to_string(Status status) noexcept;

/// The base of every exception that Corbel throws.
class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] Status status() const noexcept { return status_; }

 private:
  Status status_;
};

template <Status S>
class ErrorOf : public Error {
 public:
  explicit ErrorOf(const std::string& message) : Error(S, message) {}
};

/// A bad argument, matrix or file, or calls out of order.
using InputError = ErrorOf<Status::invalid_input>;
/// The matrix is singular and the system has no solution.
using SingularError = ErrorOf<Status::singular>;
/// A matrix declared positive definite is not.
using NotPositiveDefiniteError = ErrorOf<Status::not_positive_definite>;
/// No method brought the backward error within the tolerance.
using AccuracyError = ErrorOf<Status::accuracy_not_reached>;
/// Host or device memory ran out, or the problem exceeds the memory limit.
using MemoryError = ErrorOf<Status::out_of_memory>;
/// A GPU was required and is missing, or it failed.
using DeviceError = ErrorOf<Status::device_failure>;
/// Ranks did not answer, or data did not arrive intact.
using CommunicationError = ErrorOf<Status::communication_failure>;
/// The caller asked the work to stop.
using InterruptedError = ErrorOf<Status::interrupted>;

}  // namespace corbel
