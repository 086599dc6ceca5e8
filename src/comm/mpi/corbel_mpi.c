// libcorbel_mpi. To build it for another MPI:
//   mpicc -O2 -shared -fPIC corbel_mpi.c -o libcorbel_mpi.so
#include "corbel_mpi.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

// NOLINTBEGIN(readability-identifier-naming)
struct corbel_mpi_link {
  MPI_Comm ranks;
};

struct corbel_mpi_request {
  MPI_Request handle;
  corbel_mpi_link* opening;  // the link that this request makes, if any
};
// NOLINTEND(readability-identifier-naming)

// The most that any MPI's MPI_Get_library_version writes; mpi.h may be another's.
enum { version_capacity = 8192, message_capacity = MPI_MAX_ERROR_STRING + 256 };

static __thread char message[message_capacity];
static const char* const no_memory = "host memory ran out";

static const char* explain(int code) {
  int length = 0;
  if (code == MPI_SUCCESS) return NULL;
  return MPI_Error_string(code, message, &length) == MPI_SUCCESS ? message : "an unknown error";
}

static int is_finalized(void) {
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized;
}

static const char* identify(char* name, int capacity) {
  char version[version_capacity] = "";
  int length = 0;
  MPI_Get_library_version(version, &length);
#ifdef OPEN_MPI
  const int built_for_open_mpi = 1;
#else
  const int built_for_open_mpi = 0;
#endif
  // Open MPI's handles are pointers and the MPICH family's are ints, so a mixture would crash.
  const int matches = (strstr(version, "Open MPI") != NULL) == built_for_open_mpi;

  version[strcspn(version, ",\n")] = '\0';
  for (char* tab = strchr(version, '\t'); tab != NULL; tab = strchr(tab, '\t')) *tab = ' ';
  snprintf(name, (size_t)capacity, "%s", version);
  if (matches) return NULL;
  snprintf(message, sizeof message, "it was built for %s, but this process runs %.100s",
           built_for_open_mpi ? "Open MPI" : "an MPI of MPICH's family", version);
  return message;
}

static const char* start(int* world, int* has_initialized) {
  int initialized = 0;
  int provided = 0;
  if (is_finalized()) return "MPI has been finalized";
  MPI_Initialized(&initialized);
  if (!initialized &&
      MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided) != MPI_SUCCESS) {
    return "MPI_Init_thread failed";
  }
  *has_initialized = !initialized;
  *world = (int)MPI_Comm_c2f(MPI_COMM_WORLD);
  return NULL;
}

static void finalize(void) {
  if (!is_finalized()) MPI_Finalize();
}

static int claims_cuda(void) {
#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
  return MPIX_Query_cuda_support() == 1;
#else
  return -1;
#endif
}

/// Ends the making of a request, whose MPI call returned `code`.
static const char* started(int code, corbel_mpi_request** request) {
  if (code != MPI_SUCCESS) {
    free(*request);
    *request = NULL;
  }
  return explain(code);
}

static const char* open_link(int handle, corbel_mpi_link** link, int* rank, int* size,
                             corbel_mpi_request** request) {
  int initialized = 0;
  int is_inter = 0;
  MPI_Initialized(&initialized);
  if (!initialized) return "call MPI_Init first, with the MPI that libcorbel_mpi was built for";
  if (is_finalized()) return "MPI has been finalized";
  MPI_Comm ranks = MPI_Comm_f2c((MPI_Fint)handle);
  if (ranks == MPI_COMM_NULL || !ranks) return "the communicator is null, or not one at all";
  MPI_Comm_test_inter(ranks, &is_inter);
  if (is_inter) return "it is an intercommunicator; merge its groups first";
  MPI_Comm_rank(ranks, rank);
  MPI_Comm_size(ranks, size);

  *link = malloc(sizeof **link);
  *request = *link != NULL ? malloc(sizeof **request) : NULL;
  const char* failure = no_memory;
  if (*request != NULL) {
    (*request)->opening = *link;
    failure = started(MPI_Comm_idup(ranks, &(*link)->ranks, &(*request)->handle), request);
  }
  if (failure != NULL) free(*link);
  return failure;
}

static void close_link(corbel_mpi_link* link) {
  if (!is_finalized()) MPI_Comm_free(&link->ranks);
  free(link);
}

static const char* send_bytes(corbel_mpi_link* link, int to, int tag, const void* data, int bytes,
                              corbel_mpi_request** request) {
  if (is_finalized()) return "MPI has been finalized";
  if ((*request = calloc(1, sizeof **request)) == NULL) return no_memory;
  return started(MPI_Isend(data, bytes, MPI_BYTE, to, tag, link->ranks, &(*request)->handle),
                 request);
}

static const char* receive_bytes(corbel_mpi_link* link, int from, int tag, void* data, int bytes,
                                 corbel_mpi_request** request) {
  if ((*request = calloc(1, sizeof **request)) == NULL) return no_memory;
  return started(MPI_Irecv(data, bytes, MPI_BYTE, from, tag, link->ranks, &(*request)->handle),
                 request);
}

static const char* test(corbel_mpi_request** request) {
  int has_ended = 0;
  int code = MPI_Test(&(*request)->handle, &has_ended, MPI_STATUS_IGNORE);
  if (code != MPI_SUCCESS || !has_ended) return explain(code);
  if ((*request)->opening != NULL) {
    code = MPI_Comm_set_errhandler((*request)->opening->ranks, MPI_ERRORS_RETURN);
  }
  free(*request);
  *request = NULL;
  return explain(code);
}

static const char* peek(corbel_mpi_link* link, int from, int* tag, int* bytes) {
  int found = 0;
  MPI_Status status;
  *bytes = -1;
  if (is_finalized()) return "MPI has been finalized";
  const int code = MPI_Iprobe(from, MPI_ANY_TAG, link->ranks, &found, &status);
  if (code != MPI_SUCCESS || !found) return explain(code);
  *tag = status.MPI_TAG;
  return explain(MPI_Get_count(&status, MPI_BYTE, bytes));
}

static const char* gather(corbel_mpi_link* link, const void* mine, void* all, int bytes,
                          corbel_mpi_request** request) {
  if ((*request = calloc(1, sizeof **request)) == NULL) return no_memory;
  return started(
      MPI_Iallgather(mine, bytes, MPI_BYTE, all, bytes, MPI_BYTE, link->ranks, &(*request)->handle),
      request);
}

const corbel_mpi_table* corbel_mpi_functions(void) {
  static const corbel_mpi_table table = {
      .revision = corbel_mpi_revision,
      .identify = identify,
      .start = start,
      .finalize = finalize,
      .claims_cuda = claims_cuda,
      .open = open_link,
      .close = close_link,
      .send = send_bytes,
      .receive = receive_bytes,
      .test = test,
      .peek = peek,
      .gather = gather,
  };
  return &table;
}
