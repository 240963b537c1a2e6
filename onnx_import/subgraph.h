#pragma once

#include <functional>

#include "onnx_import/onnx_node.h"

namespace onnxplan::importer {

// Gives the value that stands, inside a body, for one from around it.
using BringIn = std::function<Value*(Value*)>;

// A node's attribute that holds a graph.
class Subgraph {
 public:
  virtual ~Subgraph() = default;

  virtual size_t input_count() const = 0;
  virtual size_t output_count() const = 0;
  virtual std::optional<size_t> declared_rank(size_t input) const = 0;

  // Appends its nodes to `target` and returns its outputs. Outer values that it reads pass through
  // `bring_in`.
  virtual Lowered lower_into(compiler::Graph& target, std::span<Value* const> arguments,
                             const BringIn& bring_in) const = 0;
};

}  // namespace onnxplan::importer
