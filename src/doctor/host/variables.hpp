// The environment variables that the doctor knows. It reads no others.
#pragma once

#include "doctor/host/finding.hpp"
#include "doctor/host/readings.hpp"

namespace corbel::doctor {

void read_variables(Readings& readings);

/// Finds the variables that slow a GPU down or hide it.
void check_variables(const Readings& readings, Findings& findings);

/// Whether the reading of this name is a variable that all ranks of a job should set alike.
bool is_job_wide_variable(std::string_view reading);

}  // namespace corbel::doctor
