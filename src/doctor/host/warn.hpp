// The library's share of the doctor: the findings that cost nothing to make.
#pragma once

namespace corbel::doctor {

/// Logs the faults in the environment variables and the number of `threads` as warnings, the first
/// time that it is called while warnings are logged. Loads no driver.
void warn_once(int threads);

}  // namespace corbel::doctor
