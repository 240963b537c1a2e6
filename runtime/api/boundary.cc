#include "runtime/api/boundary.h"

#include <algorithm>
#include <cstring>
#include <system_error>

namespace onnxplan::api {
namespace {

// A plain array: reporting that memory ran out needs none, and no destructor pins the library in a process.
thread_local char last_error[2048];

onnxplan_status report(onnxplan_status status, std::string_view message) {
  last_error[message.copy(last_error, sizeof last_error - 1)] = '\0';
  return status;
}

onnxplan_status status_of(Fault fault) {
  switch (fault) {
    case Fault::kInvalid: return ONNXPLAN_INVALID;
    case Fault::kUnsupported: return ONNXPLAN_UNSUPPORTED;
    case Fault::kLimit: return ONNXPLAN_LIMIT;
    case Fault::kSystem: return ONNXPLAN_SYSTEM;
    case Fault::kCancelled: return ONNXPLAN_CANCELLED;
  }
  return ONNXPLAN_INTERNAL;
}

}  // namespace

onnxplan_status status_of_current_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(status_of(error.fault()), error.what());
  } catch (const std::bad_alloc&) {
    return report(ONNXPLAN_SYSTEM, "out of memory");
  } catch (const std::system_error& error) {
    return report(ONNXPLAN_SYSTEM, error.what());
  } catch (const std::exception& error) {
    return report(ONNXPLAN_INTERNAL, error.what());
  } catch (...) {
    return report(ONNXPLAN_INTERNAL, "an unknown exception reached the API");
  }
}

void copy_options(const void* given, void* known, size_t known_size) {
  const size_t given_size = *static_cast<const size_t*>(given);
  require(given_size >= sizeof(size_t), "the options' struct_size is {}: set it to their sizeof", given_size);
  const std::string_view bytes(static_cast<const char*>(given), given_size);
  if (bytes.find_first_not_of('\0', known_size) != std::string_view::npos) {
    unsupported("the options set a field that this release does not know");
  }
  std::memcpy(known, given, std::min(given_size, known_size));
}

}  // namespace onnxplan::api

const char* onnxplan_version() { return ONNXPLAN_VERSION; }

const char* onnxplan_last_error() { return onnxplan::api::last_error; }
