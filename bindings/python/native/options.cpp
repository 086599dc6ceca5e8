// Options from keyword arguments, and reports as dictionaries.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "choices.hpp"
#include "module.hpp"

namespace corbel::python {
namespace {

void set(Options& options, std::string_view key, nb::handle value) {
  const auto take = [&]<class Member>(Member& member) {
    if (nb::try_cast(value, member)) return;
    throw InputError("the option " + std::string(key) + " cannot be " + nb::repr(value).c_str());
  };
  const auto name = [&] {
    std::string text;
    take(text);
    return text;
  };
  if (key == "kind") {
    options.kind = choose<Kind>(key, name(),
                                {{"auto", Kind::automatic},
                                 {"spd", Kind::spd},
                                 {"symmetric", Kind::symmetric},
                                 {"hermitian", Kind::hermitian},
                                 {"general", Kind::general}});
  } else if (key == "device") {
    options.device = to_device(name());
  } else if (key == "precision") {
    options.precision =
        choose<Precision>(key, name(), {{"full", Precision::full}, {"mixed", Precision::mixed}});
  } else if (key == "ordering") {
    options.ordering = choose<Ordering>(key, name(),
                                        {{"auto", Ordering::automatic},
                                         {"minimum_degree", Ordering::minimum_degree},
                                         {"nested_dissection", Ordering::nested_dissection}});
  } else if (key == "permutation") {
    take(options.permutation);
  } else if (key == "tolerance") {
    take(options.tolerance);
  } else if (key == "check") {
    take(options.check);
  } else if (key == "delay_pivots") {
    take(options.delay_pivots);
  } else if (key == "pivot_threshold") {
    take(options.pivot_threshold);
  } else if (key == "singularity_threshold") {
    take(options.singularity_threshold);
  } else if (key == "regularization_signs") {
    take(options.regularization.signs);
  } else if (key == "regularization_size") {
    take(options.regularization.size);
  } else if (key == "threads") {
    take(options.threads);
  } else if (key == "memory_limit") {
    take(options.memory_limit);
  } else if (key == "devices") {
    take(options.devices);
  } else if (key == "schur_rows") {
    take(options.schur_rows);
  } else {
    throw InputError("there is no option named " + std::string(key) + "; see corbel.Options");
  }
}

}  // namespace

Options to_options(const nb::dict& arguments, std::uintptr_t stream) {
  Options options{.stream = to_stream(stream), .interrupt = is_interrupted};
  for (const auto [key, value] : arguments) set(options, nb::cast<std::string_view>(key), value);
  return options;
}

nb::tuple to_tuple(const Inertia& inertia) {
  return nb::make_tuple(inertia.positive, inertia.negative, inertia.zero);
}

nb::dict to_dict(const Report& report) {
  nb::dict result;
  result["n"] = report.n;
  result["nonzeros"] = report.nonzeros;
  result["kind"] = to_string(report.kind);
  result["ordering"] = to_string(report.ordering);
  result["device"] = to_string(report.device);
  result["device_name"] = report.device_name;
  result["device_reason"] = report.device_reason;
  result["factor_nonzeros"] = report.factor_nonzeros;
  result["factor_flops"] = report.factor_flops;
  result["predicted_bytes"] = report.predicted_bytes;
  result["peak_bytes"] = report.peak_bytes;
  result["precision"] = to_string(report.precision);
  result["perturbed_pivots"] = report.perturbed_pivots;
  result["delayed_pivots"] = report.delayed_pivots;
  result["rank_deficiency"] = report.rank_deficiency;
  result["backward_error"] = report.backward_error;
  result["componentwise_error"] = report.componentwise_error;
  result["refinement_steps"] = report.refinement_steps;
  result["krylov_steps"] = report.krylov_steps;
  result["steps"] = report.steps;
  result["warnings"] = report.warnings;
  result["analysis_seconds"] = report.seconds.analysis;
  result["factor_seconds"] = report.seconds.factor;
  result["solve_seconds"] = report.seconds.solve;
  result["host_factor_bytes"] = report.host_factor_bytes;
  return result;
}

}  // namespace corbel::python
