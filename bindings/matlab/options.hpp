// Options from a cell array of names and values, and reports as structs.
#pragma once

#include <corbel/products.hpp>
#include <corbel/report.hpp>

#include <limits>

#include "arrays.hpp"

namespace corbel::matlab {

/// The one of the first `count` enumerators that the value names. "auto" stands for "automatic".
template <class Choice>
Choice to_choice(const std::string& option, const mxArray* value, int count) {
  const std::string text = to_text(value, option);
  std::string names;
  for (int k = 0; k < count; ++k) {
    std::string name = to_string(static_cast<Choice>(k));
    if (name == "automatic") name = "auto";
    if (name == text) return static_cast<Choice>(k);
    names += (k == 0 ? "'" : ", '") + name + "'";
  }
  throw InputError(option + " is '" + text + "', and must be one of " + names);
}

inline double to_real(const std::string& option, const mxArray* value) {
  if (value == nullptr || !(mxIsNumeric(value) || mxIsLogical(value)) || mxIsComplex(value) ||
      mxGetNumberOfElements(value) != 1) {
    throw InputError(option + " must be one real number");
  }
  return mxGetScalar(value);
}

template <class Integer>
Integer to_count(const std::string& option, const mxArray* value) {
  const double number = to_real(option, value);
  if (!(number >= 0 && number < static_cast<double>(std::numeric_limits<Integer>::max()))) {
    throw InputError(option + " is negative or too large");
  }
  return static_cast<Integer>(number);
}

/// Calls `take(name, value)` for each pair. It returns whether it knows the name.
template <class Take>
void for_each_option(const mxArray* pairs, Take&& take) {
  const auto count = static_cast<mwIndex>(mxGetNumberOfElements(pairs));
  if (!mxIsCell(pairs) || count % 2 != 0) throw InputError("options come as names and values");
  for (mwIndex k = 0; k < count; k += 2) {
    const std::string name = to_text(mxGetCell(pairs, k), "an option's name");
    if (!take(name, mxGetCell(pairs, k + 1))) throw InputError("there is no option named " + name);
  }
}

template <class AnyOptions>
bool take_common(AnyOptions& options, const std::string& name, const mxArray* value) {
  if (name == "device") options.device = to_choice<Device>(name, value, 3);
  if (name == "threads") options.threads = to_count<int>(name, value);
  return name == "device" || name == "threads";
}

inline Options to_options(const mxArray* pairs) {
  Options options;
  for_each_option(pairs, [&](const std::string& name, const mxArray* value) {
    if (name == "kind") {
      options.kind = to_choice<Kind>(name, value, 5);
    } else if (name == "precision") {
      options.precision = to_choice<Precision>(name, value, 2);
    } else if (name == "tolerance") {
      options.tolerance = to_real(name, value);
    } else if (name == "check") {
      options.check = to_real(name, value) != 0;
    } else if (name == "memory_limit") {
      options.memory_limit = to_count<std::int64_t>(name, value);
    } else {
      return take_common(options, name, value);
    }
    return true;
  });
  return options;
}

inline ProductOptions to_product_options(const mxArray* pairs) {
  ProductOptions options;
  for_each_option(pairs, [&](const std::string& name, const mxArray* value) {
    return take_common(options, name, value);
  });
  return options;
}

inline mxArray* to_cell(const std::vector<std::string>& lines) {
  mxArray* cell = mxCreateCellMatrix(static_cast<mwSize>(lines.size()), 1);
  mwIndex k = 0;
  for (const std::string& line : lines) mxSetCell(cell, k++, mxCreateString(line.c_str()));
  return cell;
}

inline mxArray* to_struct(const Report& report) {
  const std::initializer_list<std::pair<const char*, mxArray*>> fields = {
      {"n", create_row({report.n})},
      {"kind", mxCreateString(to_string(report.kind))},
      {"device", mxCreateString(to_string(report.device))},
      {"device_reason", mxCreateString(report.device_reason.c_str())},
      {"factor_nonzeros", create_row({report.factor_nonzeros})},
      {"peak_bytes", create_row({report.peak_bytes})},
      {"rank_deficiency", create_row({report.rank_deficiency})},
      {"backward_error", mxCreateDoubleScalar(report.backward_error)},
      {"steps", to_cell(report.steps)},
      {"warnings", to_cell(report.warnings)},
      {"analysis_seconds", mxCreateDoubleScalar(report.seconds.analysis)},
      {"factor_seconds", mxCreateDoubleScalar(report.seconds.factor)},
      {"solve_seconds", mxCreateDoubleScalar(report.seconds.solve)}};
  std::vector<const char*> names;
  for (const auto& field : fields) names.push_back(field.first);
  mxArray* result = mxCreateStructMatrix(1, 1, static_cast<int>(names.size()), names.data());
  for (const auto& [name, value] : fields) mxSetField(result, 0, name, value);
  return result;
}

}  // namespace corbel::matlab
