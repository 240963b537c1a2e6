#include "onnx_import/operators/windows.h"

#include <numeric>

#include "onnx_import/families.h"
#include "onnx_import/operators/fused_activation.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/windows/conv.h"
#include "runtime/ops/windows/pool.h"
#include "runtime/ops/windows/spread.h"

namespace onnxplan::importer {
namespace {

using Integers = std::vector<int64_t>;

Integers list(OnnxNode& node, std::string_view name) { return node.integers(name).value_or(Integers{}); }

// kernel_shape only repeats the weights' shape.
void check_kernel_shape(OnnxNode& node) {
  const Integers kernel = list(node, "kernel_shape");
  const TensorType& weights = node.input(1)->type;
  if (kernel.empty() || !weights.shape) return;
  bool agrees = weights.rank() == kernel.size() + 2;
  for (size_t axis = 0; agrees && axis < kernel.size(); ++axis) {
    agrees = !differ(weights.dims()[2 + axis], kernel[axis]);
  }
  require(agrees, "kernel_shape is [{}], but the weights are {}", joined(kernel), weights);
}

Lowered conv(OnnxNode& node) {
  check_kernel_shape(node);
  const ops::Conv op{.window = read_window(node), .groups = node.integer("group").value_or(1)};
  return {node.build.add(op, {node.input(0), node.input(1), node.optional_input(2)})};
}

Lowered fused_conv(OnnxNode& node) {
  Value* sum = conv(node)[0];
  if (Value* addend = node.optional_input(3))
    sum = node.build.binary(kernels::BinaryFunction::kAdd, sum, addend);
  return {apply_fused_activation(node, sum, node.reals("activation_params").value_or(std::vector<float>{}))};
}

// [inputs, outputs / groups, kernel...] becomes [outputs, inputs / groups, kernel...].
Value* outputs_first(Builder& build, Value* weights, size_t rank, int64_t groups) {
  const auto swap_with_next = [&](Value* x, size_t x_rank, size_t axis) {
    Integers perm(x_rank);
    std::iota(perm.begin(), perm.end(), 0);
    std::swap(perm[axis], perm[axis + 1]);
    return build.transpose(x, perm);
  };
  const auto replace_leading = [&](Value* x, int64_t count, const Integers& sizes) {
    return build.add(ops::Reshape{}, {x, build.concat({build.integers(sizes), build.shape_of(x, count)}, 0)});
  };
  if (groups == 1) return swap_with_next(weights, rank, 0);
  return replace_leading(swap_with_next(replace_leading(weights, 1, {groups, -1}), rank + 1, 1), 2, {-1});
}

Lowered conv_transpose(OnnxNode& node) {
  check_kernel_shape(node);
  ops::ConvTranspose op{.window = read_window(node),
                        .output_padding = list(node, "output_padding"),
                        .output_shape = list(node, "output_shape"),
                        .groups = node.integer("group").value_or(1)};
  Value* weights = node.input(1);
  const size_t rank = weights->type.shape ? weights->type.rank() : list(node, "kernel_shape").size() + 2;
  require(rank >= 3, "the weights are {}, expected a rank of 3 or more", weights->type);
  require(op.groups >= 1, "group is {}, expected 1 or more", op.groups);
  // Some exporters put the batch and the channels in front.
  if (op.output_shape.size() == rank)
    op.output_shape.erase(op.output_shape.begin(), op.output_shape.begin() + 2);
  weights = outputs_first(node.build, weights, rank, op.groups);
  return {node.build.add(op, {node.input(0), weights, node.optional_input(2)})};
}

template <ops::Pool::Kind Kind>
Lowered pool(OnnxNode& node) {
  using enum ops::Pool::Kind;
  ops::Pool op{.kind = Kind,
               .kernel = node.required("kernel_shape", &OnnxNode::integers),
               .window = read_window(node),
               .ceil_mode = node.flag("ceil_mode", false)};
  if (Kind == kMax) op.column_major_indices = node.flag("storage_order", false);
  if (Kind == kAverage) op.count_include_pad = node.flag("count_include_pad", false);
  if (Kind == kLp) op.p = node.integer("p").value_or(2);
  return node.build.add_node(op, node.inputs(), node.output_count()).outputs;
}

constexpr OnnxOperator kWindowOperators[] = {
    {"AveragePool", 1, pool<ops::Pool::Kind::kAverage>},
    {"Col2Im", 18, lower_directly<ops::Col2Im>},
    {"Conv", 1, conv},
    {"ConvTranspose", 1, conv_transpose},
    {"LpPool", 1, pool<ops::Pool::Kind::kLp>},
    {"MaxPool", 1, pool<ops::Pool::Kind::kMax>},
    {"MaxUnpool", 9, lower_directly<ops::MaxUnpool>,
     "Indices count through output_shape, as in onnxruntime and PyTorch."},
    {"FusedConv", 1, fused_conv, "", "com.microsoft"},
};

}  // namespace

ops::Window read_window(OnnxNode& node) {
  // Some exporters spell NOTSET as an empty word.
  if (node.word("auto_pad") != "") return node.read<ops::Window>();
  return {.strides = list(node, "strides"), .dilations = list(node, "dilations"), .pads = list(node, "pads")};
}

std::span<const OnnxOperator> window_operators() { return kWindowOperators; }

}  // namespace onnxplan::importer
