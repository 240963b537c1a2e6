#pragma once

#include <memory>

#include "runtime/exec/call.h"

namespace onnxplan {

// Turns steps into calls for one target.
class Backend {
 public:
  virtual ~Backend() = default;

  // A call for the first of the `upcoming` steps, which may take in some that follow it.
  virtual std::unique_ptr<Call> lower(std::span<const PreparedStep> upcoming) = 0;
};

}  // namespace onnxplan
