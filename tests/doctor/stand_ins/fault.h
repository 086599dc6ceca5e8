// The faults that a stand-in library plants, which the tests choose through the environment.
#ifndef CORBEL_TESTS_FAULT_H
#define CORBEL_TESTS_FAULT_H

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline int is_planted(const char* library, const char* fault) {
  const char* planted = getenv(library);
  return planted != NULL && strcmp(planted, fault) == 0;
}

static inline void crash_or_hang(const char* library) {
  if (is_planted(library, "crash")) raise(SIGSEGV);
  while (is_planted(library, "hang")) pause();
}

#endif
