#pragma once

#include <cerrno>
#include <system_error>

#include "runtime/base/error.h"

namespace onnxplan::os {

// "cannot open model.plan: No such file or directory".
[[noreturn]] inline void fail_with_errno(std::string_view verb, std::string_view path) {
  fail(Fault::kSystem, "cannot {} {}: {}", verb, path, std::generic_category().message(errno));
}

}  // namespace onnxplan::os
