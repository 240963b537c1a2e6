#include "onnx_import/families.h"
#include "runtime/ops/detection/nms.h"
#include "runtime/ops/detection/roi.h"
#include "runtime/ops/sampling/deform_conv.h"
#include "runtime/ops/sampling/grid.h"
#include "runtime/ops/sampling/resize.h"

namespace onnxplan::importer {
namespace {

using ops::Resize;

// Upsample, and Resize in opset 10.
Lowered upsample(OnnxNode& node) {
  const std::string mode = node.word("mode").value_or("nearest");
  require(mode == "nearest" || mode == "linear" || mode == "bilinear",
          "mode is '{}', expected nearest or linear", mode);
  const Resize op{.mode = mode == "nearest" ? Resize::Mode::kNearest : Resize::Mode::kLinear,
                  .transform = Resize::Transform::kAsymmetric,
                  .rounding = Resize::Rounding::kInward};
  const std::optional<std::vector<float>> scales = node.reals("scales");
  return {node.build.add(op, {node.input(0), nullptr, scales ? node.build.reals(*scales) : node.input(1)})};
}

Lowered resize(OnnxNode& node) {
  if (node.opset() < 11) return upsample(node);
  const auto op = node.read<Resize>();
  // Opset 11 could leave no input out, so exporters pass empty ones, and a region that nothing reads.
  const auto given = [&](size_t index) -> Value* {
    Value* value = node.optional_input(index);
    return value != nullptr && value->type.shape && element_count(value->type.dims()) == 0 ? nullptr : value;
  };
  std::vector<Value*> inputs{node.input(0),
                             op.transform == Resize::Transform::kCrop ? given(Resize::kRegion) : nullptr,
                             given(Resize::kScales)};
  if (Value* sizes = given(Resize::kSizes)) inputs.push_back(sizes);
  return {node.build.add(op, inputs)};
}

Lowered grid_sample(OnnxNode& node) {
  using Mode = ops::GridSample::Mode;
  using Padding = ops::GridSample::Padding;
  // Before opset 20 the modes were bilinear and bicubic.
  std::string mode = node.word("mode").value_or("linear");
  if (mode.starts_with("bi")) mode.erase(0, 2);
  require(mode == "linear" || mode == "nearest" || mode == "cubic",
          "mode is '{}', expected linear, nearest or cubic", mode);
  const std::string padding = node.word("padding_mode").value_or("zeros");
  require(padding == "zeros" || padding == "border" || padding == "reflection",
          "padding_mode is '{}', expected zeros, border or reflection", padding);
  const ops::GridSample op{.mode = mode == "linear"    ? Mode::kLinear
                                   : mode == "nearest" ? Mode::kNearest
                                                       : Mode::kCubic,
                           .padding = padding == "zeros"    ? Padding::kZeros
                                      : padding == "border" ? Padding::kBorder
                                                            : Padding::kReflection,
                           .align_corners = node.flag("align_corners", false)};
  return {node.build.add(op, node.inputs())};
}

Lowered deform_conv(OnnxNode& node) {
  node.ignore("kernel_shape");  // It repeats the weights' shape.
  return lower_directly<ops::DeformConv>(node);
}

Lowered roi_align(OnnxNode& node) {
  ops::RoiAlign op;
  if (node.opset() < 16) op.transform = ops::RoiAlign::Transform::kOutputHalfPixel;
  return {node.build.add(node.read(op), node.inputs())};
}

constexpr OnnxOperator kSamplingOperators[] = {
    {"AffineGrid", 20, lower_directly<ops::AffineGrid>},
    {"DeformConv", 19, deform_conv, "Up to 3 spatial axes."},
    {"GridSample", 16, grid_sample, "Float images of up to 3 spatial axes."},
    {"MaxRoiPool", 1, lower_directly<ops::MaxRoiPool>},
    {"NonMaxSuppression", 10, lower_directly<ops::NonMaxSuppression>},
    {"Resize", 10, resize, "align_corners spans the whole output size, as in onnxruntime and PyTorch."},
    {"RoiAlign", 10, roi_align},
    {"Upsample", 1, upsample},
};

}  // namespace

std::span<const OnnxOperator> sampling_operators() { return kSamplingOperators; }

}  // namespace onnxplan::importer
