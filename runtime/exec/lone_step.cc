#include "runtime/exec/lone_step.h"

namespace onnxplan {

LoneStep::LoneStep(const Step& step, ProgramState& state, RunEnvironment& environment)
    : step_(step),
      state_(state),
      environment_(environment),
      types_(step.inputs.size()),
      operands_(step.inputs.size()),
      results_(step.outputs.size()) {}

void LoneStep::run() {
  for (size_t index = 0; index < operands_.size(); ++index) {
    const Slot* slot = input(index);
    if (slot == nullptr) continue;
    types_[index] = slot->tensor.type();
    operands_[index] = Operand(types_[index], slot->tensor.data);
  }
  step_.op.infer(Operands(operands_), results_);
  run_checked();
}

}  // namespace onnxplan
