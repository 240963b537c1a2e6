#include "onnx_import/families.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/indexing/scatter.h"
#include "runtime/ops/indexing/selection.h"
#include "runtime/ops/indexing/top_k.h"

namespace onnxplan::importer {
namespace {

// Without an axis, these operators work on the flattened input.
Value* input_along_axis(OnnxNode& node) {
  return node.integer("axis") ? node.input(0) : node.build.reshape(node.input(0), {-1});
}

Lowered lower_compress(OnnxNode& node) {
  return {node.build.add(node.read<ops::Compress>(), {input_along_axis(node), node.input(1)})};
}

Lowered lower_unique(OnnxNode& node) {
  return node.build.add_node(node.read<ops::Unique>(), {input_along_axis(node)}, node.output_count()).outputs;
}

Lowered lower_top_k(OnnxNode& node) {
  node.ignore("sorted");  // Otherwise any order will do, this one too.
  Value* k =
      node.opset() < 10 ? node.build.integers({node.required("k", &OnnxNode::integer)}) : node.input(1);
  return node.build.add_node(node.read<ops::TopK>(), {node.input(0), k}, 2).outputs;
}

template <bool kLargest>
Lowered lower_arg_extreme(OnnxNode& node) {
  return {node.build.add(node.read(ops::ArgExtreme{.largest = kLargest}), {node.input(0)})};
}

constexpr OnnxOperator kIndexingOperators[] = {
    {"ArgMax", 1, lower_arg_extreme<true>},
    {"ArgMin", 1, lower_arg_extreme<false>},
    {"Compress", 9, lower_compress},
    {"Gather", 1, lower_directly<ops::Gather>},
    {"GatherElements", 11, lower_directly<ops::GatherElements>},
    {"GatherND", 11, lower_directly<ops::GatherND>},
    {"NonZero", 9, lower_directly<ops::NonZero>},
    {"Scatter", 9, lower_directly<ops::ScatterElements>},
    {"ScatterElements", 11, lower_directly<ops::ScatterElements>},
    {"ScatterND", 11, lower_directly<ops::ScatterND>},
    {"TensorScatter", 24, lower_directly<ops::TensorScatter>},
    {"TopK", 1, lower_top_k, "always sorted"},
    {"Unique", 11, lower_unique},
};

}  // namespace

std::span<const OnnxOperator> indexing_operators() { return kIndexingOperators; }

}  // namespace onnxplan::importer
