#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/base/scratch.h"
#include "runtime/exec/region.h"

namespace onnxplan {

// Says that `part` is a copy of a piece of `whole`, or the other way round. If the memory planner can make
// them share memory, the copy is free.
struct Overlap {
  PreparedValue* part = nullptr;
  PreparedValue* whole = nullptr;
  int64_t offset = 0;      // In elements from the start of `whole`.
  bool every_row = false;  // The part is a range of each row; otherwise it is one contiguous range.

  bool is_shared() const;  // Once placed.
};

// One entry in the flat list that a run walks: a step, or several neighbours fused, ready to run.
// The steps and their values outlive it.
class Call {
 public:
  Call(std::span<const PreparedStep> steps, std::string kernel) : steps_(steps), kernel_(std::move(kernel)) {}
  Call(const PreparedStep& step, std::string kernel) : Call({&step, 1}, std::move(kernel)) {}
  virtual ~Call() = default;

  // Must not touch the heap. Values that pass only between fused steps have no place.
  virtual void run(Scratch& scratch) = 0;

  // In place of run(), a call that has cuts may be asked for its output a region at a time. begin() comes
  // first, and returns the bytes of `memory` that each worker needs. compute() runs on any worker and must
  // not throw. `in` is the first input and `out` the output, but only the region and what it reads need to be
  // there.
  virtual Cuts cuts() const { return {}; }
  virtual size_t begin(Rows /*in*/, Scratch& /*scratch*/) { return 0; }
  virtual void compute(const Region& /*region*/, Rows /*in*/, Rows /*out*/, std::byte* /*memory*/) {}
  virtual void end() {}

  // What the memory planner may do.
  virtual bool accepts_pitch(const PreparedValue& /*value*/) const { return false; }
  // Whether the first output may take the very place of an input with the same size and element width.
  virtual bool may_overwrite(const PreparedValue& /*input*/) const { return false; }
  // If there are any, the call does nothing else, and is dropped when all are shared.
  virtual std::span<const Overlap> overlaps() const { return {}; }

  // For profiles: a multiply-add counts as two.
  virtual double operations() const { return 0; }

  std::span<const PreparedStep> steps() const { return steps_; }
  const PreparedStep& step() const { return steps_.front(); }
  PreparedValue& result() const { return *steps_.back().output(); }
  const std::string& kernel() const { return kernel_; }

 private:
  std::span<const PreparedStep> steps_;
  std::string kernel_;
};

// Sees every call of a run, in bodies too. Outputs made on the CPU may be read in after().
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void before(const Call& call) = 0;
  virtual void after(const Call& call) = 0;
};

// The kernel name of every call that runs an operator's reference kernel.
inline constexpr std::string_view kReferenceKernel = "reference";

}  // namespace onnxplan
