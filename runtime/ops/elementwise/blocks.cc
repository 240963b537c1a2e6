#include "runtime/ops/elementwise/blocks.h"

namespace onnxplan::ops {

BroadcastWalk::BroadcastWalk(const Extents& output, std::initializer_list<const Extents*> inputs)
    : extents_(output) {
  strides_.fill(Strides(output.size()));
  size_t next = 0;
  for (const Extents* input : inputs) strides_[next++] = broadcast_strides(*input, output);
  coalesce(extents_, {&strides_[0], &strides_[1], &strides_[2]});
}

}  // namespace onnxplan::ops
