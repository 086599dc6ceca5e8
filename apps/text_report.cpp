#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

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

/// The largest of the ranks' amounts, and how the others compare: each, if they are few.
template <class Amount, class Show>
std::string by_rank(const std::vector<Amount>& given, const Show& show, std::string_view what) {
  constexpr std::size_t most_listed = 8;
  const std::vector<double> amounts(given.begin(), given.end());
  const auto largest = std::ranges::max_element(amounts);
  std::string text = fmt::format("{} {}", show(*largest), what);
  if (amounts.size() == 1 || *largest == 0) return text;
  const double mean =
      std::reduce(amounts.begin(), amounts.end()) / static_cast<double>(amounts.size());
  text +=
      fmt::format(" on rank {}, {:.2f} times the mean", largest - amounts.begin(), *largest / mean);
  if (amounts.size() > most_listed)
    return text + "; the least is " + show(std::ranges::min(amounts));
  std::string each;
  for (const double amount : amounts) each += (each.empty() ? "by rank: " : ", ") + show(amount);
  text += '\n' + labelled("", each);
  text.pop_back();  // the caller ends the line
  return text;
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
    write_spending(report);
    std::string times = fmt::format("read {}, analysis {}", duration(outcome_.read_seconds),
                                    duration(report.seconds.analysis));
    if (solved) {
      times += fmt::format(", factor {}, solve {}", duration(report.seconds.factor),
                           duration(report.seconds.solve));
    }
    line("Time", times);
  }

  void write_spending(const Report& report) {
    const char* const basis = outcome_.solved ? "at the peak" : "predicted";
    if (outcome_.ranks > 1) {
      line("Ranks", grouped(outcome_.ranks) + (outcome_.transport.empty() ? "" : ", by ") +
                        outcome_.transport);
    }
    line("Memory", by_rank(outcome_.peak_bytes, system::format_bytes, basis));
    if (report.host_factor_bytes > 0) {
      line("Hybrid memory", system::format_bytes(static_cast<double>(report.host_factor_bytes)) +
                                " of factors and update blocks on the host");
    }
    if (outcome_.minimum_bytes) {
      line("Least limit", system::format_bytes(static_cast<double>(*outcome_.minimum_bytes)) +
                              ", with hybrid memory");
    }
    line("Host in all", by_rank(outcome_.host_bytes, system::format_bytes, basis));
    if (request_.ranks == 1) return;
    const auto rounded = [](double flops) { return fmt::format("{:.3g}", flops); };
    line("Work", by_rank(outcome_.rank_flops, rounded, "flops predicted"));
    line("Traffic", by_rank(outcome_.sent_bytes, system::format_bytes, "predicted to be sent"));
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
