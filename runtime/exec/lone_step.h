#pragma once

#include <memory>

#include "runtime/exec/resolve_steps.h"

namespace onnxplan {

// A step that runs between segments. It reads its inputs from their slots, and fills its outputs' slots.
class LoneStep {
 public:
  LoneStep(const Step& step, ProgramState& state, RunEnvironment& environment);
  virtual ~LoneStep() = default;

  void run();

 protected:
  virtual void run_checked() = 0;

  // Null for an input that was left out.
  const Slot* input(size_t index) const {
    if (index >= step_.inputs.size() || step_.inputs[index] == kNoValue) return nullptr;
    return &state_.slots[static_cast<size_t>(step_.inputs[index])];
  }
  Slot& output(size_t index) const { return state_.slots[static_cast<size_t>(step_.outputs[index])]; }

  const Step& step_;
  ProgramState& state_;
  RunEnvironment& environment_;

 private:
  std::vector<TensorType> types_;
  std::vector<Operand> operands_;
  std::vector<TensorType> results_;
};

std::unique_ptr<LoneStep> make_if_step(const Step& step, ProgramState& state, RunEnvironment& environment);
std::unique_ptr<LoneStep> make_loop_step(const Step& step, ProgramState& state, RunEnvironment& environment);
std::unique_ptr<LoneStep> make_sized_step(const Step& step, ProgramState& state, RunEnvironment& environment);

}  // namespace onnxplan
