// What libcorbel asks of MPI. libcorbel_mpi provides it, and is all that depends on which MPI it
// is.
#ifndef CORBEL_MPI_H
#define CORBEL_MPI_H

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(readability-identifier-naming)

/// Changes whenever the table does.
enum { corbel_mpi_revision = 1 };

/// A private duplicate of a communicator, on which errors are returned.
typedef struct corbel_mpi_link corbel_mpi_link;
typedef struct corbel_mpi_request corbel_mpi_request;

/// Each function that returns text returns null, or what went wrong, which lasts until the thread's
/// next call. Communicators are given as what MPI_Comm_c2f returns.
typedef struct corbel_mpi_table {
  int revision;
  /// Names the MPI that the process runs. Fails if this library was built for another kind.
  const char* (*identify)(char* name, int capacity);
  /// Initializes MPI unless the caller has.
  const char* (*start)(int* world, int* has_initialized);
  void (*finalize)(void);
  /// Whether MPI says that it takes device pointers: 1, 0, or -1 if it has no way to say.
  int (*claims_cuda)(void);

  /// The link is ready when `request` ends.
  const char* (*open)(int handle, corbel_mpi_link** link, int* rank, int* size,
                      corbel_mpi_request** request);
  void (*close)(corbel_mpi_link* link);

  const char* (*send)(corbel_mpi_link* link, int to, int tag, const void* data, int bytes,
                      corbel_mpi_request** request);
  const char* (*receive)(corbel_mpi_link* link, int from, int tag, void* data, int bytes,
                         corbel_mpi_request** request);
  /// Sets `*request` to null if it has ended.
  const char* (*test)(corbel_mpi_request** request);
  /// `*bytes` is -1 if no message has come from that rank.
  const char* (*peek)(corbel_mpi_link* link, int from, int* tag, int* bytes);
  /// MPI_Iallgather and nothing else, with which the doctor examines the MPI itself.
  const char* (*gather)(corbel_mpi_link* link, const void* mine, void* all, int bytes,
                        corbel_mpi_request** request);
} corbel_mpi_table;

// NOLINTEND(readability-identifier-naming)

/// The library's one export.
const corbel_mpi_table* corbel_mpi_functions(void);

#ifdef __cplusplus
}
#endif

#endif
