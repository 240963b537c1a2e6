// The fp32 methods for layers, and the steps around a layer that they can take in.
#include "runtime/cpu/float/lowerings.h"
#include "runtime/cpu/float/methods/methods.h"
#include "runtime/cpu/layers/driver.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/movement/transpose.h"
#include "runtime/ops/windows/conv.h"

namespace onnxplan::cpu {
namespace {

using kernels::kept_for;

constexpr const MethodRow* kFloatMethods[] = {
    &kPointwiseMethod,
    &kIndirectMethod,
    &kDirectMethod,
    &kStagedMethod,
    kept_for(&kNarrowMethod, "narrow", "ConvTranspose"),
    kept_for(&kWinogradMethod, "dense-windows"),
    &kDepthwiseMethod,
    kept_for(&kTransposedMethod, "ConvTranspose"),
    kept_for(&kTransposedDepthwiseMethod, "ConvTranspose"),
    kept_for(&kClippedMethod, "dense-windows"),
    kept_for(&kSmallGroupsMethod, "groups"),
    kept_for(&kPhasesMethod, "ConvTranspose"),
};

std::optional<Layer> float_layer(const PreparedStep& step, const CpuContext& cpu) {
  return is_float(step) && has_kernel(step.step->op.activation(), cpu) ? Layer::of(step) : std::nullopt;
}

// The second of the steps, if it is an unmarked channels-last convolution and the only reader of the first.
std::optional<Layer> second_layer(std::span<const PreparedStep> steps, const CpuContext& cpu) {
  const bool follows = steps.size() > 1 && (steps[1].op<ops::Conv>() || steps[1].op<ops::ConvTranspose>()) &&
                       is_only_read_by(steps[0], steps[1]) &&
                       steps[1].step->hints.method == Hints::Method::kAny;
  const std::optional<Layer> layer = follows ? float_layer(steps[1], cpu) : std::nullopt;
  return layer && layer->layout == ops::Layout::kChannelsLast ? layer : std::nullopt;
}

// Whether `gate` holds one number for each channel of each image.
bool is_gate(const PreparedValue& gate, const PreparedValue& image) {
  return gate.rank() == image.rank() && gate.extents[0] == image.extents[0] &&
         gate.row_length() == image.row_length() &&
         element_count(gate.extents.slice(1, gate.rank() - 1)) == 1;
}

// If the step is `function` of a layer's result and a constant for each channel, those constants.
std::vector<float> channel_terms(const PreparedStep& step, kernels::BinaryFunction function,
                                 const PreparedValue& result) {
  const auto* binary = step.op<ops::Binary>();
  if (binary == nullptr || binary->function != function || !binary->activation.is_identity() ||
      result.readers != 1 || result.escapes || !is_float(step) || step.output()->extents != result.extents)
    return {};
  const size_t side = function != kernels::BinaryFunction::kPRelu && step.input(1) == &result ? 1 : 0;
  const PreparedValue& terms = *step.input(1 - side);
  if (step.input(side) != &result || !terms.is_constant() || terms.known == nullptr) return {};
  const std::span numbers = terms.known_tensor().view<float>();
  if (numbers.size() == 1) return std::vector<float>(result.row_length(), numbers[0]);
  if (std::ssize(numbers) != terms.row_length()) return {};
  return {numbers.begin(), numbers.end()};
}

// Gives the layer, which is the last of `count` steps, all that it can take of those that follow.
std::span<const PreparedStep> with_tail(std::span<const PreparedStep> upcoming, size_t count, Layer& layer) {
  using enum kernels::BinaryFunction;
  constexpr kernels::BinaryFunction kFunctions[] = {kPRelu, kMul, kAdd};
  for (size_t which = 0; which < std::size(kFunctions) && count < upcoming.size(); ++which) {
    layer.tail[which] = channel_terms(upcoming[count], kFunctions[which], *upcoming[count - 1].output());
    if (!layer.tail[which].empty()) ++count;
  }
  return upcoming.first(count);
}

bool has_weights(const PreparedStep& step) {
  return step.op<ops::Conv>() || step.op<ops::ConvTranspose>() || step.op<ops::Linear>();
}

}  // namespace

bool moves_channels_last(const PreparedStep& step) {
  const auto* transpose = step.op<ops::Transpose>();
  const size_t rank = step.output()->rank();
  if (transpose == nullptr || rank < 3) return false;
  Permutation wanted{0};
  for (size_t axis = 2; axis < rank; ++axis) wanted.push_back(static_cast<int64_t>(axis));
  wanted.push_back(1);
  return transpose->permutation(rank) == wanted;
}

bool moves_channels_first(const PreparedStep& step) {
  const auto* transpose = step.op<ops::Transpose>();
  const size_t rank = step.output()->rank();
  if (transpose == nullptr || rank < 3) return false;
  Permutation wanted{0, static_cast<int64_t>(rank - 1)};
  for (size_t axis = 1; axis + 1 < rank; ++axis) wanted.push_back(static_cast<int64_t>(axis));
  return transpose->permutation(rank) == wanted;
}

CallPtr lower_layer(const PreparedStep& step, CpuContext& cpu) {
  if (!has_weights(step)) return nullptr;
  const std::optional<Layer> layer = float_layer(step, cpu);
  return layer ? lower_by_table(*layer, kFloatMethods, cpu) : nullptr;
}

CallPtr lower_pool(const PreparedStep& step, CpuContext& cpu) {
  if (!step.op<ops::Pool>()) return nullptr;
  const std::optional<Layer> layer = float_layer(step, cpu);
  return layer ? lower_by_table(*layer, std::array{&kPoolMethod}, cpu) : nullptr;
}

CallPtr fuse_layer_tail(std::span<const PreparedStep> upcoming, CpuContext& cpu) {
  if (upcoming.size() < 2 || !has_weights(upcoming[0]) || !upcoming[1].op<ops::Binary>()) return nullptr;
  std::optional<Layer> layer = float_layer(upcoming[0], cpu);
  if (!layer || layer->layout != ops::Layout::kChannelsLast) return nullptr;
  const std::span steps = with_tail(upcoming, 1, *layer);
  return layer_call(steps, *layer, choose_method(*layer, kFloatMethods, cpu), cpu);
}

CallPtr fuse_planar_conv(std::span<const PreparedStep> upcoming, CpuContext& cpu) {
  constexpr bool kHasConv = kernels::is_kept("Conv");
  std::optional<Layer> layer =
      kHasConv && moves_channels_last(upcoming[0]) ? second_layer(upcoming, cpu) : std::nullopt;
  const MethodRow* row = layer ? choose_method(*layer, kFloatMethods, cpu) : nullptr;
  constexpr bool kHasPhases = kernels::is_kept("ConvTranspose");
  const bool blends = kHasPhases && row == &kPhasesMethod && has_pointwise_cells(*layer);
  if (row != &kDirectMethod && row != &kStagedMethod && !blends) return nullptr;
  layer->image = upcoming[0].input(0);
  layer->reads_planes = true;
  return layer_call(with_tail(upcoming, 2, *layer), *layer, row, cpu);
}

CallPtr fuse_gated_conv(std::span<const PreparedStep> upcoming, CpuContext& cpu) {
  const PreparedStep& scaling = upcoming[0];
  const auto* binary = scaling.op<ops::Binary>();
  constexpr bool kHasConv = kernels::is_kept("Conv");
  if (!kHasConv || binary == nullptr || binary->function != kernels::BinaryFunction::kMul ||
      !binary->activation.is_identity())
    return nullptr;
  std::optional<Layer> layer = second_layer(upcoming, cpu);
  if (!layer || choose_method(*layer, kFloatMethods, cpu) != &kPointwiseMethod ||
      !kGatedMethod.fits(*layer, cpu))
    return nullptr;
  for (const size_t side : {0, 1}) {
    layer->image = scaling.input(1 - side);
    if (layer->image->extents == scaling.output()->extents &&
        is_gate(*scaling.input(side), *scaling.output()))
      return layer_call(with_tail(upcoming, 2, *layer), *layer, &kGatedMethod, cpu);
  }
  return nullptr;
}

}  // namespace onnxplan::cpu
