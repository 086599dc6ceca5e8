/* Loads libcudss.so by name, as QOCO and the bindings of Python and Julia do, and speaks 0.7 to it
 * with no header: the numbers here are those that such clients have built in. */
#include <stdint.h>
#include <stdio.h>

#include <dlfcn.h>

enum { real64 = 1, int32 = 10, symmetric = 1, upper = 2, analysis = 3, factor = 4, solve = 1008 };
enum { use_matching = 3, matching = 4, pivot_threshold = 9, nd_levels = 18, last_config = 25 };
enum { inertia = 3, memory_estimates = 12, scale_row = 14, last_data = 22, invalid_value = 3 };

static void* library;
static int failures;

#define CALL(name, types, ...) ((int(*) types)dlsym(library, #name))(__VA_ARGS__)
#define EXPECT(condition) (void)((condition) || (++failures, printf("failed: %s\n", #condition)))
#define GET_CONFIG(...) \
  CALL(cudssConfigGet, (void*, int, void*, size_t, size_t*), __VA_ARGS__, NULL)
#define GET_DATA(...) CALL(cudssDataGet, (void*, void*, int, void*, size_t, size_t*), __VA_ARGS__)

static void check_config(void* config) {
  int value = -1;
  double real = 0;
  EXPECT(GET_CONFIG(config, use_matching, &value, sizeof value) == 0 && value == 0);
  EXPECT(GET_CONFIG(config, matching, &value, sizeof value) == 0 && value == 0);
  EXPECT(GET_CONFIG(config, pivot_threshold, &real, sizeof real) == 0 && real == 1);
  EXPECT(GET_CONFIG(config, nd_levels, &value, sizeof value) == 0 && value == 10);
  EXPECT(GET_CONFIG(config, last_config, &value, sizeof value) == 0);
  EXPECT(GET_CONFIG(config, last_config + 1, &value, sizeof value) == invalid_value);
}

int main(void) {
  library = dlopen("libcudss.so", RTLD_NOW);
  if (library == NULL) return printf("%s\n", dlerror());
  EXPECT(dlsym(library, "cudssLoggerSetLevel") == NULL);
  int minor = 0;
  EXPECT(CALL(cudssGetProperty, (int, int*), 1, &minor) == 0 && minor == 7);

  int offsets[] = {0, 2, 2}, indices[] = {0, 1};
  double values[] = {400, 2}, x[] = {404, 2};
  void *handle = NULL, *config = NULL, *data = NULL, *a = NULL, *both = NULL;
  EXPECT(CALL(cudssCreate, (void**), &handle) == 0);
  EXPECT(CALL(cudssConfigCreate, (void**), &config) == 0);
  EXPECT(CALL(cudssDataCreate, (void*, void**), handle, &data) == 0);
  check_config(config);
  EXPECT(
      CALL(cudssMatrixCreateCsr,
           (void**, int64_t, int64_t, int64_t, void*, void*, void*, void*, int, int, int, int, int),
           &a, 2, 2, 2, offsets, NULL, indices, values, int32, real64, symmetric, upper, 0) == 0);
  /* A program for 0.8 passes a second index type, and so shifts the rest. */
  EXPECT(
      CALL(cudssMatrixCreateCsr,
           (void**, int64_t, int64_t, int64_t, void*, void*, void*, void*, int, int, int, int, int),
           &both, 2, 2, 2, offsets, NULL, indices, values, int32, int32, real64, symmetric, upper));
  EXPECT(CALL(cudssMatrixCreateDn, (void**, int64_t, int64_t, int64_t, void*, int, int), &both, 2,
              1, 2, x, real64, 0) == 0);
  EXPECT(CALL(cudssExecute, (void*, int, void*, void*, void*, void*, void*), handle,
              analysis | factor | solve, config, data, a, both, both) == 0);
  EXPECT((x[0] - 1) * (x[0] - 1) + (x[1] - 2) * (x[1] - 2) < 1e-20);

  int counts[2] = {0};
  size_t bytes = 0;
  EXPECT(GET_DATA(handle, data, inertia, counts, sizeof counts, &bytes) == 0);
  EXPECT(counts[0] == 1 && counts[1] == 1);
  EXPECT(GET_DATA(handle, data, memory_estimates, NULL, 0, &bytes) == 0 && bytes == 128);
  EXPECT(GET_DATA(handle, data, scale_row, x, sizeof x, &bytes) == 0 && x[0] == 1 && x[1] == 1);
  EXPECT(GET_DATA(handle, data, last_data + 1, NULL, 0, &bytes) == invalid_value);
  EXPECT(dlclose(library) == 0 && dlopen("libcudss.so", RTLD_NOW | RTLD_NOLOAD) != NULL);
  return failures;
}
