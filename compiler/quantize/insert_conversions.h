#pragma once

#include "compiler/graph/graph.h"

// Turns a float graph into one that asks for 8 bits the way a QDQ model does: with a conversion to bytes and
// back on every tensor that is to be quantized. fuse_quantization() then makes the integer steps.
namespace onnxplan::compiler {

struct ByteFormat {
  ElementType element = ElementType::kU8;  // Or i8.
  Quantization quantization;
};

// The numbers, which come from calibration or are made up.
class QuantizationChoices {
 public:
  virtual ~QuantizationChoices() = default;

  // Per tensor. `value` is an f32 input, a node's output, or a constant other than a layer's weights.
  virtual ByteFormat for_activation(const Value& value) = 0;
  // For the constant input 1 of a Conv, ConvTranspose or Linear: per tensor, or per channel of axis 0.
  virtual ByteFormat for_weights(const Node& layer) = 0;
  virtual bool keeps_float(const Node& /*node*/) { return false; }
  // Otherwise a product gives its integer sums as floats.
  virtual bool rounds_result(const Node& /*node*/) { return true; }
};

// Only edges change: the graph's nodes and values stay the objects that they were, so whatever was measured
// on them beforehand still applies. Bodies are converted too.
//
// - Layers, products, sums, averages, linear resizing, softmax and activations get 8-bit inputs and outputs.
// - A result that only a Relu or Clip reads is not quantized: that one's output is.
// - Data movement, max pooling and nearest resizing keep the quantization of an input that has one.
//   The parts of a Concat take that of the whole where nothing else reads them.
//   A Pad whose constant lies outside its input's range gets a quantization of its own.
// - Other operators stay float. Tensors that are not f32, and inputs that give shapes or scales, are left.
// - The graph's inputs and outputs stay float, and biases are left for insert_s32_biases().
void insert_conversions(Graph& graph, QuantizationChoices& choices);

// The nodes of a compiled graph that compute in floats, conversions aside, bodies included.
std::vector<const Node*> float_steps(const Graph& graph);

}  // namespace onnxplan::compiler
