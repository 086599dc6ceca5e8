/* Checks for tests in C. A failed one is printed and counted, and the test goes on. */
#ifndef CORBEL_TESTS_C_API_CHECK_H
#define CORBEL_TESTS_C_API_CHECK_H

#include <corbel/corbel.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == CORBEL_OK)
/* The call must end with this status, and leave a message with these words. */
#define FAILS(call, status, words) EXPECT((call) == (status) && has_message(words))
#define REFUSED(call, words) FAILS(call, CORBEL_INVALID_INPUT, words)

void expect(int holds, const char* condition, int line);
int has_message(const char* words);
int are_near(const double* actual, const double* expected, int count);
/* A field of a report, which is then destroyed. */
int64_t take_integer(corbel_report* report, corbel_report_field field);
/* CSR with 32-bit indices. */
corbel_pattern* make_pattern(int n, const int32_t* offsets, const int32_t* columns);
int exit_status(void);

#endif
