// Operators such as NonZero, whose kernels size their own outputs.
#include "runtime/exec/lone_step.h"
#include "runtime/tensor/size_limit.h"

namespace onnxplan {
namespace {

// It is also a call, with values that follow the slots, so that observers see it like any other.
class SizedStep final : public LoneStep, private SizedOutputs {
 public:
  SizedStep(const Step& step, ProgramState& state, RunEnvironment& environment)
      : LoneStep(step, state, environment),
        prepared_{.step = &step},
        call_(*this),
        inputs_(step.inputs.size()) {
    for (const ValueId id : step.inputs) prepared_.inputs.push_back(id == kNoValue ? nullptr : value_for(id));
    for (const ValueId id : step.outputs) prepared_.outputs.push_back(value_for(id));
  }

 private:
  class KernelCall final : public Call {
   public:
    explicit KernelCall(SizedStep& owner)
        : Call(owner.prepared_, std::string(kReferenceKernel)), owner_(owner) {}
    void run(Scratch& scratch) override { owner_.step_.op.run(Inputs(owner_.inputs_), owner_, scratch); }

   private:
    SizedStep& owner_;
  };

  PreparedValue* value_for(ValueId id) {
    const auto* base = const_cast<void* const*>(&state_.slots[static_cast<size_t>(id)].tensor.data);
    return &values_.emplace_back(PreparedValue{.id = id, .source = &state_.program.value(id), .base = base});
  }

  static void follow(PreparedValue& value, const Tensor& tensor) {
    value.element = tensor.element;
    value.extents = tensor.extents;
    value.pitch = value.row_length();
  }

  void run_checked() override {
    for (size_t index = 0; index < inputs_.size(); ++index) {
      if (const Slot* slot = input(index))
        follow(*prepared_.inputs[index], inputs_[index].emplace(slot->tensor));
    }
    environment_.run(call_);
  }

  size_t size() const override { return step_.outputs.size(); }

  MutableTensor make(size_t index, ElementType element, const Extents& extents) override {
    check_size({element, Shape::from(extents)}, environment_.limits);
    const MutableTensor tensor =
        output(index).allocate(element, extents, byte_size(element, extents), environment_.tally);
    follow(*prepared_.outputs[index], tensor);
    return tensor;
  }

  std::deque<PreparedValue> values_;
  PreparedStep prepared_;
  KernelCall call_;
  std::vector<std::optional<Tensor>> inputs_;
};

}  // namespace

std::unique_ptr<LoneStep> make_sized_step(const Step& step, ProgramState& state,
                                          RunEnvironment& environment) {
  return std::make_unique<SizedStep>(step, state, environment);
}

}  // namespace onnxplan
