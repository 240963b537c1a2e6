#pragma once

#include "compiler/graph/builder.h"

// Quantized constants: finding them in a graph, and making them. These work whether or not constants have
// been folded, since 8-bit plans need them at -O0 too.
namespace onnxplan::compiler {

// A constant with the value's elements and type, if a few nodes make it from constants. Otherwise null.
Value* evaluated(Builder& build, Value* value);

// The elements of a known value under another quantization.
Value* with_quantization(Builder& build, const Value* known, Quantization quantization);

// The entries of ONNX's scale and zero point inputs, either of which may be null. Empty unless they are
// constant, as many as each other or one, and valid for the type.
std::vector<Affine> constant_affines(Builder& build, ElementType element, Value* scales, Value* zero_points);

// The constant bytes that float weights are converted from, with whatever moves them in between already done.
// Null if there are none, or if their scales do not run along the first axis.
Value* weight_bytes(Builder& build, Value* weights);

// Rounds floats to bytes as FromFloat does.
Value* quantized(Builder& build, const Value* floats, ElementType element, const Quantization& quantization);

// The bytes that stand for each channel times its factor, with no rounding. Null if a scale cannot hold it.
Value* scaled_channels(Builder& build, const Value* bytes, std::span<const float> factors);

}  // namespace onnxplan::compiler
