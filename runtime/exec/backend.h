#pragma once

#include <memory>

#include "runtime/exec/call.h"

namespace onnxplan {

struct Segment;

// Turns steps into calls for one target.
class Backend {
 public:
  virtual ~Backend() = default;

  // A call for the first of the `upcoming` steps, which may take in some that follow it.
  virtual std::unique_ptr<Call> lower(std::span<const PreparedStep> upcoming) = 0;
  // Whether a step that may run in f16 should. Asked once, before any step is prepared.
  virtual bool prefers_half(const Program& /*program*/, const Step& /*step*/) const { return false; }
  // Steps whose inputs are all known are computed as they are prepared, up to this size of result. Every
  // recent segment holds a copy.
  virtual size_t most_folded_bytes() const { return size_t{32} << 10; }
  // These may rewrite a segment's steps before they are lowered, and its calls afterwards.
  virtual void rearrange_steps(Segment& /*segment*/) {}
  virtual void combine_calls(Segment& /*segment*/) {}
  // Sees a segment once its values have their places. Those in the arena have `arena` as their base.
  virtual void complete(Segment& /*segment*/, void* const* /*arena*/) {}
  // Returns when the calls that have run have finished their work.
  virtual void wait() {}
};

}  // namespace onnxplan
