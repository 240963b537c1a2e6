#pragma once

#include "compiler/calibrate/inventory.h"

namespace onnxplan::compiler {

// The nodes that run on bytes: products, embeddings, and what leads from one of those to a product. Any other
// node would only be rounded on its way to float steps, which adds noise and saves no time.
class ByteRegion {
 public:
  // The graph must not have been quantized yet.
  ByteRegion(const Inventory& model, const NodeSet& in_float);

  bool holds(NodeIndex node) const { return holds_[node]; }
  // Whether the node's result becomes bytes. A product gives its sums as floats if any reader wants those.
  bool rounds_result(NodeIndex node) const { return rounds_result_[node]; }

 private:
  bool takes_bytes(const Inventory& model, const Use& use) const;

  std::vector<bool> holds_;
  std::vector<bool> rounds_result_;
};

}  // namespace onnxplan::compiler
