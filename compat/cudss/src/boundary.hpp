// The edge of the layer: objects are checked on the way in, and exceptions become logged statuses.
#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <cudss.h>

#include "logger.hpp"

namespace corbel::cudss {

/// The CUDSS_VERSION of the interface that is linked in.
extern const int interface_version;

inline bool speaks_0_7() { return interface_version < 800; }

void append(std::string& text, std::string_view part);
void append(std::string& text, double part);

/// The parts one after another, numbers in decimal.
template <class... Parts>
std::string text_of(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

template <class... Parts>
void log(Level level, const Parts&... parts) {
  if (is_logged(level)) write_line(level, text_of(parts...).c_str());
}

/// Ends a call with a status other than success.
class Refusal : public std::runtime_error {
 public:
  Refusal(cudssStatus_t status, const std::string& reason)
      : std::runtime_error(reason), status_(status) {}
  [[nodiscard]] cudssStatus_t status() const { return status_; }

 private:
  cudssStatus_t status_;
};

template <class... Parts>
[[noreturn]] void invalid(const Parts&... reason) {
  throw Refusal(CUDSS_STATUS_INVALID_VALUE, text_of(reason...));
}

template <class... Parts>
[[noreturn]] void unsupported(const Parts&... reason) {
  throw Refusal(CUDSS_STATUS_NOT_SUPPORTED, text_of(reason...));
}

/// Logs the exception being handled, and returns its status.
cudssStatus_t status_of_failure() noexcept;

/// Runs the body of a function of the interface.
template <class Body>
cudssStatus_t guard(const char* function, Body&& body) noexcept {
  const char* caller = std::exchange(current_function, function);
  cudssStatus_t status = CUDSS_STATUS_SUCCESS;
  try {
    write_line(Level::call, "called");
    body();
  } catch (...) {
    status = status_of_failure();
  }
  current_function = caller;
  return status;
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) invalid(name, " is null");
  return *pointer;
}

/// Sets a result that the caller may have left out.
template <class T>
void give(T* result, std::type_identity_t<T> value) {
  if (result != nullptr) *result = value;
}

/// Whether a getter is to fill the caller's buffer, or only to tell the size that it needs.
bool has_room(const void* buffer, std::size_t bytes, std::size_t needed, std::size_t* written);

// Live objects are listed, so that a stale or mistaken pointer is refused and never followed.

enum class ObjectKind { handle, config, data, matrix };

void enlist(const void* object, ObjectKind kind);
bool is_listed(const void* object, ObjectKind kind);
void require_listed(const void* object, ObjectKind kind, const char* name);
void delist(const void* object);

/// Hands the caller what `make` returns, or null if it fails.
template <class Object, class Make>
void create(Object** result, Make&& make) {
  required(result, "the address for the new object") = nullptr;
  auto object = std::make_unique<Object>(make());
  enlist(object.get(), Object::kind);
  *result = object.release();
}

template <class Object>
Object& live(Object* object, const char* name = Object::name) {
  require_listed(object, Object::kind, name);
  return *object;
}

template <class Object>
void destroy(Object* object) {
  delist(&live(object));
  delete object;
}

}  // namespace corbel::cudss
