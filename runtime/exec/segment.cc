#include "runtime/exec/segment.h"

#include <algorithm>
#include <cstring>

namespace onnxplan {

bool Segment::fits(std::span<const Slot> slots) const {
  return std::all_of(incoming.begin(), incoming.end(), [&](const PreparedValue* value) {
    const Tensor& now = slots[static_cast<size_t>(value->id)].tensor;
    if (now.element != value->element || now.extents != value->extents) return false;
    if (value->known == nullptr || value->size() == 0) return true;
    return now.data != nullptr && std::memcmp(now.data, value->known, value->bytes()) == 0;
  });
}

bool runs_alone(const Step& step) { return !step.bodies.empty() || step.op.sizes_its_outputs(); }

}  // namespace onnxplan
