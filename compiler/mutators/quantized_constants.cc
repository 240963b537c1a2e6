#include "compiler/mutators/quantized_constants.h"

#include <algorithm>
#include <cmath>

#include "compiler/graph/evaluate.h"
#include "compiler/mutators/match.h"
#include "runtime/ops/integer/elements.h"

namespace onnxplan::compiler {
namespace {

// Enough for Q, DQ and a rearrangement. Without a bound, each look at an activation would walk the graph.
constexpr int kDeepestConstant = 8;

Value* evaluated_within(Builder& build, Value* value, int depth) {
  if (value->is_constant()) return value;
  if (value->is_known()) return build.graph().add_constant(*value);
  const Node* node = value->producer;
  if (!node || depth == 0 || !value->type.is_static() || node->outputs.size() != 1) return nullptr;
  const Role role = node->op.traits().role;
  if (role == Role::kRandom || role == Role::kControlFlow) return nullptr;

  std::vector<std::optional<Tensor>> inputs;
  for (Value* input : node->inputs) {
    const Value* constant = input ? evaluated_within(build, input, depth - 1) : nullptr;
    if (input && !constant) return nullptr;
    inputs.push_back(constant ? std::optional(constant->tensor()) : std::nullopt);
  }
  Value* result =
      build.constant(evaluate(node->op, Inputs(inputs), {&value->type, 1})[0], value->type.quantization);
  result->name = value->name;
  return result;
}

// Does to `stand_in` what the nodes from `source` to `value` do to the source.
Value* moved_alike(Builder& build, const Value* value, const Value* source, Value* stand_in) {
  if (value == source) return stand_in;
  std::vector<Value*> inputs = value->producer->inputs;
  inputs[0] = moved_alike(build, inputs[0], source, stand_in);
  return inputs[0] ? evaluated(build, build.add(value->producer->op, inputs)) : nullptr;
}

Value* channel_of_each_element(Builder& build, const Tensor& tensor) {
  const OwnedTensor channels(ElementType::kI32, tensor.extents);
  const int64_t length = element_count(tensor.extents) / tensor.extents[0];
  for (int32_t channel = 0; channel < tensor.extents[0]; ++channel) {
    std::fill_n(channels.mutable_view<int32_t>().begin() + channel * length, length, channel);
  }
  return build.constant(channels);
}

// Empty if a row mixes channels that differ.
std::vector<Affine> affines_of_rows(const Tensor& channels, const Quantization& quantization) {
  std::vector<Affine> rows;
  const size_t length = channels.size() / channels.extents[0];
  for (int64_t row = 0; row < channels.extents[0]; ++row) {
    const std::span<const int32_t> sources = channels.view<int32_t>().subspan(row * length, length);
    rows.push_back(quantization.at(sources[0]));
    const auto is_alike = [&](int32_t source) { return quantization.at(source) == rows.back(); };
    if (!std::all_of(sources.begin(), sources.end(), is_alike)) return {};
  }
  return rows;
}

bool only_moves(const Node* node) {
  if (!node || node->outputs.size() != 1) return false;
  return node->op.traits().rearranges();
}

// Mirrors bytes within their range, or about 0 where that keeps a zero point of 0.
void negate(std::span<int32_t> row, ElementType element, Affine& affine) {
  const bool has_room = element == ElementType::kI8 && std::count(row.begin(), row.end(), INT8_MIN) == 0;
  const int32_t mirror = has_room ? 0 : lowest_byte(element) + highest_byte(element);
  for (int32_t& byte : row) byte = mirror - byte;
  affine.zero_point = mirror - affine.zero_point;
}

}  // namespace

Value* evaluated(Builder& build, Value* value) {
  return value ? evaluated_within(build, value, kDeepestConstant) : nullptr;
}

Value* with_quantization(Builder& build, const Value* known, Quantization quantization) {
  Value* result = build.graph().add_constant(*known);
  result->type.quantization = std::move(quantization);
  return result;
}

std::vector<Affine> constant_affines(Builder& build, ElementType element, Value* scales, Value* zero_points) {
  const Value* known_scales = evaluated(build, scales ? scales : build.scalar(ElementType::kF32, 1));
  const Value* known_zeros = evaluated(build, zero_points ? zero_points : build.scalar(element, 0));
  if (!known_scales || !known_zeros || known_zeros->element() != element) return {};
  const Tensor scale = known_scales->tensor();
  const Tensor zero = known_zeros->tensor();
  const size_t count = std::max(scale.size(), zero.size());
  if ((scale.size() != count && scale.size() != 1) || (zero.size() != count && zero.size() != 1)) return {};
  std::vector<Affine> entries;
  for (size_t at = 0; at < count; ++at) {
    entries.push_back({scale.get<float>(at % scale.size()), zero.get<int32_t>(at % zero.size())});
    if (!is_valid(element, entries.back())) return {};
  }
  return entries;
}

Value* weight_bytes(Builder& build, Value* weights) {
  const Value* source = weights;
  for (int depth = 0; depth < kDeepestConstant && only_moves(source->producer); ++depth) {
    source = source->producer->input(0);
  }
  Value* bytes = evaluated(build, producer<ops::ToFloat>(source).input());
  if (!bytes || !is_byte(bytes->element()) || bytes->tensor().size() == 0) return nullptr;
  Value* moved = moved_alike(build, weights, source, bytes);
  if (!moved || moved == bytes || !bytes->type.quantization.is_per_channel()) return moved;

  if (moved->type.rank() == 0 || moved->tensor().size() == 0) return nullptr;
  const Value* channels =
      moved_alike(build, weights, source, channel_of_each_element(build, bytes->tensor()));
  std::vector<Affine> rows = affines_of_rows(channels->tensor(), bytes->type.quantization);
  return rows.empty() ? nullptr : with_quantization(build, moved, Quantization::per_channel(std::move(rows)));
}

Value* quantized(Builder& build, const Value* floats, ElementType element, const Quantization& quantization) {
  const OwnedTensor bytes(element, floats->type.extents());
  const std::span<const float> from = floats->tensor().view<float>();
  const std::span<uint8_t> to = bytes.mutable_view<uint8_t>();
  const size_t length = from.size() / quantization.entries().size();
  size_t index = 0;
  for (const Affine& channel : quantization.entries()) {
    const ops::IntegerOutput output{element, channel.scale, channel.zero_point};
    for (const size_t end = index + length; index < end; ++index) {
      to[index] = static_cast<uint8_t>(output.round(from[index] / channel.scale));
    }
  }
  Value* result = build.constant(bytes, quantization);
  result->name = floats->name;
  return result;
}

Value* scaled_channels(Builder& build, const Value* bytes, std::span<const float> factors) {
  const Tensor before = bytes->tensor();
  const OwnedTensor after(before.element, before.extents);
  std::vector<int32_t> row(before.size() / factors.size());
  std::vector<Affine> channels;
  for (const float factor : factors) {
    const size_t first = channels.size() * row.size();
    Affine& affine = channels.emplace_back(before.quantization->at(channels.size()));
    before.read(first, std::span(row));
    if (factor < 0) negate(row, before.element, affine);
    if (factor == 0) std::fill(row.begin(), row.end(), padding_byte(before.element, affine.zero_point));
    if (factor != 0) affine.scale *= std::abs(factor);
    if (!is_valid(before.element, affine)) return nullptr;
    after.write(first, std::span(row));
  }
  Value* result = build.constant(after, Quantization::per_channel(std::move(channels)));
  result->name = bytes->name;
  return result;
}

}  // namespace onnxplan::compiler
