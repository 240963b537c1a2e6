#pragma once

#include <unordered_map>

#include "onnx_import/subgraph.h"

namespace onnxplan::importer {

// The body of an If or a Loop while it is built. Outer values that it reads become further inputs.
class Body {
 public:
  explicit Body(const Limits& limits)
      : graph_(std::make_unique<compiler::Graph>(limits, /*speculative=*/true)) {}

  compiler::Graph& graph() const { return *graph_; }
  // The outer values behind the last inputs, in order.
  const std::vector<Value*>& captures() const { return captures_; }

  // All other inputs must have been added before.
  Value* bring_in(Value* outer);
  void add_outputs(const Lowered& outputs);
  std::unique_ptr<compiler::Graph> release() { return std::move(graph_); }

 private:
  std::unique_ptr<compiler::Graph> graph_;
  std::vector<Value*> captures_;
  std::unordered_map<Value*, Value*> inner_values_;
};

// Fills a loop's body. Given the iteration, the condition and the carried values, it returns the condition,
// the carried values and the scanned ones. It may be called several times, each with a new body.
using FillBody = std::function<Lowered(Body& body, std::span<Value* const> inputs)>;

// `trips` and `condition` may be null. Returns the carried values, then the scanned ones.
Lowered add_loop(Builder& build, Value* trips, Value* condition, std::span<Value* const> carried,
                 const FillBody& fill);

}  // namespace onnxplan::importer
