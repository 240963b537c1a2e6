// Moves f16 and bf16 arithmetic to f32, where the fast kernels are. A result stays wide from one operator to
// the next. It is rounded only for graph outputs, for explicit casts and for what stays narrow.

#include <algorithm>
#include <unordered_map>

#include "compiler/mutators/mutators.h"
#include "compiler/mutators/rewrite.h"

namespace onnxplan::compiler {
namespace {

bool is_half(const Value* value) {
  return value && (value->element() == ElementType::kF16 || value->element() == ElementType::kBf16);
}

// For these the width is part of the meaning.
bool depends_on_width(const Signature& signature) {
  return signature.role == Role::kRandom || signature.role == Role::kControlFlow ||
         signature.name.ends_with("Cast") || signature.name.find("uantize") != std::string_view::npos;
}

class Widener : public Rewriter {
 public:
  Replacement rewrite(const Node& node, Builder& build) override {
    if (std::none_of(node.inputs.begin(), node.inputs.end(), is_half)) return no_match();
    const Signature& signature = node.op.signature();
    const bool is_wide_already = wide_.contains(node.input(0));
    if (const auto* cast = node.op.as<ops::Cast>();
        cast && cast->to == ElementType::kF32 && is_wide_already) {
      return wide_[node.input(0)];
    }
    if (depends_on_width(signature)) return no_match();
    // Narrow elements are cheaper to move: an embedding table stays as it is.
    if (signature.role != Role::kArithmetic && !is_wide_already) return no_match();

    std::vector<Value*> inputs = node.inputs;
    for (Value*& input : inputs) input = is_half(input) ? widened(input, build) : input;
    std::vector<Value*> outputs = revise(build, node, node.op, inputs).outputs;
    for (size_t index = 0; index < outputs.size(); ++index) {
      Value* wide = outputs[index];
      outputs[index] = build.cast(wide, node.output(index)->element());
      if (outputs[index] == wide) continue;
      wide->name = node.output(index)->name;
      wide_[outputs[index]] = wide;
    }
    return outputs;
  }

 private:
  Value* widened(Value* narrow, Builder& build) {
    Value*& wide = wide_[narrow];
    if (!wide) wide = build.cast(narrow, ElementType::kF32);
    return wide;
  }

  std::unordered_map<const Value*, Value*> wide_;
};

}  // namespace

void widen_halves(Graph& graph) {
  // A dead node could be remembered, and then erased.
  remove_dead_nodes(graph);
  Widener widener;
  rewrite_graph(graph, widener, Revisit::kNo);
}

}  // namespace onnxplan::compiler
