#include <limits>

#include <nlohmann/json.hpp>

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
  const bool predicted = request.command == Command::inspect;
  Keys{object, predicted ? analysed.known : outcome.factored}.add(
      "peak_bytes", Json::array({predicted ? report.predicted_bytes : report.peak_bytes}));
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

}  // namespace

std::string json_report(const Request& request, const Outcome& outcome) {
  Json object{{"status", to_string(outcome.status)}, {"message", outcome.message}};
  if (request.command == Command::convert) {
    const Shape shape = outcome.shape.value_or(Shape{});
    const Keys read{object, outcome.shape.has_value()};
    read.add("rows", shape.rows);
    read.add("columns", shape.columns);
    read.add("nnz", shape.entries);
  } else if (request.command != Command::none) {
    add_analysis(object, request, outcome);
  }
  if (request.command == Command::solve) add_solution(object, outcome);
  object["warnings"] = outcome.warnings;
  // File names need not be UTF-8.
  return object.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace corbel::cli
