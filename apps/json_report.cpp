// All JSON is in this file, since its library is slow to compile.
#include <cmath>
#include <limits>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/system.hpp"
#include "outcome.hpp"

namespace corbel::cli {
namespace {

using Json = nlohmann::ordered_json;

/// Adds keys to an object: with their values if these are known, otherwise with null.
struct Keys {
  Json& object;
  bool known;

  void add(const char* key, Json value) const { object[key] = known ? std::move(value) : Json(); }
};

Json whole_number(double count) {
  const bool fits = count < static_cast<double>(std::numeric_limits<std::int64_t>::max());
  return fits ? Json(static_cast<std::int64_t>(count)) : Json(count);
}

void add_analysis(Json& object, const Request& request, const Outcome& outcome) {
  const Shape shape = outcome.shape.value_or(Shape{});
  const Keys square{object, outcome.shape && shape.rows == shape.columns};
  square.add("n", shape.rows);
  square.add("nnz", shape.entries);

  const Report report = outcome.report.value_or(Report{});
  const Keys analysed{object, outcome.report.has_value()};
  analysed.add("kind", to_string(report.kind));
  analysed.add("ordering", to_string(report.ordering));
  analysed.add("precision", to_string(arithmetic_used(request, report)));
  analysed.add("device", to_string(report.device));
  analysed.add("device_name", report.device_name);
  analysed.add("device_reason", report.device_reason);
  analysed.add("factor_nonzeros", report.factor_nonzeros);
  analysed.add("factor_flops", whole_number(report.factor_flops));
  analysed.add("fronts", report.fronts);
  Keys{object, !outcome.peak_bytes.empty()}.add("peak_bytes", outcome.peak_bytes);
  Keys{object, !outcome.host_bytes.empty()}.add("host_bytes", outcome.host_bytes);
  Keys{object, analysed.known && request.ranks == 1}.add("host_factor_bytes",
                                                         report.host_factor_bytes);
  if (request.command == Command::inspect) {
    Keys{object, outcome.minimum_bytes.has_value()}.add("minimum_bytes",
                                                        outcome.minimum_bytes.value_or(0));
    Json flops = Json::array();
    for (const double count : outcome.rank_flops) flops.push_back(whole_number(count));
    Keys{object, !flops.empty()}.add("rank_flops", flops);
    Keys{object, !outcome.sent_bytes.empty()}.add("sent_bytes", outcome.sent_bytes);
  }
  object["seconds"] = {{"read", outcome.read_seconds},
                       {"analysis", report.seconds.analysis},
                       {"factor", report.seconds.factor},
                       {"solve", report.seconds.solve}};
}

void add_solution(Json& object, const Outcome& outcome) {
  const Report report = outcome.report.value_or(Report{});
  const Keys solved{object, outcome.solved};
  solved.add("backward_error", report.backward_error);
  solved.add("componentwise_error", report.componentwise_error);
  Keys{object, outcome.forward_error.has_value()}.add("forward_error",
                                                      outcome.forward_error.value_or(0));
  solved.add("refinement_steps", report.refinement_steps);
  solved.add("krylov_steps", report.krylov_steps);

  const Keys factored{object, outcome.factored};
  factored.add("perturbed_pivots", report.perturbed_pivots);
  factored.add("delayed_pivots", report.delayed_pivots);
  factored.add("rank_deficiency", report.rank_deficiency);
  const Inertia inertia = report.inertia.value_or(Inertia{});
  Keys{object, report.inertia.has_value()}.add("inertia",
                                               {inertia.positive, inertia.negative, inertia.zero});
  Keys{object, outcome.condition.has_value()}.add("condition", outcome.condition.value_or(0));
  object["determinant"] = nullptr;
  if (const auto& determinant = outcome.determinant) {
    object["determinant"] = {{"sign", {determinant->sign.real(), determinant->sign.imag()}},
                             {"log_magnitude", determinant->log_magnitude}};
  }
  object["steps"] = report.steps;
}

Json value_of(const std::optional<doctor::Reading>& reading) {
  if (!reading) return nullptr;
  if (const auto* text = std::get_if<std::string>(&reading->value)) return *text;
  const double number = std::get<double>(reading->value);
  return number >= 0 && number == std::floor(number) ? whole_number(number) : Json(number);
}

void add_diagnosis(Json& object, const std::optional<Diagnosis>& diagnosis) {
  for (const char* key : {"findings", "ranks", "differences"}) object[key] = nullptr;
  if (!diagnosis) return;
  if (diagnosis->faults > 0) object["status"] = "fault_found";
  Json& findings = object["findings"] = Json::array();
  for (const doctor::Finding& finding : diagnosis->findings) {
    findings.push_back({{"check", finding.check},
                        {"severity", to_string(finding.severity)},
                        {"message", finding.message},
                        {"remedy", finding.remedy}});
  }
  for (const doctor::Readings& readings : diagnosis->ranks) {
    Json& sections = object["ranks"].emplace_back(Json::object());
    if (!readings.all().empty()) sections["environment"] = Json::object();
    for (const doctor::Reading& reading : readings.all()) {
      const std::size_t dot = reading.name.find('.');
      sections[reading.name.substr(0, dot)][reading.name.substr(dot + 1)] = value_of(reading);
    }
  }
  if (!diagnosis->differences) return;
  Json& differences = object["differences"] = Json::array();
  for (const auto& [name, here, other] : *diagnosis->differences) {
    differences.push_back({{"name", name}, {"here", value_of(here)}, {"other", value_of(other)}});
  }
}

doctor::Readings parse_readings(std::string_view text) {
  // Copying a deeply nested value would overflow the stack.
  const auto guard = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    constexpr int deepest = 8;
    if (depth > deepest) throw InputError("is nested too deeply");
    return true;
  };
  const Json saved = Json::parse(text, guard);
  const Json ranks = saved.is_object() ? saved.value("ranks", Json()) : Json();
  if (!ranks.is_array() || ranks.empty() || !ranks[0].is_object() || ranks[0].empty()) {
    throw InputError("holds no readings under \"ranks\"");
  }
  doctor::Readings readings;
  for (const auto& [section, items] : ranks[0].items()) {
    if (!items.is_object()) throw InputError("has readings that are in no section");
    for (const auto& [item, value] : items.items()) {
      const std::string name = section + '.' + item;
      if (value.is_number()) readings.set({name, value.get<double>()});
      if (value.is_string()) readings.set({name, value.get<std::string>()});
      if (value.is_structured()) throw InputError("has a reading that is no number or text");
    }
  }
  return readings;
}

}  // namespace

doctor::Readings read_saved_readings(const std::string& path) {
  const auto refusal = [&](std::string_view reason) {
    return InputError(
        fmt::format("{}: {}; --compare takes what `corbel doctor --json` printed", path, reason));
  };
  try {
    return parse_readings(system::InputFile(path).bytes());
  } catch (const InputError& error) {
    throw refusal(error.what());
  } catch (const Json::parse_error& error) {
    throw refusal(fmt::format("is not JSON, or is cut short, at byte {}", error.byte));
  } catch (const Json::exception&) {
    throw refusal("holds a number that is out of range");
  }
}

std::string json_report(const Request& request, const Outcome& outcome) {
  Json object{{"status", to_string(outcome.status)}, {"message", outcome.message}};
  if (request.command == Command::convert) {
    const Shape shape = outcome.shape.value_or(Shape{});
    const Keys read{object, outcome.shape.has_value()};
    read.add("rows", shape.rows);
    read.add("columns", shape.columns);
    read.add("nnz", shape.entries);
  } else if (request.command == Command::doctor) {
    add_diagnosis(object, outcome.diagnosis);
  } else if (request.command != Command::none) {
    add_analysis(object, request, outcome);
  }
  if (request.command == Command::solve) add_solution(object, outcome);
  object["warnings"] = outcome.warnings;
  // File names need not be UTF-8.
  return object.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace corbel::cli
