// What there is one of in a process. The compiler's libraries report their errors here too.
#include <algorithm>
#include <cstring>

#include "onnxplan/onnxplan.h"

namespace {

// A plain array: reporting that memory ran out needs none, and no destructor pins the library in a process.
thread_local char last_error[2048];

}  // namespace

const char* onnxplan_version() { return ONNXPLAN_VERSION; }

const char* onnxplan_last_error() { return last_error; }

onnxplan_status onnxplan_fail(onnxplan_status status, const char* message) {
  if (message == nullptr) message = "";
  const size_t length = std::min(std::strlen(message), sizeof last_error - 1);
  std::memmove(last_error, message, length);  // The message may be the last one.
  last_error[length] = '\0';
  return status;
}
