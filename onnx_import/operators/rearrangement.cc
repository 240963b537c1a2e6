#include "onnx_import/families.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/movement/pad.h"
#include "runtime/ops/movement/rearrange.h"
#include "runtime/ops/movement/reshape.h"

namespace onnxplan::importer {
namespace {

// Reshapes axes [first, last) to `sizes`.
Value* regroup(Builder& build, Value* x, int64_t first, int64_t last, const std::vector<int64_t>& sizes) {
  Value* shape =
      build.concat({build.shape_of(x, 0, first), build.integers(sizes), build.shape_of(x, last)}, 0);
  return build.add(ops::Reshape{.allow_zero = true}, {x, shape});
}

int64_t read_block_size(OnnxNode& node) {
  const int64_t block = node.required("blocksize", &OnnxNode::integer);
  require(block >= 1, "blocksize is {}, expected 1 or more", block);
  const TensorType& x = node.input(0)->type;
  require(!x.shape || x.has_rank(4), "the input is {}, expected rank 4", x);
  return block;
}

// Whether the place in a block counts slower than the channel.
bool read_depth_first(OnnxNode& node) {
  const std::string mode = node.word("mode").value_or("DCR");
  require(mode == "DCR" || mode == "CRD", "mode is '{}', expected DCR or CRD", mode);
  return mode == "DCR";
}

// [N, C * b * b, H, W] becomes [N, C, H * b, W * b].
Lowered lower_depth_to_space(OnnxNode& node) {
  Builder& build = node.build;
  const int64_t block = read_block_size(node);
  Value* x = node.input(0);
  Value* blocks = read_depth_first(node)
                      ? build.transpose(regroup(build, x, 1, 2, {block, block, -1}), {0, 3, 4, 1, 5, 2})
                      : build.transpose(regroup(build, x, 1, 2, {-1, block, block}), {0, 1, 4, 2, 5, 3});
  return {regroup(build, regroup(build, blocks, 4, 6, {-1}), 2, 4, {-1})};
}

Lowered lower_space_to_depth(OnnxNode& node) {
  Builder& build = node.build;
  const int64_t block = read_block_size(node);
  Value* blocks = regroup(build, regroup(build, node.input(0), 3, 4, {-1, block}), 2, 3, {-1, block});
  blocks = read_depth_first(node) ? build.transpose(blocks, {0, 3, 5, 1, 2, 4})
                                  : build.transpose(blocks, {0, 1, 3, 5, 2, 4});
  return {regroup(build, blocks, 1, 4, {-1})};
}

// Negative pads crop. The division truncates, which leaves the odd unit at the end either way.
Lowered lower_center_crop_pad(OnnxNode& node) {
  using enum kernels::BinaryFunction;
  Builder& build = node.build;
  Value* sizes = build.shape_of(node.input(0));
  Value* axes = node.input_or_integers(2, "axes");
  if (axes) sizes = build.add(ops::Gather{}, {sizes, axes});
  Value* growth = build.binary(kSub, build.cast(node.input(1), ElementType::kI64), sizes);
  Value* before = build.binary(kDiv, growth, build.integer(2));
  Value* pads = build.concat({before, build.binary(kSub, growth, before)}, 0);
  return {build.add(ops::Pad{}, {node.input(0), pads, nullptr, axes})};
}

Lowered lower_bit_cast(OnnxNode& node) {
  return {node.build.add(ops::BitCast{node.required("to", &OnnxNode::element)}, {node.input(0)})};
}

constexpr OnnxOperator kRearrangementOperators[] = {
    {"BitCast", 26, lower_bit_cast},           {"CenterCropPad", 18, lower_center_crop_pad},
    {"DepthToSpace", 1, lower_depth_to_space}, {"ReverseSequence", 10, lower_directly<ops::ReverseSequence>},
    {"SpaceToDepth", 1, lower_space_to_depth}, {"Tile", 6, lower_directly<ops::Tile>},
    {"Trilu", 14, lower_directly<ops::Trilu>},
};

}  // namespace

std::span<const OnnxOperator> rearrangement_operators() { return kRearrangementOperators; }

}  // namespace onnxplan::importer
