#include "runtime/ops/control/bodies.h"

#include <algorithm>

#include "runtime/ops/control/control_flow.h"

namespace onnxplan::ops {

BodyForm body_form(const Op& op, size_t step_inputs, size_t step_outputs) {
  if (op.as<If>() != nullptr) {
    require(step_inputs >= If::kFirstCapture, "the condition is missing");
    const size_t captures = step_inputs - If::kFirstCapture;
    return {.count = 2, .inputs = captures, .outputs = step_outputs, .captures = captures};
  }
  if (const auto* loop = op.as<Loop>()) {
    const size_t passed = std::max(step_inputs, Loop::kFirstCarried) - Loop::kFirstCarried;
    const auto carried = static_cast<size_t>(loop->carried);
    require(carried <= passed, "it carries {} values, but is given {}", loop->carried, passed);
    return {.count = 1,
            .inputs = Loop::kFirstCarried + passed,
            .outputs = 1 + step_outputs,
            .captures = passed - carried};
  }
  return {};
}

}  // namespace onnxplan::ops
