#include "arguments.hpp"

#include <corbel/error.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include <fmt/core.h>
#include <CLI/CLI.hpp>

namespace corbel::cli {
namespace {

/// More than any machine has, and few enough that a slip of the finger does not exhaust one.
constexpr int most_threads = 4096;

/// Far beyond any job.
constexpr int most_ranks = 1 << 20;

constexpr const char* main_footer =
    R"(A MATRIX is a file (Matrix Market, Harwell-Boeing, Rutherford-Boeing, .npz or
.npy; also as .gz, .bz2 or .tar.gz) or a model problem, model:FAMILY-K, with K
grid points a side. The families are poisson2d, poisson3d, solid3d, blocks2d,
kkt3d, convection3d and helmholtz3d.

Examples:
  corbel solve model:poisson3d-50
  corbel solve stiffness.mtx --rhs loads.csv --output displacements.npy
  corbel inspect stiffness.mtx --report stiffness.html
  corbel convert stiffness.rsa stiffness.npz
  corbel doctor
  corbel solve --help

Exit codes: 0 success, 1 no trustworthy answer or a fault found by the doctor,
2 bad usage or bad input, 3 out of memory, or a device or communication failure.)";

constexpr const char* solve_footer = R"(Examples:
  corbel solve model:poisson3d-50
  corbel solve stiffness.mtx --rhs loads.csv --output displacements.npy
  corbel solve kkt.mtx.gz --inertia --device gpu --json
  corbel solve stiffness.mtx --gpus 0,1 --memory-limit 16GiB
  mpirun -np 4 corbel solve stiffness.mtx)";

constexpr const char* inspect_footer = R"(Examples:
  corbel inspect stiffness.mtx --report stiffness.html
  corbel inspect model:solid3d-80 --device gpu --precision mixed --json
  corbel inspect stiffness.mtx --ranks 64 --device gpu)";

constexpr const char* convert_footer = R"(Examples:
  corbel convert bcsstk17.tar.gz bcsstk17.npz
  corbel convert model:poisson3d-100 poisson.mtx.gz)";

constexpr const char* doctor_footer = R"(Examples:
  corbel doctor
  corbel doctor --json > mine.json
  corbel doctor --compare colleague.json
  mpirun -np 4 corbel doctor

It changes nothing, and exits with 1 if it finds a fault.)";

constexpr const char* json_help = "Print one JSON object, also on failure";

/// Such as 16GiB, 1.5G or 500MB. KB, MB, GB and TB are powers of 1000, the others of 1024.
std::int64_t parse_bytes(const std::string& text) {
  double number = 0;
  const char* const end = text.data() + text.size();
  const char* const stop = std::from_chars(text.data(), end, number).ptr;
  const std::string unit = CLI::detail::to_lower(CLI::detail::trim_copy(std::string(stop, end)));
  double bytes = unit.empty() || unit == "b" ? number : 0;
  int power = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    if (unit == prefix || unit == prefix + "ib") bytes = number * std::pow(1024, power);
    if (unit == prefix + "b") bytes = number * std::pow(1000, power);
    ++power;
  }
  if (!(bytes >= 1 && bytes < static_cast<double>(std::numeric_limits<std::int64_t>::max()))) {
    throw CLI::ValidationError("--memory-limit",
                               fmt::format("'{}' is not a size such as 16GiB or 500MB", text));
  }
  return static_cast<std::int64_t>(bytes);
}

/// Such as 0,1,3.
std::vector<int> parse_gpus(const std::string& text) {
  std::vector<int> gpus;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data();; ++next) {
    const auto [stop, error] = std::from_chars(next, end, gpus.emplace_back());
    if (error != std::errc{} || gpus.back() < 0 || (stop != end && *stop != ',')) {
      throw CLI::ValidationError("--gpus", fmt::format("'{}' is not a list such as 0,1,3", text));
    }
    if (stop == end) return gpus;
    next = stop;
  }
}

/// An option whose value is the name of one of `choices`.
template <class Choice>
void add_choice(CLI::App& app, const std::string& flag, Choice& target, std::vector<Choice> choices,
                const std::string& help) {
  std::string names;
  for (const Choice choice : choices) names += fmt::format("|{}", to_string(choice));
  names.erase(0, 1);
  const auto set = [&target, flag, choices, names](const std::string& text) {
    std::string name = CLI::detail::to_lower(text);
    std::ranges::replace(name, '-', '_');
    const auto found =
        std::ranges::find_if(choices, [&](Choice c) { return name == to_string(c); });
    if (found == choices.end()) {
      throw CLI::ValidationError(flag, fmt::format("'{}' is not one of {}", text, names));
    }
    target = *found;
  };
  app.add_option_function<std::string>(flag, set, help)->type_name(names);
}

/// An option whose value is a number, with nothing after it.
template <class Number>
CLI::Option* add_number(CLI::App& app, const std::string& flag, std::function<bool(Number)> accept,
                        const std::string& range, const std::string& help) {
  const auto set = [=](const std::string& text) {
    Number number{};
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number);
    if (error != std::errc{} || stop != end || !accept(number)) {
      throw CLI::ValidationError(flag, fmt::format("'{}' is not {}", text, range));
    }
  };
  return app.add_option_function<std::string>(flag, set, help);
}

CLI::Option* add_path(CLI::App& app, const std::string& name, std::string& target,
                      const std::string& help) {
  const auto check = [](const std::string& text) {
    return text.empty() ? "the name is empty" : "";
  };
  return app.add_option(name, target, help)->type_name("")->check(check);
}

CLI::App& add_command(CLI::App& app, const char* name, const char* help, const char* footer,
                      Request& request) {
  CLI::App& command = *app.add_subcommand(name, help)->footer(footer)->group("Commands");
  add_path(command, "MATRIX", request.matrix, "A file, or model:FAMILY-K")->required();
  command.add_flag("--json")->description(json_help);
  add_number<int>(
      command, "--threads",
      [&](int threads) {
        request.options.threads = threads;
        return threads >= 1 && threads <= most_threads;
      },
      fmt::format("a whole number from 1 to {}", most_threads), "Host threads (default: all)")
      ->type_name("N");
  return command;
}

void add_analysis_options(CLI::App& command, Request& request) {
  Options& options = request.options;
  add_choice(command, "--device", options.device, {Device::automatic, Device::cpu, Device::gpu},
             "Where to factor; auto takes the GPU if it pays");
  add_choice(command, "--kind", options.kind,
             {Kind::automatic, Kind::spd, Kind::symmetric, Kind::hermitian, Kind::general},
             "The kind of matrix; auto detects it");
  add_choice(
      command, "--precision", request.arithmetic,
      {Arithmetic::double_precision, Arithmetic::single_precision, Arithmetic::mixed_precision},
      "mixed: single factors, double answers");
  add_choice(command, "--ordering", options.ordering,
             {Ordering::automatic, Ordering::minimum_degree, Ordering::nested_dissection},
             "The fill-reducing ordering");
  command
      .add_option_function<std::string>(
          "--memory-limit",
          [&](const std::string& text) { options.memory_limit = parse_bytes(text); },
          "On each device that factors, such as 16GiB")
      ->type_name("SIZE");
}

void add_fraction(CLI::App& command, const char* flag, std::optional<double>& target,
                  const char* help) {
  const auto accept = [&](double number) {
    target = number;
    return number > 0 && number < 1;
  };
  add_number<double>(command, flag, accept, "a number between 0 and 1, such as 1e-12", help)
      ->type_name("T");
}

void add_solve(CLI::App& app, Request& request) {
  CLI::App& solve =
      add_command(app, "solve", "Solve A X = B and check the answer", solve_footer, request);
  solve.callback([&] { request.command = Command::solve; });
  add_path(solve, "--rhs", request.right_hand_sides,
           "B, also as text or CSV (default: A x, x known)")
      ->type_name("FILE");
  add_path(solve, "-o,--output", request.output, "Write X as .mtx, .mtx.gz, .npy or .npz")
      ->type_name("FILE");
  add_analysis_options(solve, request);
  solve
      .add_option_function<std::string>(
          "--gpus", [&](const std::string& text) { request.options.devices = parse_gpus(text); },
          "Share the work among these GPUs, such as 0,1")
      ->type_name("LIST");
  add_fraction(solve, "--tolerance", request.options.tolerance,
               "Largest backward error (1e-14; single: 1e-5)");
  add_fraction(solve, "--singularity-threshold", request.options.singularity_threshold,
               "For the scaled matrix (4 machine epsilons)");
  CLI::Option* const transpose = solve.add_flag_callback(
      "--transpose", [&] { request.operation = Operation::transpose; }, "Solve A^T X = B");
  solve
      .add_flag_callback(
          "--conjugate-transpose", [&] { request.operation = Operation::conjugate_transpose; },
          "Solve A^H X = B")
      ->excludes(transpose);
  solve.add_flag("--inertia", request.inertia, "Insist on the inertia: perturb no pivots");
  solve.add_flag("--condition", request.condition, "Estimate the 1-norm condition number");
  solve.add_flag("--determinant", request.determinant,
                 "Give the determinant, as sign and logarithm");
}

void add_inspect(CLI::App& app, Request& request) {
  CLI::App& inspect =
      add_command(app, "inspect", "Predict the work and memory of a solve; needs no GPU",
                  inspect_footer, request);
  inspect.callback([&] { request.command = Command::inspect; });
  add_path(inspect, "--report", request.output, "Write a page with pictures and advice")
      ->type_name("FILE.html");
  add_analysis_options(inspect, request);
  const auto accept = [&](int ranks) {
    request.ranks = ranks;
    return ranks >= 1 && ranks <= most_ranks;
  };
  add_number<int>(inspect, "--ranks", accept,
                  fmt::format("a whole number from 1 to {}", most_ranks),
                  "Predict for each of so many ranks or GPUs")
      ->type_name("N");
}

void add_convert(CLI::App& app, Request& request) {
  CLI::App& convert = add_command(app, "convert", "Write a matrix of any shape in another format",
                                  convert_footer, request);
  convert.callback([&] { request.command = Command::convert; });
  add_path(convert, "OUTPUT", request.output, "A .mtx, .mtx.gz, .npz or .npy file")->required();
}

void add_doctor(CLI::App& app, Request& request) {
  CLI::App& doctor = *app.add_subcommand("doctor", "Find out why this machine is wrong or slow")
                          ->footer(doctor_footer)
                          ->group("Commands");
  doctor.callback([&] { request.command = Command::doctor; });
  doctor.add_flag("--json")->description(json_help);
  add_path(doctor, "--compare", request.other_machine, "Show what differs from a saved --json")
      ->type_name("FILE");
  const auto accept = [&](double seconds) {
    request.timeout = seconds;
    return seconds > 0 && seconds <= 3600;
  };
  add_number<double>(doctor, "--timeout", accept, "a number of seconds, above 0 and up to 3600",
                     "After this, a step counts as hung (15)")
      ->type_name("SECONDS");
}

}  // namespace

const char* to_string(Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::single_precision) return "single";
  return arithmetic == Arithmetic::mixed_precision ? "mixed" : "double";
}

std::optional<std::string> parse_arguments(int count, const char* const* arguments,
                                           Request& request) {
  const char* const* const options_end =
      std::find(arguments, arguments + count, std::string_view("--"));
  request.json = std::find(arguments, options_end, std::string_view("--json")) != options_end;

  CLI::App app("Corbel: sparse linear solvers that check their own answers", "corbel");
  app.footer(main_footer)->require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.set_version_flag("--version", "corbel " CORBEL_VERSION);
  app.add_flag("--json")->group("");
  add_solve(app, request);
  add_inspect(app, request);
  add_convert(app, request);
  add_doctor(app, request);

  const auto fail = [&](std::string_view fault) {
    const std::vector<CLI::App*> commands = app.get_subcommands();
    if (commands.empty() && count > 1 && arguments[1][0] != '-') {
      throw InputError(
          fmt::format("'{}' is not a command; they are solve, inspect, convert and doctor (see "
                      "'corbel --help')",
                      arguments[1]));
    }
    throw InputError(fmt::format("{} (see 'corbel {}--help')", fault,
                                 commands.empty() ? "" : commands.front()->get_name() + " "));
  };
  try {
    app.parse(count, arguments);
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::CallForVersion& version) {
    return std::string(version.what()) + '\n';
  } catch (const CLI::ParseError& error) {
    fail(error.what());
  }
  if (request.command == Command::none) fail("give a command: solve, inspect, convert or doctor");
  if (!request.options.devices.empty()) {
    if (request.options.device == Device::cpu) fail("--gpus excludes --device cpu");
    request.options.device = Device::gpu;
  }
  if (request.arithmetic == Arithmetic::mixed_precision)
    request.options.precision = Precision::mixed;
  return std::nullopt;
}

}  // namespace corbel::cli
