// Moves f16 and bf16 arithmetic to f32, where the fast kernels are. A result stays wide from one operator to
// the next, unless the reader could tell: by a decision, by a cast, or because f16 would have overflowed.
//
// Layers are the exception, since rounding between them would undo every fusion. From one layer to the next,
// with the scales, biases, residuals and activations between, a number may pass f16's range unseen. A model
// that tests for infinity or NaN has all its steps before that test rounded.

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "compiler/mutators/layer.h"
#include "compiler/mutators/mutators.h"
#include "compiler/mutators/readers.h"
#include "compiler/mutators/rewrite.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/reductions/reduce.h"

namespace onnxplan::compiler {
namespace {

using enum BinaryFunction;
using enum UnaryFunction;

bool is_half(const Value* value) {
  return value && (value->element() == ElementType::kF16 || value->element() == ElementType::kBf16);
}

// For these the width is part of the meaning.
bool depends_on_width(const Op& op) {
  const Signature& signature = op.signature();
  return op.traits().role == Role::kRandom || op.traits().role == Role::kControlFlow ||
         signature.name.ends_with("Cast") || signature.name.find("uantize") != std::string_view::npos;
}

// What a wide value may hold that its narrow twin cannot.
enum class Excess : uint8_t { kNone, kDigits, kRangeOfLayer, kRange };

// How a node treats its inputs' excess.
struct Treatment {
  Excess tolerated;         // An input with more is rounded first.
  Excess least_given;       // The result has this, or its inputs' if that is more.
  bool is_bounded = false;  // The result has no more than `least_given`, whatever comes in.
};

Treatment treatment_of_unary(UnaryFunction function) {
  if (function == kRelu || function == kNeg || function == kAbs) return {Excess::kRange, Excess::kNone};
  // These give for a huge number what they give for infinity.
  if (function == kSigmoid || function == kTanh || function == kHardSigmoid || function == kErf ||
      function == kIsNan) {
    return {Excess::kRange, Excess::kDigits, true};
  }
  if (is_fusable(function)) return {Excess::kRangeOfLayer, Excess::kDigits};
  return {Excess::kDigits, Excess::kRange};
}

Treatment treatment_of(const Node& node, bool follows_layer) {
  if (node.op.traits().role != Role::kArithmetic || node.op.as<ops::Where>())
    return {Excess::kRange, Excess::kNone};
  if (const auto* unary = node.op.as<ops::Unary>()) return treatment_of_unary(unary->function.function);
  if (node.op.as<ops::Softmax>()) return {Excess::kRangeOfLayer, Excess::kDigits, true};
  if (const auto* binary = node.op.as<ops::Binary>()) {
    const bool has_constant = node.input(0)->is_known() || node.input(1)->is_known();
    if (!follows_layer || !(binary->function == kAdd || has_constant))
      return {Excess::kDigits, Excess::kRange};
  }
  if (const auto* reduce = node.op.as<ops::Reduce>(); reduce && reduce->kind != ops::Reduce::Kind::kMean)
    return {Excess::kDigits, Excess::kRange};
  return {Excess::kRangeOfLayer, Excess::kRangeOfLayer};
}

// A test for NaN just after a softmax looks for rows that are wholly masked.
bool tests_for_overflow(const Node& node) {
  const Value* tested_for_nan = argument_of(node.output(), kIsNan);
  return argument_of(node.output(), kIsInf) || (tested_for_nan && !producer<ops::Softmax>(tested_for_nan));
}

// Adds the tests, and every node before them.
void find_watched(const Graph& graph, std::unordered_set<const Node*>& watched) {
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    for (const auto& body : node->bodies) find_watched(*body, watched);
    if (!watched.contains(&*node) && !tests_for_overflow(*node)) continue;
    watched.insert(&*node);
    for (const Value* input : node->inputs) {
      if (input && input->producer) watched.insert(input->producer);
    }
  }
}

class Widener : public Rewriter {
 public:
  explicit Widener(const Graph& graph) { find_watched(graph, watched_); }

  Replacement rewrite(const Node& node, Builder& build) override {
    if (std::none_of(node.inputs.begin(), node.inputs.end(), is_half)) return no_match();
    if (const auto* cast = node.op.as<ops::Cast>(); cast && cast->to == ElementType::kF32)
      return widened(node.input(0), Excess::kNone, build).value;
    if (depends_on_width(node.op)) return no_match();
    // Narrow elements are cheaper to move: an embedding table stays as it is.
    if (!node.op.traits().makes_new_values() && !twins_.contains(node.input(0))) return no_match();

    Treatment treatment = treatment_of(node, follows_layer(node));
    if (is_decision(node)) treatment.tolerated = Excess::kNone;
    if (watched_.contains(&node)) treatment.tolerated = std::min(treatment.tolerated, Excess::kDigits);
    Excess excess = treatment.least_given;
    std::vector<Value*> inputs = node.inputs;
    for (Value*& input : inputs) {
      if (!is_half(input)) continue;
      const Twin twin = widened(input, treatment.tolerated, build);
      input = twin.value;
      if (!treatment.is_bounded) excess = std::max(excess, twin.excess);
    }
    std::vector<Value*> outputs = revise(build, node, node.op, inputs).outputs;
    for (size_t index = 0; index < outputs.size(); ++index) {
      Value* wide = outputs[index];
      outputs[index] = build.cast(wide, node.output(index)->element());
      if (outputs[index] == wide) continue;
      wide->name = node.output(index)->name;
      const bool has_range_of_f32 = outputs[index]->element() == ElementType::kBf16;
      twins_[outputs[index]] = {wide, has_range_of_f32 ? std::min(excess, Excess::kDigits) : excess};
    }
    return outputs;
  }

 private:
  struct Twin {
    Value* value = nullptr;
    Excess excess = Excess::kNone;
  };

  bool follows_layer(const Node& node) const {
    return std::ranges::any_of(node.inputs, [&](const Value* input) {
      const auto twin = twins_.find(input);
      return twin != twins_.end() && twin->second.excess == Excess::kRangeOfLayer;
    });
  }

  // Once a value has been rounded, its later readers take that too.
  Twin widened(Value* narrow, Excess tolerated, Builder& build) {
    Twin& twin = twins_[narrow];
    if (!twin.value || twin.excess > tolerated) twin = {build.cast(narrow, ElementType::kF32)};
    return twin;
  }

  std::unordered_set<const Node*> watched_;
  std::unordered_map<const Value*, Twin> twins_;  // By the narrow value.
};

}  // namespace

void widen_halves(Graph& graph) {
  // A dead node could be remembered, and then erased.
  remove_dead_nodes(graph);
  Widener widener(graph);
  rewrite_graph(graph, widener, Revisit::kNo);
}

}  // namespace onnxplan::compiler
