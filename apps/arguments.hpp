// What the user asks for on the command line.
#pragma once

#include <corbel/options.hpp>

#include <optional>
#include <string>

namespace corbel::cli {

enum class Command { none, solve, inspect, convert, doctor };

/// As the user names it: `single` is a scalar type to the library, and `mixed` an option.
enum class Arithmetic { double_precision, single_precision, mixed_precision };
const char* to_string(Arithmetic arithmetic);

struct Request {
  Command command = Command::none;
  bool json = false;
  std::string matrix;
  std::string right_hand_sides;  ///< empty for b = A x with the known x
  std::string output;            ///< the solution, the converted matrix or the page
  Options options;
  Arithmetic arithmetic = Arithmetic::double_precision;
  Operation operation = Operation::none;
  int ranks = 1;  ///< that `inspect` predicts for
  bool inertia = false;
  bool condition = false;
  bool determinant = false;
  std::string other_machine;  ///< what the doctor compares with
  std::optional<double> timeout;
};

/// Fills in `request`, or returns the help or version that was asked for instead. Bad usage throws
/// InputError, with `request.json` already set.
std::optional<std::string> parse_arguments(int count, const char* const* arguments,
                                           Request& request);

}  // namespace corbel::cli
