#pragma once

#include "runtime/exec/segment.h"

namespace onnxplan {

// The last phase of preparing: gives each value that a call touches its place. Values share memory wherever
// the calls allow it and their lifetimes prove it safe; those that outlive the segment lie in their slots,
// and the rest in the arena that `arena` will point to. Copies that became free are dropped.
void plan_memory(Segment& segment, std::span<Slot> slots, void* const* arena);

}  // namespace onnxplan
