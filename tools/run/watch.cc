#include "tools/run/watch.h"

#include "tools/measure/widening.h"

namespace onnxplan::tools {

void watch_run(Runner& runner, const Model& model, const InputData& inputs,
               const std::function<void(const Sighting&)>& see) {
  bool is_marked = false;
  runner.list_steps(
      [&](const onnxplan_listed_step& step) { is_marked |= step.flags & ONNXPLAN_STEP_MAY_USE_F16; });
  if (is_marked && !onnxplan_executor_computes_in_f16(runner.handle()) && !runner.is_on_gpu())
    note_widening();

  inputs.give_to(runner);
  for (size_t index = 0; index < inputs.arrays.size(); ++index) {
    if (inputs.arrays[index])
      see({Sighting::Role::kInput, model.inputs[index].name, {}, *inputs.arrays[index]});
  }
  runner.watch([&](const onnxplan_sighting& seen) {
    const TensorType type = type_of(*seen.port);
    see({Sighting::Role::kLayer,
         {seen.port->name, seen.port->name_length},
         seen.op,
         {type.element, type.extents(), seen.data, &type.quantization},
         (seen.flags & ONNXPLAN_SIGHTING_WAS_FLOAT) != 0});
  });
  const std::vector<Tensor> outputs = runner.outputs();
  for (size_t index = 0; index < outputs.size(); ++index)
    see({Sighting::Role::kOutput, model.outputs[index].name, {}, outputs[index]});
}

Array dequantized(const Tensor& tensor) {
  Array result = converted(tensor, ElementType::kF32);
  const Quantization& numbers = *tensor.quantization;
  for (float& value : result.mutable_view<float>())
    value = (value - static_cast<float>(numbers.zero_point())) * numbers.scale();
  return result;
}

}  // namespace onnxplan::tools
