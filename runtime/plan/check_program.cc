#include "runtime/plan/check_program.h"

#include "runtime/ops/control/bodies.h"

namespace onnxplan {
namespace {

class Wiring {
 public:
  explicit Wiring(const Program& program) : program_(program) {
    for (const PlanValue& value : program.values) written_.push_back(value.is_constant());
  }

  void write(ValueId id) {
    require(!written_[index(id)], "value {} is written twice", id);
    written_[index(id)] = true;
  }

  void read(ValueId id, bool may_be_packed) const {
    require(written_[index(id)], "value {} is read before it is written", id);
    require(may_be_packed || program_.value(id).packing.is_plain(),
            "value {} is packed, but is not read as weights", id);
  }

 private:
  size_t index(ValueId id) const {
    require(id >= 0 && id < std::ssize(written_), "value {} does not exist", id);
    return static_cast<size_t>(id);
  }

  const Program& program_;
  std::vector<bool> written_;
};

void check_step(const Step& step, Wiring& wiring) {
  for (size_t operand = 0; operand < step.inputs.size(); ++operand) {
    if (step.inputs[operand] == kNoValue) continue;
    wiring.read(step.inputs[operand], operand == 1 && step.op.signature().has_weights);
  }
  for (const ValueId output : step.outputs) wiring.write(output);

  const ops::BodyForm form = ops::body_form(step.op, step.inputs.size(), step.outputs.size());
  require(step.bodies.size() == form.count, "it has {} bodies, expected {}", step.bodies.size(), form.count);
  for (const Program& body : step.bodies) {
    require(body.inputs.size() == form.inputs && body.outputs.size() == form.outputs,
            "a body has {} inputs and {} outputs, expected {} and {}", body.inputs.size(),
            body.outputs.size(), form.inputs, form.outputs);
    check_program(body);
  }
}

}  // namespace

void check_program(const Program& program) {
  Wiring wiring(program);
  for (const ValueId input : program.inputs) wiring.write(input);
  for (const Step& step : program.steps) {
    with_context([&] { return describe(step.op, step.name); }, [&] { check_step(step, wiring); });
  }
  for (const ValueId output : program.outputs) wiring.read(output, false);
  require(program.output_names.size() == program.outputs.size(),
          "the plan has {} outputs and {} names for them", program.outputs.size(),
          program.output_names.size());
}

}  // namespace onnxplan
