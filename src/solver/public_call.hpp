// What surrounds each call of the public API.
#pragma once

#include <functional>

#include "solver/settings.hpp"

namespace corbel {

/// Logs an Error on its way out, and turns std::bad_alloc into one.
void guarded(const std::function<void()>& call);

/// The same, under a name for profilers, and with Options::interrupt in force.
void run_public_call(const char* name, const Settings& settings, const std::function<void()>& call);

}  // namespace corbel
