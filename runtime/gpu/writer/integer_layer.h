#pragma once

#include "runtime/gpu/writer/lane.h"
#include "runtime/ops/integer/requantization.h"

// What the integer products of runtime/ops/integer/layers.h share. Kernels multiply signed bytes, as panels
// hold them, so zero points here are those of u8 less 128.
namespace onnxplan::gpu {

inline int32_t signed_shift(ElementType element) { return element == ElementType::kU8 ? 128 : 0; }

// Expressions for an activation's zero point, and for the byte that pads it.
struct SignedZero {
  std::string point;
  std::string padding;
};
// `run_time` is the input that replaces the zero point, or null. `name` is for its buffer.
SignedZero signed_zero(Kernel& kernel, const PreparedValue& x, const PreparedValue* run_time,
                       const std::string& name);

// These two have an entry for each output channel. The sums are of constant weights.
std::vector<int32_t> signed_zero_points(const PreparedValue& weights);
std::vector<int32_t> signed_sums(const PreparedValue& weights);

// What a product's exact sum becomes, where 1 stands for `unit`.
std::string integer_result(Lane& lane, const ops::IntegerOutput& output, std::string_view sum, float unit);
// The same for a layer, which adds its bias and has a unit for each channel.
std::string integer_layer_result(Lane& lane, const PreparedStep& step, const ops::IntegerOutput& output,
                                 std::string sum);

}  // namespace onnxplan::gpu
