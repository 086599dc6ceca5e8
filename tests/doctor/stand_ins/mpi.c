// libcorbel_mpi with a fault, FAULT_MPI, in the call that FAULT_MPI_AT names: start, host, device
// or layer. It claims CUDA support if CLAIM_CUDA is set.
#define corbel_mpi_functions sound_functions  // NOLINT(readability-identifier-naming)
#include "comm/mpi/corbel_mpi.c"
#undef corbel_mpi_functions

#include "fault.h"

static int is_at(const char* call) { return is_planted("FAULT_MPI_AT", call); }

static const char* faulty_start(int* world, int* has_initialized) {
  static int calls = 0;
  if (is_at(calls++ == 0 ? "start" : "layer")) crash_or_hang("FAULT_MPI");
  return start(world, has_initialized);
}

static const char* faulty_gather(corbel_mpi_link* link, const void* mine, void* all, int bytes,
                                 corbel_mpi_request** request) {
  enum { gathers_on_host = 3 };
  static int calls = 0;
  if (is_at(calls++ < gathers_on_host ? "host" : "device")) {
    crash_or_hang("FAULT_MPI");
    if (is_planted("FAULT_MPI", "damage") && bytes > 1) ++*(char*)mine;
  }
  return gather(link, mine, all, bytes, request);
}

static int claims_as_told(void) { return getenv("CLAIM_CUDA") != NULL; }

const corbel_mpi_table* corbel_mpi_functions(void) {
  static corbel_mpi_table table;
  table = *sound_functions();
  table.start = faulty_start;
  table.gather = faulty_gather;
  table.claims_cuda = claims_as_told;
  return &table;
}
