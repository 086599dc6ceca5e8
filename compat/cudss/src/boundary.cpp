#include "boundary.hpp"

#include <corbel/error.hpp>

#include <array>
#include <cmath>
#include <cstdio>
#include <mutex>
#include <new>
#include <unordered_map>

namespace corbel::cudss {
namespace {

struct Register {
  std::mutex mutex;
  std::unordered_map<const void*, ObjectKind> kinds;
};

/// Never destroyed, since destructors of the caller's static objects come here.
Register& the_register() {
  static Register& objects = *new Register;
  return objects;
}

cudssStatus_t logged(cudssStatus_t status, const char* reason) noexcept {
  write_line(Level::error, reason);
  return status;
}

cudssStatus_t translate(Status status) {
  if (status == Status::invalid_input) return CUDSS_STATUS_INVALID_VALUE;
  if (status == Status::out_of_memory) return CUDSS_STATUS_ALLOC_FAILED;
  return CUDSS_STATUS_EXECUTION_FAILED;
}

}  // namespace

void append(std::string& text, std::string_view part) { text += part; }

void append(std::string& text, double part) {
  std::array<char, 32> digits{};
  const bool is_whole = std::abs(part) < 1e20 && part == std::floor(part);
  std::snprintf(digits.data(), digits.size(), is_whole ? "%.0f" : "%.3g", part);
  text += digits.data();
}

cudssStatus_t status_of_failure() noexcept {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return logged(refusal.status(), refusal.what());
  } catch (const Error& error) {
    return logged(translate(error.status()), error.what());
  } catch (const std::bad_alloc&) {
    return logged(CUDSS_STATUS_ALLOC_FAILED, "the host ran out of memory");
  } catch (const std::length_error&) {
    return logged(CUDSS_STATUS_ALLOC_FAILED, "a size is beyond any memory");
  } catch (const std::runtime_error& error) {
    return logged(CUDSS_STATUS_EXECUTION_FAILED, error.what());
  } catch (const std::exception& error) {
    return logged(CUDSS_STATUS_INTERNAL_ERROR, error.what());
  } catch (...) {
    return logged(CUDSS_STATUS_INTERNAL_ERROR, "an exception of an unknown type");
  }
}

bool has_room(const void* buffer, std::size_t bytes, std::size_t needed, std::size_t* written) {
  give(written, needed);
  if (bytes == 0 && written != nullptr) return false;
  if (buffer == nullptr) invalid("the buffer for the value is null");
  if (bytes < needed) invalid("the buffer has ", bytes, " bytes, but the value needs ", needed);
  return true;
}

void enlist(const void* object, ObjectKind kind) {
  Register& objects = the_register();
  const std::lock_guard lock(objects.mutex);
  objects.kinds.emplace(object, kind);
}

bool is_listed(const void* object, ObjectKind kind) {
  Register& objects = the_register();
  const std::lock_guard lock(objects.mutex);
  const auto found = objects.kinds.find(object);
  return found != objects.kinds.end() && found->second == kind;
}

void require_listed(const void* object, ObjectKind kind, const char* name) {
  if (is_listed(object, kind)) return;
  throw Refusal(
      kind == ObjectKind::handle ? CUDSS_STATUS_NOT_INITIALIZED : CUDSS_STATUS_INVALID_VALUE,
      text_of(name, object == nullptr ? " is null" : " was never created, or has been destroyed"));
}

void delist(const void* object) {
  Register& objects = the_register();
  const std::lock_guard lock(objects.mutex);
  objects.kinds.erase(object);
}

}  // namespace corbel::cudss
