// What a command found, as far as it came, and the two ways to print it.
#pragma once

#include <corbel/error.hpp>
#include <corbel/report.hpp>

#include <complex>
#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "doctor/checks/compare.hpp"
#include "doctor/host/finding.hpp"

namespace corbel::cli {

/// Of a matrix as it was read.
struct Shape {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;
  bool complex = false;
};

/// What the doctor saw and found.
struct Diagnosis {
  std::vector<doctor::Readings> ranks;
  doctor::Findings findings;
  std::int64_t faults = 0;
  std::optional<std::vector<doctor::Difference>> differences;  ///< from the other machine
};

struct Outcome {
  Status status = Status::ok;
  std::string message;
  std::vector<std::string> warnings;

  double read_seconds = 0;
  std::optional<Shape> shape;
  std::vector<std::string> comments;  ///< of the matrix's file
  std::int64_t right_hand_sides = 1;
  std::optional<Report> report;  ///< from the analysis on
  int ranks = 1;                 ///< processes or GPUs that share the solve, or would
  std::string transport;         ///< between processes
  /// One a rank, on the device that factors: measured by `solve`, predicted by `inspect`.
  std::vector<std::int64_t> peak_bytes;
  std::vector<std::int64_t> host_bytes;  ///< likewise, but one a process, with the matrix as read
  std::vector<double> rank_flops;        ///< predicted, like the next
  std::vector<std::int64_t> sent_bytes;
  std::optional<std::int64_t> minimum_bytes;  ///< the least memory limit for one GPU alone
  bool factored = false;
  bool solved = false;
  std::optional<double> forward_error;  ///< ‖x − known x‖∞ / ‖known x‖∞
  std::optional<double> condition;
  std::optional<LogDeterminant<std::complex<double>>> determinant;
  std::optional<Diagnosis> diagnosis;
};

/// Mixed precision may have given way to double.
inline Arithmetic arithmetic_used(const Request& request, const Report& report) {
  if (request.arithmetic == Arithmetic::single_precision) return request.arithmetic;
  return report.precision == Precision::mixed ? Arithmetic::mixed_precision
                                              : Arithmetic::double_precision;
}

/// For people, after success.
std::string text_report(const Request& request, const Outcome& outcome);

std::string text_diagnosis(const Request& request, const Outcome& outcome);

/// For scripts: one object, which has all the keys of its command, null where they are unknown.
std::string json_report(const Request& request, const Outcome& outcome);

/// The first rank's readings in a file that holds the doctor's `json_report`. Throws InputError.
doctor::Readings read_saved_readings(const std::string& path);

}  // namespace corbel::cli
