#include <algorithm>

#include "onnx_import/families.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/pad.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/movement/slice.h"
#include "runtime/ops/movement/transpose.h"

namespace onnxplan::importer {
namespace {

Value* required_list(OnnxNode& node, size_t index, std::string_view name) {
  Value* list = node.input_or_integers(index, name);
  require(list != nullptr, "'{}' is missing", name);
  return list;
}

Lowered lower_reshape(OnnxNode& node) {
  return {node.build.add(node.read<ops::Reshape>(), {node.input(0), required_list(node, 1, "shape")})};
}

Lowered lower_squeeze(OnnxNode& node) {
  return {node.build.add(ops::Squeeze{}, {node.input(0), node.input_or_integers(1, "axes")})};
}

Lowered lower_unsqueeze(OnnxNode& node) {
  return {node.build.add(ops::Unsqueeze{}, {node.input(0), required_list(node, 1, "axes")})};
}

// By way of a shape, the count stays a symbol where the sizes are.
Lowered lower_size(OnnxNode& node) {
  Builder& build = node.build;
  return {build.squeeze(build.shape_of(build.reshape(node.input(0), {-1})), {0})};
}

Lowered lower_concat(OnnxNode& node) {
  const int64_t axis = node.required("axis", &OnnxNode::integer);
  // PyTorch lets an empty list join tensors of any rank, and exports it so.
  std::vector<Value*> parts = node.inputs();
  std::erase_if(parts, [](const Value* part) { return part && part->type.shape == Shape{0}; });
  return {node.build.add(ops::Concat{axis}, parts.empty() ? node.inputs() : parts)};
}

Lowered lower_split(OnnxNode& node) {
  const auto count = static_cast<int64_t>(node.output_count());
  const int64_t declared = node.integer("num_outputs").value_or(count);
  require(declared == count, "num_outputs is {}, and the node has {}", declared, count);
  Value* lengths = node.input_or_integers(1, "split");
  if (lengths && lengths->type.shape == Shape{0}) lengths = nullptr;
  return node.build.add_node(node.read<ops::Split>(), {node.input(0), lengths}, node.output_count()).outputs;
}

Lowered lower_slice(OnnxNode& node) {
  return {node.build.add(ops::Slice{},
                         {node.input(0), required_list(node, 1, "starts"), required_list(node, 2, "ends"),
                          node.input_or_integers(3, "axes"), node.optional_input(4)})};
}

Lowered lower_pad(OnnxNode& node) {
  Value* x = node.input(0);
  Value* constant = node.optional_input(2);
  if (const std::optional<float> value = node.real("value"))
    constant = node.build.scalar(x->element(), *value);
  if (constant && constant->type.shape == Shape{0}) constant = nullptr;
  return {node.build.add(node.read<ops::Pad>(),
                         {x, required_list(node, 1, "pads"), constant, node.optional_input(3)})};
}

constexpr OnnxOperator kMovementOperators[] = {
    {"Concat", 1, lower_concat},
    {"Expand", 8, lower_directly<ops::Expand>},
    {"Flatten", 1, lower_directly<ops::Flatten>},
    {"Pad", 1, lower_pad},
    {"Reshape", 1, lower_reshape},
    {"Shape", 1, lower_directly<ops::ShapeOf>},
    {"Size", 1, lower_size},
    {"Slice", 1, lower_slice},
    {"Split", 1, lower_split},
    {"Squeeze", 1, lower_squeeze},
    {"Transpose", 1, lower_directly<ops::Transpose>},
    {"Unsqueeze", 1, lower_unsqueeze},
};

}  // namespace

std::span<const OnnxOperator> movement_operators() { return kMovementOperators; }

}  // namespace onnxplan::importer
