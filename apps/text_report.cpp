#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "core/system.hpp"
#include "outcome.hpp"
#include "wording.hpp"

namespace corbel::cli {
namespace {

/// In decimal, though it may be far beyond the range of a double.
std::string in_decimal(const LogDeterminant<std::complex<double>>& determinant) {
  const std::complex<double> sign = determinant.sign;
  if (sign == 0.0) return "0";
  const double digits = determinant.log_magnitude / std::numbers::ln10;
  const double exponent = std::floor(digits + 1e-7);  // lest 9.9999999 be rounded to 10
  const std::complex<double> mantissa = sign * std::pow(10.0, digits - exponent);
  if (sign.imag() == 0) return fmt::format("{:.6g}e{:+.0f}", mantissa.real(), exponent);
  return fmt::format("({:.6g}{:+.6g}i) 1e{:+.0f}", mantissa.real(), mantissa.imag(), exponent);
}

class Writer {
 public:
  Writer(const Request& request, const Outcome& outcome) : request_(request), outcome_(outcome) {}

  std::string write() && {
    line("Matrix", fmt::format("{}: {}", request_.matrix, describe(*outcome_.shape)));
    if (outcome_.report) write_analysis(*outcome_.report);
    if (outcome_.solved) write_solution(*outcome_.report);
    if (!request_.output.empty()) line("Written", request_.output);
    for (const std::string& warning : outcome_.warnings) line("Warning", warning);
    return std::move(text_);
  }

 private:
  void line(std::string_view label, std::string_view value) { text_ += labelled(label, value); }

  void write_analysis(const Report& report) {
    const bool solved = outcome_.solved;
    line("Kind", fmt::format("{}, in {} precision",
                             describe(report.kind, !solved && request_.options.kind != Kind::spd),
                             to_string(arithmetic_used(request_, report))));
    line("Device", fmt::format("{} ({}): {}", to_string(report.device), report.device_name,
                               report.device_reason));
    line("Factor",
         fmt::format("{}, {:.3g} flops, ordered by {}", counted(report.factor_nonzeros, "nonzero"),
                     report.factor_flops, describe(report.ordering)));
    const auto bytes = static_cast<double>(solved ? report.peak_bytes : report.predicted_bytes);
    line("Memory", system::format_bytes(bytes) + (solved ? " at the peak" : " predicted"));
    std::string times = fmt::format("read {}, analysis {}", duration(outcome_.read_seconds),
                                    duration(report.seconds.analysis));
    if (solved) {
      times += fmt::format(", factor {}, solve {}", duration(report.seconds.factor),
                           duration(report.seconds.solve));
    }
    line("Time", times);
  }

  void write_solution(const Report& report) {
    if (const auto& inertia = report.inertia) {
      line("Inertia", fmt::format("{} positive, {} negative, {} zero", grouped(inertia->positive),
                                  grouped(inertia->negative), grouped(inertia->zero)));
    }
    if (outcome_.condition) line("Condition", fmt::format("about {:.2g}", *outcome_.condition));
    if (outcome_.determinant) line("Determinant", in_decimal(*outcome_.determinant));
    if (report.steps.empty()) line("Safeguards", "none needed");
    for (const std::string& step : report.steps) {
      line(&step == report.steps.data() ? "Safeguards" : "", step);
    }

    const char* product = request_.operation == Operation::transpose ? "A^T x" : "A^H x";
    if (request_.operation == Operation::none) product = "A x";
    line(
        "Solved",
        request_.right_hand_sides.empty()
            ? fmt::format("{0} = b, where b = {0} for a known x (no --rhs was given)", product)
            : fmt::format("{} = b, for {} of {}", product,
                          counted(outcome_.right_hand_sides, "column"), request_.right_hand_sides));
    line("Backward error", fmt::format("{:.1e}", report.backward_error));
    if (outcome_.forward_error)
      line("Forward error", fmt::format("{:.1e}", *outcome_.forward_error));
  }

  const Request& request_;
  const Outcome& outcome_;
  std::string text_;
};

}  // namespace

std::string text_report(const Request& request, const Outcome& outcome) {
  return Writer(request, outcome).write();
}

}  // namespace corbel::cli
