// Brings ONNX's QuantizeLinear and DequantizeLinear into the form that insert_conversions() also gives:
// FromFloat and ToFloat, with the numbers in the types, and each layer reading its bytes through one ToFloat.

#include <algorithm>

#include "compiler/mutators/layer.h"
#include "compiler/mutators/mutators.h"
#include "compiler/mutators/quantized_constants.h"
#include "compiler/mutators/rearrange.h"
#include "compiler/quantize/movement.h"
#include "runtime/ops/quantization/quantize.h"

namespace onnxplan::compiler {
namespace {

using enum ElementType;

Replacement adopt_quantize(NodeView<ops::Quantize> quantize, Builder& build) {
  if (!is_byte(quantize->to) || quantize->precision != kF32 || quantize.input()->element() != kF32) {
    return no_match();
  }
  const std::vector<Affine> entries =
      constant_affines(build, quantize->to, quantize.input(1), quantize.input(2));
  const Quantization quantization = Quantization::per_channel(entries);
  if (entries.empty() || quantization.is_per_channel()) return no_match();
  const ops::FromFloat conversion{{quantize->to, quantization.scale(), quantization.zero_point()}};
  return build.add(conversion, {quantize.input()});
}

// Types hold scales for the first axis only, so another axis goes there and back.
Value* constant_to_float(Builder& build, Value* constant, const Quantization& quantization, int64_t axis) {
  if (!quantization.is_per_channel())
    return to_float(build, with_quantization(build, constant, quantization));
  const size_t rank = constant->type.rank();
  Permutation swap = identity_permutation(rank);
  std::swap(swap[0], swap[normalize_axis(axis, rank)]);
  const Value* moved = evaluated(build, transposed(build, constant, swap));
  return transposed(build, to_float(build, with_quantization(build, moved, quantization)), swap);
}

bool is_read_as_bias(const Value* value) {
  return std::all_of(value->uses.begin(), value->uses.end(),
                     [](const Use& use) { return use.operand == ops::kBias && Layer::of(use.node); });
}

Replacement adopt_dequantize(NodeView<ops::Dequantize> dequantize, Builder& build) {
  Value* x = dequantize.input();
  if (!dequantize->may_become_to_float(x->element())) return no_match();
  const std::vector<Affine> entries =
      constant_affines(build, x->element(), dequantize.input(1), dequantize.input(2));
  const Quantization quantization = Quantization::per_channel(entries);
  if (Value* constant = evaluated(build, x)) {
    // No layer can use these as integers, and constant folding has passed them over.
    if (entries.empty() || (x->element() == kI32 && !is_read_as_bias(dequantize.output()))) {
      return evaluated(build, dequantize.output());
    }
    return constant_to_float(build, constant, quantization, dequantize->axis);
  }
  if (entries.empty() || quantization.is_per_channel() || !is_byte(x->element())) return no_match();
  if (x->type.quantization != quantization) {
    x = build.add(ops::Reinterpret{quantization.scale(), quantization.zero_point()}, {x});
  }
  return to_float(build, x);
}

Replacement gather_weights(const Node& node, Builder& build) {
  std::optional<Layer> layer = Layer::of(&node);
  if (!layer || !bytes_behind(layer->x)) return no_match();
  const Value* direct = producer<ops::ToFloat>(layer->weights).input();
  if (direct && direct->is_constant()) return no_match();
  Value* bytes = weight_bytes(build, layer->weights);
  if (!bytes) return no_match();
  layer->weights = to_float(build, bytes);
  return layer->add_to(build);
}

Replacement product_to_linear(NodeView<ops::MatMul> product, Builder& build) {
  Value* x = product.input(0);
  Value* matrix = product.input(1);
  if (!bytes_behind(x) || !matrix->type.has_rank(2)) return no_match();
  Value* bytes = weight_bytes(build, product->rhs_transposed ? matrix : transposed(build, matrix, {1, 0}));
  if (bytes && product->scale != 1) {
    bytes = scaled_channels(build, bytes, std::vector(bytes->type.extents()[0], product->scale));
  }
  if (!bytes) return no_match();
  if (product->lhs_transposed && x->type.rank() >= 2) x = transposed(build, x, swap_last_two(x->type.rank()));
  return build.add(ops::Linear{}, {x, to_float(build, bytes)});
}

}  // namespace

void adopt_quantization(Graph& graph) {
  rewrite_graph(graph, {rule<adopt_quantize>, rule<adopt_dequantize>, pick_before_to_float, gather_weights,
                        rule<product_to_linear>});
}

}  // namespace onnxplan::compiler
