/* The version, statuses, the last error, and the log. */
#include <stdio.h>
#include <string.h>

#include <pthread.h>

#include "check.h"

static void* fail_on_another_thread(void* unused) {
  EXPECT(strcmp(corbel_last_error(), "") == 0);
  REFUSED(corbel_options_create(NULL), "corbel_options_create: ");
  return unused;
}

static void errors_belong_to_their_threads(void) {
  REFUSED(corbel_set_log_level(6), "0 to 5");
  pthread_t thread;
  pthread_create(&thread, NULL, fail_on_another_thread, NULL);
  pthread_join(thread, NULL);
  OK(corbel_set_log_level(CORBEL_LOG_OFF));
  EXPECT(has_message("corbel_set_log_level"));
}

static void log_an_error(void) {
  corbel_sparse* solver = NULL;
  OK(corbel_sparse_create(CORBEL_DOUBLE, NULL, &solver));
  REFUSED(corbel_sparse_factor(solver, NULL), "analyse");
  corbel_sparse_destroy(solver);
}

static void count_line(void* lines, corbel_log_level level, const char* line) {
  *(int*)lines += level == CORBEL_LOG_ERROR && strstr(line, "analyse") != NULL;
  REFUSED(corbel_set_log_file(NULL), "own callback");
  log_an_error();
}

static void the_log_goes_where_it_is_sent(void) {
  int lines = 0;
  OK(corbel_set_log_callback(count_line, &lines));
  log_an_error();
  EXPECT(lines == 0);
  OK(corbel_set_log_level(CORBEL_LOG_ERROR));
  REFUSED(corbel_set_log_file("absent/folder.log"), "absent/folder.log");
  log_an_error();
  EXPECT(lines == 1);

  const char* path = "c_common_test.log";
  remove(path);
  OK(corbel_set_log_file(path));
  log_an_error();
  OK(corbel_set_log_callback(NULL, NULL));
  char line[200] = "";
  FILE* file = fopen(path, "r");
  EXPECT(fgets(line, sizeof line, file) != NULL && strstr(line, "error: ") != NULL && lines == 1);
  fclose(file);
  remove(path);
}

int main(void) {
  EXPECT(corbel_version() == CORBEL_VERSION);
  EXPECT(strcmp(corbel_status_name(CORBEL_NOT_POSITIVE_DEFINITE), "not_positive_definite") == 0);
  EXPECT(strcmp(corbel_status_name(CORBEL_INTERNAL_ERROR), "internal_error") == 0);
  EXPECT(strcmp(corbel_status_name(99), "unknown") == 0);
  errors_belong_to_their_threads();
  the_log_goes_where_it_is_sent();
  return exit_status();
}
