#include <cstring>

#include "runtime/ops/elementwise/blocks.h"
#include "runtime/ops/elementwise/elementwise.h"

namespace onnxplan::ops {

void Where::infer(Operands in, Results out) const {
  out[0].element = in[1].element();
  require_element(in[0], ElementType::kBool, "the condition");
  require_element(in[2], in[1].element(), "the second choice");
  out[0].shape = broadcast(in[0].dims(), broadcast(in[1].dims(), in[2].dims()));
}

void Where::run(Inputs in, Outputs out, Scratch& /*scratch*/) const {
  const MutableTensor& y = out[0];
  const size_t width = size_of(y.element);
  const BroadcastWalk walk(y.extents, {&in[0].extents, &in[1].extents, &in[2].extents});
  walk.for_each_run(0, y.size(), SIZE_MAX, [&](const BroadcastWalk::Run& run) {
    const auto element = [&](size_t input, size_t at, size_t bytes) {
      const size_t index = run.inputs[input] + (walk.advances(input) ? at : 0);
      return static_cast<const std::byte*>(in[input].data) + index * bytes;
    };
    std::byte* results = y.mutable_address(run.output);
    for (size_t at = 0; at < run.count; ++at) {
      const bool holds = *element(0, at, 1) != std::byte{0};
      std::memcpy(results + at * width, element(holds ? 1 : 2, at, width), width);
    }
  });
}

}  // namespace onnxplan::ops
