#include <array>

#include "runtime/exec/lone_step.h"
#include "runtime/exec/program_runner.h"
#include "runtime/ops/control/control_flow.h"

namespace onnxplan {
namespace {

// Nothing is copied: the branch reads the captures where they lie, and its outputs stay in its own memory.
class IfStep final : public LoneStep {
 public:
  using LoneStep::LoneStep;

 private:
  void run_checked() override {
    const size_t taken = input(0)->tensor.get<bool>(0) ? 0 : 1;
    std::optional<ProgramRunner>& branch = branches_[taken];
    if (!branch) branch.emplace(step_.bodies[taken], environment_);
    for (size_t index = ops::If::kFirstCapture; index < step_.inputs.size(); ++index) {
      branch->set_input(index - ops::If::kFirstCapture, input(index)->tensor,
                        input(index)->is_shape_arithmetic);
    }
    branch->run();
    for (size_t index = 0; index < step_.outputs.size(); ++index) {
      output(index).tensor = branch->output(index).tensor;
      output(index).is_shape_arithmetic = branch->output(index).is_shape_arithmetic;
    }
  }

  std::array<std::optional<ProgramRunner>, 2> branches_;
};

}  // namespace

std::unique_ptr<LoneStep> make_if_step(const Step& step, ProgramState& state, RunEnvironment& environment) {
  return std::make_unique<IfStep>(step, state, environment);
}

}  // namespace onnxplan
