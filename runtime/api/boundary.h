#pragma once

#include "onnxplan/onnxplan.h"
#include "runtime/base/error.h"

// What every function of the C API does on the way in and out.
namespace onnxplan::api {

// For a catch block: keeps the message for onnxplan_last_error().
onnxplan_status status_of_current_exception() noexcept;

onnxplan_status guarded(const auto& work) noexcept {
  try {
    work();
    return ONNXPLAN_OK;
  } catch (...) {
    return status_of_current_exception();
  }
}

template <class T>
T& not_null(T* pointer, const char* name) {
  require(pointer != nullptr, "the argument '{}' is null", name);
  return *pointer;
}

void copy_options(const void* given, void* known, size_t known_size);

// The caller may have been built with a shorter struct or a longer one. Fields that it lacks are zero, and
// those that this release lacks must be.
template <class Options>
Options read_options(const Options* given, uint64_t known_flags) {
  Options options{};
  if (given != nullptr) copy_options(given, &options, sizeof options);
  if (const uint64_t unknown = options.flags & ~known_flags) {
    unsupported("this release does not know the option flags {:#x}", unknown);
  }
  return options;
}

}  // namespace onnxplan::api
