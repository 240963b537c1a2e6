#pragma once

#include "compiler/mutators/rewrite.h"
#include "runtime/ops/integer/elements.h"
#include "runtime/ops/integer/layers.h"

// The words in which rewrites speak of conversions and integer operators, whichever of them a node is.
namespace onnxplan::compiler {

// x, given ToFloat(x) for bytes that are quantized per tensor.
Value* bytes_behind(const Value* value);
inline Value* to_float(Builder& build, Value* x) { return build.add(ops::ToFloat{}, {x}); }

// The output that has the type of these bytes, and no narrower clamp.
ops::IntegerOutput output_like(const Value* bytes);
bool has_format(const Value* bytes, const ops::IntegerOutput& output);

// The output that also does `activation` first. Nothing unless that is a Relu, a Clip or the identity.
std::optional<ops::IntegerOutput> clamped_by(ops::IntegerOutput output, const Activation& activation);

// Null for a node that requantizes nothing, or for null.
const ops::IntegerOutput* output_of(const Node* node);
// Adds a copy of a node that has an output_of().
Value* with_output(Builder& build, const Node& node, const ops::IntegerOutput& output,
                   std::vector<Value*> inputs);

// Whether a float node is an average, a resizing or a softmax that has an integer form.
bool draws_on_neighbours(const Node& node);

// What IntegerConv, IntegerConvTranspose and IntegerLinear have in common.
struct IntegerLayer {
  static std::optional<IntegerLayer> of(const Node* node);

  int64_t groups = 1;
  ops::Layout layout = ops::Layout::kChannelsLast;
};

}  // namespace onnxplan::compiler
