// Implements <corbel/c/results.h>.
#include <corbel/c/results.h>

#include <iterator>
#include <utility>

#include "c_api/handles.hpp"

using namespace corbel;
using namespace corbel::c_api;

namespace {

std::string lines_of(const std::vector<std::string>& list) {
  std::string text;
  for (const std::string& line : list) text += line + '\n';
  return text;
}

/// The fields of each type are numbered in turn, from that type's first.
template <class T, std::size_t Count>
T pick(const T (&values)[Count], corbel_report_field field, corbel_report_field first,
       const char* type) {
  if (field < first || field >= first + static_cast<int>(Count))
    refuse_value("the field", field, type);
  return values[field - first];
}

}  // namespace

corbel_report::corbel_report(Report whole, AsyncStatus asynchronous)
    : report(std::move(whole)),
      async(std::move(asynchronous)),
      steps(lines_of(report.steps)),
      warnings(lines_of(report.warnings)) {}

void c_api::conclude(const AsyncStatus& async, Report whole, corbel_report** result) {
  Status status = Status::ok;
  if (async.outcome == AsyncOutcome::escalation_needed) status = Status::accuracy_not_reached;
  if (async.outcome == AsyncOutcome::invalid_input) status = Status::invalid_input;
  if (result != nullptr) {
    whole.status = status;
    whole.status_message = async.reason;
    whole.backward_error = async.backward_error;
    whole.componentwise_error = async.componentwise_error;
    whole.refinement_steps = async.refinement_steps;
    *result = new corbel_report(std::move(whole), async);
  }
  if (status != Status::ok) throw Error(status, async.reason);
}

corbel_status corbel_report_integer(const corbel_report* report, corbel_report_field field,
                                    int64_t* value) {
  return guard(__func__, [&] {
    const Report& r = required(report, "the report").report;
    const std::int64_t values[]{r.n,
                                r.nonzeros,
                                static_cast<int>(r.kind),
                                static_cast<int>(r.ordering),
                                static_cast<int>(r.device),
                                r.factor_nonzeros,
                                r.fronts,
                                r.predicted_bytes,
                                static_cast<int>(r.precision),
                                r.perturbed_pivots,
                                r.delayed_pivots,
                                r.rank_deficiency,
                                r.peak_bytes,
                                r.refinement_steps,
                                r.krylov_steps,
                                to_c(r.status),
                                r.failed_row,
                                r.failed_position,
                                report->async.factorizations,
                                report->async.right_hand_sides,
                                r.host_factor_bytes};
    static_assert(std::size(values) == CORBEL_REPORT_HOST_FACTOR_BYTES + 1);
    required(value, "value") = pick(values, field, CORBEL_REPORT_N, "that of an integer");
  });
}

corbel_status corbel_report_real(const corbel_report* report, corbel_report_field field,
                                 double* value) {
  return guard(__func__, [&] {
    const Report& r = required(report, "the report").report;
    const double values[]{r.factor_flops, r.backward_error,   r.componentwise_error,
                          r.schur_error,  r.seconds.analysis, r.seconds.factor,
                          r.seconds.solve};
    required(value, "value") =
        pick(values, field, CORBEL_REPORT_FACTOR_FLOPS, "that of a real number");
  });
}

corbel_status corbel_report_text(const corbel_report* report, corbel_report_field field,
                                 const char** value) {
  return guard(__func__, [&] {
    const Report& r = required(report, "the report").report;
    const char* const values[]{r.device_name.c_str(), r.device_reason.c_str(),
                               r.status_message.c_str(), report->steps.c_str(),
                               report->warnings.c_str()};
    required(value, "value") = pick(values, field, CORBEL_REPORT_DEVICE_NAME, "that of a text");
  });
}

corbel_status corbel_report_rank_peak_bytes(const corbel_report* report, int* ranks,
                                            const int64_t** bytes) {
  return guard(__func__, [&] {
    const std::vector<std::int64_t>& peaks = required(report, "the report").report.rank_peak_bytes;
    give(ranks, static_cast<int>(peaks.size()));
    give(bytes, peaks.data());
  });
}

void corbel_report_destroy(corbel_report* report) { delete report; }

corbel_status corbel_csr_arrays(const corbel_csr* matrix, int64_t* n, const int64_t** offsets,
                                const int32_t** indices, const void** values) {
  return guard(__func__, [&] {
    give(n, required(matrix, "the matrix").n);
    give(offsets, matrix->offsets);
    give(indices, matrix->indices);
    give(values, matrix->values);
  });
}

void corbel_csr_destroy(corbel_csr* matrix) { delete matrix; }

corbel_status corbel_factors_order(const corbel_factors* factors, const int32_t** rows,
                                   const int32_t** columns) {
  return guard(__func__, [&] {
    give(rows, required(factors, "factors").order->rows.data());
    give(columns, factors->order->columns.data());
  });
}

corbel_status corbel_factors_scales(const corbel_factors* factors, const double** rows,
                                    const double** columns) {
  return guard(__func__, [&] {
    give(rows, required(factors, "factors").row_scale);
    give(columns, factors->column_scale);
  });
}

corbel_status corbel_factors_diagonal(const corbel_factors* factors, const void** diagonal) {
  return guard(__func__, [&] { give(diagonal, required(factors, "factors").diagonal); });
}

corbel_status corbel_factors_matrices(const corbel_factors* factors, const corbel_csr** l,
                                      const corbel_csr** d, const corbel_csr** u) {
  return guard(__func__, [&] {
    give(l, &required(factors, "factors").l);
    give(d, &factors->d);
    give(u, &factors->u);
  });
}

void corbel_factors_destroy(corbel_factors* factors) { delete factors; }
