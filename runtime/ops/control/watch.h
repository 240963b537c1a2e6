#pragma once

#include <cstring>
#include <functional>

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// Shows its inputs to a watcher. No plan holds it. As a step of its own, it makes any back end store the
// value and bring it to the host. It hands its first input on, since an executor drops unread steps.
struct Watch {
  static constexpr Signature kSignature{.name = "Watch", .max_inputs = 2};
  static constexpr Traits kTraits{Role::kRandom, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  std::function<void(const Tensor& value, const Tensor* beside)> watcher;

  void infer(Operands in, Results out) const { out[0] = in[0].type(); }
  void run(Inputs in, Outputs out, Scratch& /*scratch*/) const {
    watcher(in[0], in.optional(1));
    std::memcpy(out[0].mutable_address(), in[0].data, in[0].bytes());
  }
};

}  // namespace onnxplan::ops
