// Chooses what an f16 plan may run in f16: the layers, and what lies between them. The marks spread forward
// from the layers, so that arithmetic on sizes never gets one, and stop where a result needs more digits.
#include "compiler/mutators/backend/half_precision.h"

#include <algorithm>
#include <cmath>

#include "compiler/mutators/backend/half_needs.h"
#include "compiler/mutators/backend/half_range.h"
#include "compiler/mutators/mutators.h"
#include "compiler/mutators/rewrite.h"
#include "runtime/ops/generators/patterns.h"
#include "runtime/schedule/precision.h"
#include "runtime/tensor/narrow_floats.h"

namespace onnxplan::compiler {
namespace {

bool has_small_results(const Node& node) {
  const Precision precision = node.op.traits().precision;
  return precision == Precision::kBounds || precision == Precision::kNormalizes;
}

// It gives positions, sizes or identifiers as floats. A byte always fits.
bool counts(const Node& node) {
  if (node.op.as<ops::Range>()) return true;
  return node.op.as<ops::Cast>() && is_integer(node.input(0)->element()) &&
         !is_byte(node.input(0)->element());
}

// It presses a wide range of numbers against a bound, where f16 cannot tell them apart.
bool saturates(const Activation& activation) {
  const auto is_rounded = [](float bound) {
    return std::abs(bound) <= kLargestHalf && static_cast<float>(Float16(bound)) != bound;
  };
  if (activation.function == UnaryFunction::kClip)
    return is_rounded(activation.alpha) || is_rounded(activation.beta);
  return definition_of(activation.function).spread != kernels::Spread::kKept;
}

class Marker {
 public:
  Marker(const Graph& graph, const Nodes& kept_in_f32) : needs_(graph), kept_in_f32_(kept_in_f32) {}

  void mark(Graph& graph) {
    for (Value* input : graph.inputs()) input->underflow_matters = needs_.is_exposed(*input);
    for (Node& node : graph.nodes()) {
      for (const std::unique_ptr<Graph>& body : node.bodies) {
        pass_into(node, *body);
        mark(*body);
      }
      if (is_f32(node.output())) mark(node);
    }
  }

 private:
  // What is known of a value from the steps before it.
  struct Origin {
    bool is_learned = false;  // It follows from a layer.
    bool is_wide = false;     // It may lie outside f16's range.
    bool is_counted = false;  // It follows from whole numbers, and from no layer.
  };

  Origin origin_of(const Value* value) const {
    const auto found = origins_.find(value);
    return found != origins_.end() ? found->second : Origin{};
  }

  Origin origin_of_operands(const Node& node) const {
    Origin all;
    for (size_t operand = 0; operand < node.inputs.size(); ++operand) {
      if (!narrows_operand(node.op, operand)) continue;
      const Origin one = origin_of(node.inputs[operand]);
      all = {all.is_learned || one.is_learned, all.is_wide || one.is_wide, all.is_counted || one.is_counted};
    }
    return all;
  }

  // The two lists of inputs end alike.
  void pass_into(const Node& node, const Graph& body) {
    for (size_t back = 1; back <= std::min(node.inputs.size(), body.inputs().size()); ++back)
      origins_[body.inputs()[body.inputs().size() - back]] =
          origin_of(node.inputs[node.inputs.size() - back]);
  }

  bool suits_layer(const Node& layer, Need need, Origin in) const {
    if (need == Need::kExact || (need == Need::kAngle && !in.is_learned)) return false;
    if (need != Need::kRough && saturates(function_of(layer))) return false;
    // Trained networks have dead channels, which are faint and harmless. These are not.
    if (needs_.is_exposed(*layer.output()) && has_faint_outputs(layer)) return false;
    return (in.is_learned && !in.is_wide) || !has_faint_inputs(layer);
  }

  void mark(Node& node) {
    const bool layer = is_layer(node);
    const Origin in = origin_of_operands(node);
    const Need need = std::max(needs_.of(node), own_need(node, 0));
    const bool is_unfit = stretches_range(node) || holds_unfit_numbers(node);
    const bool suits = layer ? suits_layer(node, need, in)
                             : node.op.traits().precision != Precision::kFull && need == Need::kRough &&
                                   in.is_learned && !in.is_wide;
    node.hints.half = suits && !is_unfit && !in.is_counted && !kept_in_f32_.contains(&node);

    const bool is_learned = layer || in.is_learned;
    const Origin out{.is_learned = is_learned,
                     .is_wide = (is_unfit || (in.is_wide && !layer)) && !has_small_results(node),
                     .is_counted = counts(node) || (in.is_counted && !is_learned)};
    for (Value* output : node.outputs) {
      origins_[output] = out;
      output->underflow_matters = needs_.is_exposed(*output);
    }
  }

  HalfNeeds needs_;
  const Nodes& kept_in_f32_;
  std::unordered_map<const Value*, Origin> origins_;
};

bool is_read_as_half(const Use& use) {
  return use.node && use.node->hints.half && narrows_operand(use.node->op, use.operand);
}

}  // namespace

void mark_half_precision(Graph& graph, const Nodes& kept_in_f32) { Marker(graph, kept_in_f32).mark(graph); }

// A faint bias keeps its digits for the runs that go back to fp32.
void store_half_weights(Graph& graph) {
  for_each_node(graph, [](Graph& /*owner*/, Node& node) {
    for (Value* input : node.inputs) {
      if (is_f32(input) && input->is_constant() && input->uses.front().node == &node)
        input->stored_as_half =
            std::ranges::all_of(input->uses, is_read_as_half) && !is_faint(largest_in(input));
    }
  });
}

}  // namespace onnxplan::compiler
