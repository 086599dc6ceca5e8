/* What every part of the C API shares: statuses, scalar types, choices, the version and the log.
 *
 * A function that can fail returns a corbel_status, and no exception leaves it. Enumerations are
 * passed as int. Their values never change, and later versions may add more. */
#ifndef CORBEL_C_COMMON_H
#define CORBEL_C_COMMON_H

#include <stdint.h>

#define CORBEL_VERSION_MAJOR 0
#define CORBEL_VERSION_MINOR 1
#define CORBEL_VERSION_PATCH 0
#define CORBEL_VERSION \
  (CORBEL_VERSION_MAJOR * 10000 + CORBEL_VERSION_MINOR * 100 + CORBEL_VERSION_PATCH)

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st; /* what a cudaStream_t points to */

typedef int corbel_status;
enum {
  CORBEL_INTERNAL_ERROR = -1, /* a fault in Corbel, or an exception from a callback */
  CORBEL_OK = 0,
  CORBEL_INVALID_INPUT = 1, /* a bad argument or matrix, or calls out of order */
  CORBEL_SINGULAR = 2,
  CORBEL_NOT_POSITIVE_DEFINITE = 3,
  CORBEL_ACCURACY_NOT_REACHED = 4,
  CORBEL_OUT_OF_MEMORY = 5,
  CORBEL_DEVICE_FAILURE = 6,
  CORBEL_COMMUNICATION_FAILURE = 7,
  CORBEL_INTERRUPTED = 8
};

/* The type of the values behind a void pointer. A complex number is its real part, then its
 * imaginary part. */
typedef int corbel_scalar;
enum { CORBEL_FLOAT = 0, CORBEL_DOUBLE = 1, CORBEL_COMPLEX_FLOAT = 2, CORBEL_COMPLEX_DOUBLE = 3 };

/* The type of the indices behind a void pointer. */
typedef int corbel_index;
enum { CORBEL_INT32 = 0, CORBEL_INT64 = 1 };

typedef int corbel_device;
enum { CORBEL_DEVICE_AUTOMATIC = 0, CORBEL_DEVICE_CPU = 1, CORBEL_DEVICE_GPU = 2 };

typedef int corbel_operation;
enum { CORBEL_NO_TRANSPOSE = 0, CORBEL_TRANSPOSE = 1, CORBEL_CONJUGATE_TRANSPOSE = 2 };

/* The entries that stand for a matrix. */
typedef int corbel_triangle;
enum { CORBEL_BOTH_TRIANGLES = 0, CORBEL_LOWER = 1, CORBEL_UPPER = 2 };

typedef int corbel_format;
enum { CORBEL_CSR = 0, CORBEL_CSC = 1, CORBEL_TRIPLETS = 2 };

/* The CORBEL_VERSION of the library that is loaded. */
int corbel_version(void);

/* Such as "not_positive_definite". Never null. */
const char* corbel_status_name(corbel_status status);

/* What was wrong in this thread's last call that failed, where, and what to do; "" if none has.
 * The text lasts until this thread's next failure. */
const char* corbel_last_error(void);

/* Each level includes those before it. */
typedef int corbel_log_level;
enum {
  CORBEL_LOG_OFF = 0,
  CORBEL_LOG_ERROR = 1,
  CORBEL_LOG_WARNING = 2,
  CORBEL_LOG_DECISION = 3,
  CORBEL_LOG_PHASE = 4,
  CORBEL_LOG_ITERATION = 5
};

/* Gets one line, without a newline, from any thread but from one at a time. */
typedef void (*corbel_log_callback)(void* context, corbel_log_level level, const char* line);

/* The log belongs to the process. These take the place of CORBEL_LOG_LEVEL and CORBEL_LOG_FILE. A
 * null path or callback sends the log to standard error. */
corbel_status corbel_set_log_level(corbel_log_level level);
corbel_status corbel_set_log_file(const char* path);
corbel_status corbel_set_log_callback(corbel_log_callback callback, void* context);

#ifdef __cplusplus
}
#endif

#endif
