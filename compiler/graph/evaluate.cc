#include "compiler/graph/evaluate.h"

#include <algorithm>

#include "runtime/ops/quantization/quantize.h"

namespace onnxplan::compiler {
namespace {

class OwnedOutputs final : public SizedOutputs {
 public:
  explicit OwnedOutputs(size_t count) : tensors(count, OwnedTensor(ElementType::kU8, {0})) {}

  size_t size() const override { return tensors.size(); }
  MutableTensor make(size_t index, ElementType element, const Extents& extents) override {
    return tensors[index] = OwnedTensor(element, extents);
  }

  std::vector<OwnedTensor> tensors;
};

}  // namespace

bool can_evaluate(const Node& node) {
  const auto* dequantize = node.op.as<ops::Dequantize>();
  if (dequantize && dequantize->may_become_to_float(node.input(0)->element())) return false;
  const Role role = node.op.traits().role;
  return role != Role::kRandom && role != Role::kControlFlow &&
         std::all_of(node.inputs.begin(), node.inputs.end(),
                     [](const Value* input) { return input == nullptr || input->is_known(); });
}

std::vector<OwnedTensor> evaluate(const Op& op, Inputs inputs, std::span<const TensorType> types) {
  Scratch scratch;
  OwnedOutputs outputs(types.size());
  if (op.sizes_its_outputs()) {
    op.run(inputs, outputs, scratch);
    return std::move(outputs.tensors);
  }
  std::vector<MutableTensor> views;
  for (const TensorType& type : types)
    views.push_back(outputs.make(views.size(), type.element, type.extents()));
  if (std::any_of(views.begin(), views.end(), [](const Tensor& view) { return view.size() != 0; }))
    op.run(inputs, views, scratch);
  return std::move(outputs.tensors);
}

std::vector<OwnedTensor> evaluate(const Node& node, std::span<const TensorType> types) {
  std::vector<std::optional<Tensor>> inputs;
  for (const Value* input : node.inputs)
    inputs.push_back(input != nullptr ? std::optional(input->tensor()) : std::nullopt);
  return evaluate(node.op, Inputs(inputs), types);
}

std::vector<OwnedTensor> evaluate(const Node& node) {
  std::vector<TensorType> types;
  for (const Value* output : node.outputs) types.push_back(output->type);
  return evaluate(node, types);
}

}  // namespace onnxplan::compiler
