#pragma once

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// The bodies that a step must have, and how many inputs and outputs each of them.
struct BodyForm {
  size_t count = 0;
  size_t inputs = 0;
  size_t outputs = 0;
  size_t captures = 0;  // The last inputs of the step, which are also the last of each body.
};

BodyForm body_form(const Op& op, size_t step_inputs, size_t step_outputs);

}  // namespace onnxplan::ops
