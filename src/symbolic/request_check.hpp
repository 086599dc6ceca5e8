// Refuses an AnalysisRequest that does not fit its matrix.
#pragma once

#include "symbolic/analysis.hpp"

namespace corbel {

/// Returns the request without the parts that have no effect. Throws InputError.
AnalysisRequest checked_request(Index n, AnalysisRequest request);

}  // namespace corbel
