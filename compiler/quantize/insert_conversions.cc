#include "compiler/quantize/insert_conversions.h"

#include <algorithm>
#include <unordered_map>

#include "compiler/mutators/integer_nodes.h"
#include "compiler/mutators/layer.h"
#include "compiler/mutators/quantized_constants.h"
#include "compiler/quantize/movement.h"
#include "compiler/quantize/treatment.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/normalization/softmax.h"

namespace onnxplan::compiler {
namespace {

using Kind = Treatment::Kind;

const Node* sole_reader(const Value* value) {
  return value->uses.size() == 1 ? value->uses[0].node : nullptr;
}

bool is_clamp(const Node* node) {
  const auto* unary = node ? node->op.as<ops::Unary>() : nullptr;
  return unary && clamped_by({}, unary->function);
}

ByteFormat format_of(const Value* bytes) { return {bytes->element(), bytes->type.quantization}; }

bool covers(const ops::IntegerOutput& format, float number) {
  const float byte = number / format.scale + static_cast<float>(format.zero_point);
  return number == 0 ||
         (byte >= static_cast<float>(format.lowest()) && byte <= static_cast<float>(format.highest()));
}

class Inserter {
 public:
  Inserter(Graph& graph, QuantizationChoices& choices) : graph_(graph), choices_(choices) {
    const Treatments treatments(graph);
    for (Node& node : graph.nodes()) {
      nodes_.push_back(&node);
      Treatment treatment = treatments.of(node);
      if (treatment.kind != Kind::kStaysFloat && choices.keeps_float(node)) treatment = {};
      treatments_[&node] = treatment;
    }
  }

  void run() {
    for (Node* node : nodes_) {
      for (const std::unique_ptr<Graph>& body : node->bodies) Inserter(*body, choices_).run();
      const Treatment treatment = treatments_.at(node);
      if (treatment.kind == Kind::kComputes) convert_around_arithmetic(*node, treatment.activations);
      if (treatment.kind == Kind::kEmbeds) convert_input(*node, 0);
      if (treatment.kind == Kind::kPicks || treatment.kind == Kind::kEmbeds) {
        convert_around_movement(*node, treatment.activations);
      }
    }
    graph_.refresh();
  }

 private:
  Kind kind_of(const Node* node) const {
    const auto found = treatments_.find(node);
    return found != treatments_.end() ? found->second.kind : Kind::kStaysFloat;
  }

  Builder after(const Value* value) const {
    const Node* node = value->producer;
    return node ? Builder(graph_, std::next(node->position), node->name)
                : Builder(graph_, graph_.nodes().begin(), value->name);
  }

  Value* there_and_back(Value* value, const ByteFormat& format) const {
    Builder build = after(value);
    const Quantization& numbers = format.quantization;
    Value* bytes =
        value->is_known()
            ? quantized(build, value, format.element, numbers)
            : build.add(ops::FromFloat{{format.element, numbers.scale(), numbers.zero_point()}}, {value});
    Value* result = to_float(build, bytes);
    result->name = bytes->name = value->name;
    result->transposed_by = bytes->transposed_by = value->transposed_by;
    return result;
  }

  // Other readers of a float keep it exact.
  void convert_input(Node& node, size_t operand) {
    Value* value = node.input(operand);
    if (bytes_behind(value) || left_to_clamp_.contains(value)) return;
    Value*& converted = converted_[value];
    if (!converted) converted = there_and_back(value, choices_.for_activation(*value));
    graph_.set_input(node, operand, converted);
  }

  // Every reader gets the rounded values, so that the node need give nothing but bytes.
  void convert_output(Value* value, const ByteFormat& format) {
    Value* converted = there_and_back(value, format);
    Node& conversion = *bytes_behind(converted)->producer;
    graph_.replace_uses(value, converted);
    graph_.set_input(conversion, 0, value);
  }

  bool convert_weights(Node& layer) {
    Value* weights = layer.input(ops::kWeights);
    if (producer<ops::ToFloat>(weights)) return true;
    Builder build(graph_, layer.position, layer.name);
    Value* constant = evaluated(build, weights);
    if (!constant || constant->tensor().size() == 0) return false;
    graph_.set_input(layer, ops::kWeights, constant);
    const ByteFormat format = choices_.for_weights(layer);
    SharedWeights& shared = weights_[constant];
    if (!shared.converted || shared.format.element != format.element ||
        shared.format.quantization != format.quantization) {
      shared = {format, there_and_back(constant, format)};
    }
    graph_.set_input(layer, ops::kWeights, shared.converted);
    return true;
  }

  // A part that is made in the quantization of the whole can be written straight into it. Tables and softmax
  // have ranges of their own, which are worth keeping.
  ByteFormat format_for(const Value* value) const {
    const Node* node = value->producer;
    const bool has_own_range = node->op.as<ops::Softmax>() || (node->op.as<ops::Unary>() && !is_clamp(node));
    for (const Node* whole = sole_reader(value);
         !has_own_range && kind_of(whole) == Kind::kPicks && whole->op.as<ops::Concat>();
         whole = sole_reader(value)) {
      value = whole->output();
    }
    return choices_.for_activation(*value);
  }

  void convert_around_arithmetic(Node& node, size_t activations) {
    if (Layer::of(&node) && !convert_weights(node)) return;
    for (size_t operand = 0; operand < activations; ++operand) convert_input(node, operand);
    if (!choices_.rounds_result(node)) return;
    const Node* reader = sole_reader(node.output());
    if (is_clamp(reader) && kind_of(reader) == Kind::kComputes) {
      left_to_clamp_.insert(node.output());
    } else {
      convert_output(node.output(), format_for(node.output()));
    }
  }

  void convert_around_movement(Node& node, size_t parts) {
    const auto first = node.inputs.begin();
    if (std::none_of(first, first + parts, bytes_behind)) return;
    const Value* model = bytes_behind(node.input(0));
    const bool are_alike = model && std::all_of(first, first + parts, [&](const Value* part) {
                             return bytes_behind(part) && has_format(bytes_behind(part), output_like(model));
                           });
    // Parts that are still floats are converted by the FromFloat of the whole, as it passes up through them.
    const bool keeps_format = are_alike && covers(output_like(model), padding_of(node));
    for (Value* output : node.outputs)
      convert_output(output, keeps_format ? format_of(model) : format_for(output));
  }

  struct SharedWeights {
    ByteFormat format;
    Value* converted = nullptr;
  };

  Graph& graph_;
  QuantizationChoices& choices_;
  std::vector<Node*> nodes_;
  std::unordered_map<const Node*, Treatment> treatments_;
  std::unordered_map<const Value*, Value*> converted_;
  std::unordered_map<const Value*, SharedWeights> weights_;
  std::unordered_set<const Value*> left_to_clamp_;
};

bool computes_in_floats(const Node& node) {
  if (!node.op.traits().makes_new_values() || output_of(&node) || node.op.as<ops::ToFloat>()) return false;
  if (node.op.as<ops::Concat>() || node.op.as<ops::Cast>()) return false;
  const auto holds_floats = [](const Value* value) { return value && is_float(value->element()); };
  return holds_floats(node.input(0)) || holds_floats(node.output());
}

}  // namespace

void insert_conversions(Graph& graph, QuantizationChoices& choices) { Inserter(graph, choices).run(); }

std::vector<const Node*> float_steps(const Graph& graph) {
  std::vector<const Node*> steps;
  for (const Node& node : graph.nodes()) {
    if (computes_in_floats(node)) steps.push_back(&node);
    for (const std::unique_ptr<Graph>& body : node.bodies) {
      const std::vector<const Node*> inner = float_steps(*body);
      steps.insert(steps.end(), inner.begin(), inner.end());
    }
  }
  return steps;
}

}  // namespace onnxplan::compiler
