// Implements <corbel/c/options.h>.
#include <corbel/c/options.h>

#include "c_api/handles.hpp"

using namespace corbel;
using namespace corbel::c_api;

namespace {

static_assert(static_cast<int>(Kind::general) == CORBEL_KIND_GENERAL);
static_assert(static_cast<int>(Precision::mixed) == CORBEL_PRECISION_MIXED);
static_assert(static_cast<int>(Ordering::given) == CORBEL_ORDERING_GIVEN);

Options& inside(corbel_options* options) { return required(options, "options").options; }

template <class T>
std::vector<T> copy_of(const T* data, std::int64_t count, const char* name) {
  const std::span<const T> array = array_of<T>(data, count, name);
  return {array.begin(), array.end()};
}

}  // namespace

corbel_status corbel_options_create(corbel_options** options) {
  return create(__func__, options, [] { return corbel_options{}; });
}

void corbel_options_destroy(corbel_options* options) { delete options; }

corbel_status corbel_options_set_kind(corbel_options* options, corbel_kind kind) {
  return guard(__func__,
               [&] { inside(options).kind = enumerator(kind, Kind::general, "the kind"); });
}

corbel_status corbel_options_set_device(corbel_options* options, corbel_device device) {
  return guard(__func__, [&] { inside(options).device = to_device(device); });
}

corbel_status corbel_options_set_precision(corbel_options* options, corbel_precision precision) {
  return guard(__func__, [&] {
    inside(options).precision = enumerator(precision, Precision::mixed, "the precision");
  });
}

corbel_status corbel_options_set_ordering(corbel_options* options, corbel_ordering ordering) {
  return guard(__func__, [&] {
    inside(options).ordering = enumerator(ordering, Ordering::given, "the ordering");
  });
}

corbel_status corbel_options_set_tolerance(corbel_options* options, double tolerance) {
  return guard(__func__, [&] { inside(options).tolerance = tolerance; });
}

corbel_status corbel_options_set_check(corbel_options* options, int check) {
  return guard(__func__, [&] { inside(options).check = check != 0; });
}

corbel_status corbel_options_set_best_effort(corbel_options* options, int best_effort) {
  return guard(__func__, [&] { inside(options).best_effort = best_effort != 0; });
}

corbel_status corbel_options_set_delay_pivots(corbel_options* options, int delay) {
  return guard(__func__, [&] { inside(options).delay_pivots = delay != 0; });
}

corbel_status corbel_options_set_pivot_threshold(corbel_options* options, double threshold) {
  return guard(__func__, [&] { inside(options).pivot_threshold = threshold; });
}

corbel_status corbel_options_set_singularity_threshold(corbel_options* options, double threshold) {
  return guard(__func__, [&] { inside(options).singularity_threshold = threshold; });
}

corbel_status corbel_options_set_threads(corbel_options* options, int threads) {
  return guard(__func__, [&] { inside(options).threads = threads; });
}

corbel_status corbel_options_set_memory_limit(corbel_options* options, int64_t bytes) {
  return guard(__func__, [&] { inside(options).memory_limit = bytes; });
}

corbel_status corbel_options_set_stream(corbel_options* options, CUstream_st* stream) {
  return guard(__func__, [&] { inside(options).stream = stream; });
}

corbel_status corbel_options_set_async_refinement_steps(corbel_options* options, int steps) {
  return guard(__func__, [&] { inside(options).async_refinement_steps = steps; });
}

corbel_status corbel_options_set_permutation(corbel_options* options, int64_t count,
                                             const int32_t* rows) {
  return guard(__func__, [&] { inside(options).permutation = copy_of(rows, count, "rows"); });
}

corbel_status corbel_options_set_schur_rows(corbel_options* options, int64_t count,
                                            const int32_t* rows) {
  return guard(__func__, [&] { inside(options).schur_rows = copy_of(rows, count, "rows"); });
}

corbel_status corbel_options_set_devices(corbel_options* options, int64_t count,
                                         const int* devices) {
  return guard(__func__, [&] { inside(options).devices = copy_of(devices, count, "devices"); });
}

corbel_status corbel_options_set_regularization(corbel_options* options, int64_t count,
                                                const int8_t* signs, double size) {
  return guard(__func__, [&] {
    inside(options).regularization = {copy_of(signs, count, "signs"), size};
  });
}

corbel_status corbel_options_set_progress(corbel_options* options,
                                          corbel_progress_callback progress, void* context) {
  return guard(__func__, [&] {
    inside(options).progress = nullptr;
    if (progress == nullptr) return;
    inside(options).progress = [=](std::string_view step) {
      progress(context, std::string(step).c_str());
    };
  });
}

corbel_status corbel_options_set_interrupt(corbel_options* options,
                                           corbel_interrupt_callback interrupt, void* context) {
  return guard(__func__, [&] {
    inside(options).interrupt = nullptr;
    if (interrupt != nullptr) inside(options).interrupt = [=] { return interrupt(context) != 0; };
  });
}

corbel_status corbel_options_set_allocator(corbel_options* options,
                                           corbel_allocate_callback allocate,
                                           corbel_release_callback release, void* context) {
  return guard(__func__, [&] {
    if ((allocate == nullptr) != (release == nullptr)) {
      throw InputError("an allocator needs both of its functions, or neither");
    }
    inside(options).allocator = {};
    if (allocate == nullptr) return;
    inside(options).allocator = {std::bind_front(allocate, context),
                                 std::bind_front(release, context)};
  });
}
