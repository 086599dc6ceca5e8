// The corbel command: runs one request, and turns its outcome into a report and an exit code.
#include <cstdio>
#include <exception>
#include <new>

#include <omp.h>

#include "commands.hpp"
#include "ranks.hpp"

namespace corbel::cli {
namespace {

enum ExitCode {
  success = 0,
  no_trustworthy_answer = 1,
  fault_found = 1,
  bad_input = 2,
  machine_failure = 3,
};

ExitCode exit_code(Status status) {
  switch (status) {
    case Status::ok:
      return success;
    case Status::singular:
    case Status::not_positive_definite:
    case Status::accuracy_not_reached:
      return no_trustworthy_answer;
    case Status::invalid_input:
      return bad_input;
    case Status::out_of_memory:
    case Status::device_failure:
    case Status::communication_failure:
    case Status::interrupted:
      break;
  }
  return machine_failure;
}

void run(const Request& request, const Communicator& ranks, Outcome& outcome) {
  if (request.command == Command::doctor) return diagnose(request, outcome);
  // Files are read and written on OpenMP's default number of threads.
  if (request.options.threads > 0) omp_set_num_threads(request.options.threads);
  Progress progress;
  if (request.command == Command::solve) solve(request, ranks, progress, outcome);
  if (request.command == Command::inspect) inspect(request, progress, outcome);
  if (request.command == Command::convert) convert(request, progress, outcome);
}

ExitCode print(const std::string& text, ExitCode code) {
  if (std::fputs(text.c_str(), stdout) >= 0 && std::fflush(stdout) == 0) return code;
  std::perror("corbel: cannot write to standard output");
  return code == success ? bad_input : code;
}

ExitCode report(const Request& request, const Communicator& ranks, const Outcome& outcome) {
  if (outcome.diagnosis) {
    // A launcher would take another rank's exit code for a reason to kill the one that reports.
    if (!is_first_rank()) return success;
    return print((request.json ? json_report : text_diagnosis)(request, outcome),
                 outcome.diagnosis->faults > 0 ? fault_found : success);
  }
  const ExitCode code = exit_code(outcome.status);
  if (!is_first_rank() && (request.command == Command::solve || ranks.size() > 1)) {
    // Rank 0 may be the one that is lost.
    if (outcome.status == Status::communication_failure) {
      std::fprintf(stderr, "corbel: error: %s\n", outcome.message.c_str());
    }
    return code;
  }
  if (code != success) {
    for (const std::string& warning : outcome.warnings) {
      std::fprintf(stderr, "corbel: warning: %s\n", warning.c_str());
    }
    std::fprintf(stderr, "corbel: error: %s\n", outcome.message.c_str());
  }
  if (request.json) return print(json_report(request, outcome), code);
  return code == success ? print(text_report(request, outcome), code) : code;
}

/// Returns the help or version, if that was asked for. Ranks meet if they are to solve, and also
/// after bad usage, so that it is reported once.
std::optional<std::string> start(int count, const char* const* arguments, Request& request,
                                 Communicator& ranks) {
  std::optional<std::string> text;
  try {
    text = parse_arguments(count, arguments, request);
  } catch (const InputError&) {
    const std::exception_ptr bad_usage = std::current_exception();
    try {
      ranks = join_ranks(Device::cpu);
    } catch (const CommunicationError&) {
      std::rethrow_exception(bad_usage);
    }
    together(ranks, [&] { std::rethrow_exception(bad_usage); });
  }
  if (!text && request.command == Command::solve) ranks = join_ranks(request.options.device);
  return text;
}

ExitCode execute(int count, const char* const* arguments) {
  Request request;
  Outcome outcome;
  Communicator ranks;
  const auto fail = [&](Status status, const char* message) {
    outcome.status = status;
    outcome.message = message;
  };
  try {
    if (const auto text = start(count, arguments, request, ranks)) {
      return is_first_rank() ? print(*text, success) : success;
    }
    run(request, ranks, outcome);
  } catch (const Error& error) {
    fail(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    fail(Status::out_of_memory, "the host ran out of memory");
  } catch (const std::exception& error) {
    fail(Status::device_failure, error.what());
  }
  const ExitCode code = report(request, ranks, outcome);
  if (outcome.status == Status::communication_failure) return code;
  // A launcher kills all ranks once one has failed, so none may leave before the report is out.
  try {
    return gather(ranks, code).front();
  } catch (const Error&) {
    return code;
  }
}

}  // namespace
}  // namespace corbel::cli

int main(int count, char** arguments) { return corbel::cli::execute(count, arguments); }
