// Implements <corbel/c/common.h> and the boundary in guard.hpp.
#include <corbel/c/common.h>
#include <corbel/log.hpp>

#include <cstdio>
#include <new>
#include <string>

#include <fmt/core.h>

#include "c_api/guard.hpp"

static_assert(CORBEL_VERSION == CORBEL_PROJECT_VERSION,
              "c/common.h must have the project's version");

namespace corbel::c_api {
namespace {

static_assert(static_cast<int>(Status::interrupted) == CORBEL_INTERRUPTED);
static_assert(static_cast<int>(Device::gpu) == CORBEL_DEVICE_GPU);
static_assert(static_cast<int>(Operation::conjugate_transpose) == CORBEL_CONJUGATE_TRANSPOSE);
static_assert(static_cast<int>(Triangle::upper) == CORBEL_UPPER);
static_assert(static_cast<int>(Format::triplets) == CORBEL_TRIPLETS);
static_assert(static_cast<int>(LogLevel::iteration) == CORBEL_LOG_ITERATION);

/// Of a fixed size, so that exhausted memory can be reported too.
thread_local char last_error[1024];

corbel_status record(corbel_status status, const char* function, const char* message) noexcept {
  std::snprintf(last_error, sizeof last_error, "%s: %s", function, message);
  return status;
}

}  // namespace

corbel_status record_failure(const char* function) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return record(to_c(error.status()), function, error.what());
  } catch (const std::bad_alloc&) {
    return record(CORBEL_OUT_OF_MEMORY, function, "the host ran out of memory");
  } catch (const std::length_error&) {
    return record(CORBEL_OUT_OF_MEMORY, function, "a size is beyond any memory");
  } catch (const std::exception& error) {
    return record(CORBEL_INTERNAL_ERROR, function, error.what());
  } catch (...) {
    return record(CORBEL_INTERNAL_ERROR, function, "an exception of an unknown type");
  }
}

void refuse_null(const char* name) { throw InputError(fmt::format("{} is null", name)); }

void refuse_value(const char* name, std::int64_t value, const char* allowed) {
  throw InputError(fmt::format("{} is {}, but must be {}", name, value, allowed));
}

Device to_device(corbel_device device) { return enumerator(device, Device::gpu, "the device"); }

Operation to_operation(corbel_operation operation) {
  return enumerator(operation, Operation::conjugate_transpose, "the operation");
}

Triangle to_triangle(corbel_triangle triangle) {
  return enumerator(triangle, Triangle::upper, "the triangle");
}

Format to_format(corbel_format format) {
  return enumerator(format, Format::triplets, "the format");
}

IndexSpan to_indices(const void* data, std::int64_t size, corbel_index type) {
  if (type == CORBEL_INT32) return {static_cast<const std::int32_t*>(data), size};
  if (type == CORBEL_INT64) return {static_cast<const std::int64_t*>(data), size};
  refuse_value("the index type", type, "CORBEL_INT32 or CORBEL_INT64");
}

}  // namespace corbel::c_api

using corbel::c_api::guard;

int corbel_version() { return CORBEL_VERSION; }

const char* corbel_status_name(corbel_status status) {
  if (status == CORBEL_INTERNAL_ERROR) return "internal_error";
  return corbel::to_string(static_cast<corbel::Status>(status));
}

const char* corbel_last_error() { return corbel::c_api::last_error; }

corbel_status corbel_set_log_level(corbel_log_level level) {
  return guard(__func__, [&] { corbel::set_log_level(static_cast<corbel::LogLevel>(level)); });
}

corbel_status corbel_set_log_file(const char* path) {
  return guard(__func__, [&] { corbel::set_log_file(path != nullptr ? path : ""); });
}

corbel_status corbel_set_log_callback(corbel_log_callback callback, void* context) {
  return guard(__func__, [&] {
    if (callback == nullptr) return corbel::set_log_callback({});
    corbel::set_log_callback([=](corbel::LogLevel level, std::string_view line) {
      callback(context, static_cast<corbel_log_level>(level), std::string(line).c_str());
    });
  });
}
