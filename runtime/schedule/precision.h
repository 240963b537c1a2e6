#pragma once

#include <memory>
#include <vector>

#include "runtime/base/buffer.h"
#include "runtime/exec/backend.h"

// An f16 plan keeps f32 types, and only marks the steps that may run in f16. Whether they do depends on the
// target, so each executor makes its own program from the plan's.
namespace onnxplan {

// Whether a step that runs in f16 reads this f32 input as f16.
inline bool narrows_operand(const Op& op, size_t operand) { return operand < op.signature().half_inputs; }

struct RetypedProgram {
  Program program;
  std::vector<Buffer> constants;  // Those that the plan has in the other width.
  bool computes_in_half = false;
};

// Marked steps that `backend` takes get f16 values, with casts where those meet f32; the rest get f32
// constants. With no back end, every step computes in f32. Inputs and outputs keep their types. Null if the
// program has no marks, and runs as it is.
std::unique_ptr<RetypedProgram> choose_precision(const Program& program, const Backend* backend);

// Ends a run in which a narrowed value did not fit f16. It is no Error: the executor does the run again.
struct OutOfHalfRange {
  enum class Side : uint8_t { kAbove, kBelow };

  const PlanValue& value;
  Side side;
};

inline constexpr float kLargestHalf = 65504;
inline constexpr float kSmallestNormalHalf = 1.0F / 16384;

}  // namespace onnxplan
