#pragma once

#include <unordered_set>

#include "compiler/graph/graph.h"

namespace onnxplan::compiler {

// What quantizing a float graph does with a node.
struct Treatment {
  enum class Kind : uint8_t {
    kStaysFloat,
    kPicks,     // It runs on bytes if it is given bytes, and keeps their quantization.
    kEmbeds,    // It picks rows from a constant table, which becomes bytes.
    kComputes,  // It has an integer form, whose output has a quantization of its own.
  };

  Kind kind = Kind::kStaysFloat;
  size_t activations = 0;  // How many of its first inputs become bytes.
};

// A convolution or a matrix product: the steps that gain from 8 bits.
bool is_product(const Node& node);

// Tells the floats that carry the model's data from those that work out shapes, indices and masks, which must
// stay exact. It looks at one graph, without its bodies.
class Treatments {
 public:
  explicit Treatments(const Graph& graph);

  Treatment of(const Node& node) const;

 private:
  bool may_be_rounded(const Value* value) const;
  size_t computed_inputs(const Node& node) const;

  std::unordered_set<const Value*> data_;   // They follow from float inputs or from layers.
  std::unordered_set<const Value*> exact_;  // They decide a shape or an index.
};

}  // namespace onnxplan::compiler
