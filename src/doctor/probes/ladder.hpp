// The steps under mpirun, from plain MPI up to Corbel's own layer.
#pragma once

#include "doctor/probes/recorder.hpp"

namespace corbel::doctor {

/// All ranks call this. Rank 0 records the readings of the others, and the first step and rank to
/// fail. After a failure MPI is left unfinished, so this is for a process that then ends.
void climb_ladder(Recorder& recorder, double timeout);

}  // namespace corbel::doctor
