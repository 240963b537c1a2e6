#include "runtime/cpu/plain/lowerings.h"

namespace onnxplan::cpu {
namespace {

class ReferenceCall final : public Call {
 public:
  ReferenceCall(const PreparedStep& step, CpuContext& cpu) : Call(step, std::string(kReferenceKernel)) {
    for (const PreparedValue* input : step.inputs) {
      std::optional<Tensor>& tensor = inputs_.emplace_back();
      if (input == nullptr) continue;
      tensor = {input->element, input->extents, input->is_constant() ? cpu.weights.plain(*input) : nullptr,
                &input->quantization()};
    }
    for (const PreparedValue* output : step.outputs)
      outputs_.emplace_back(output->element, output->extents, nullptr);
  }

  void run(Scratch& scratch) override {
    for (size_t index = 0; index < inputs_.size(); ++index) {
      std::optional<Tensor>& tensor = inputs_[index];
      if (tensor && !step().inputs[index]->is_constant()) tensor->data = step().inputs[index]->data();
    }
    for (size_t index = 0; index < outputs_.size(); ++index)
      outputs_[index].data = step().output(index)->data();
    step().step->op.run(Inputs(inputs_), outputs_, scratch);
  }

 private:
  std::vector<std::optional<Tensor>> inputs_;
  std::vector<MutableTensor> outputs_;
};

}  // namespace

CallPtr lower_to_reference(const PreparedStep& step, CpuContext& cpu) {
  return std::make_unique<ReferenceCall>(step, cpu);
}

}  // namespace onnxplan::cpu
