#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "runtime/exec/call.h"
#include "runtime/exec/slot.h"

namespace onnxplan {

// A stretch of steps, prepared for one set of incoming shapes. It ends where a shape depends on a value that
// only running can give. A static model is one segment.
struct Segment {
  size_t end = 0;  // The index of the first step after it.

  std::deque<PreparedValue> values;
  std::vector<Buffer> known_elements;
  std::vector<PreparedValue*> incoming;  // The key: their types, and the elements of those that are known.
  std::vector<PreparedValue*> outgoing;

  std::deque<Step> added_steps;     // Those that the program does not have.
  std::vector<PreparedStep> steps;  // Those that were not folded away.
  std::vector<std::unique_ptr<Call>> calls;
  size_t arena_bytes = 0;

  bool fits(std::span<const Slot> slots) const;
};

// Steps that no segment holds, since only running them tells their outputs' shapes.
bool runs_alone(const Step& step);

}  // namespace onnxplan
