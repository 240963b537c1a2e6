#pragma once

#include "runtime/gpu/writer/lane.h"
#include "runtime/ops/integer/requantization.h"

// The arithmetic that the headers in runtime/ops/integer/ state, operation for operation.
namespace onnxplan::gpu {

// It is there, is u8 or i8, and is not empty.
bool has_bytes(const PreparedValue* value);

// Conversions, tables, and sums and products of bytes.
bool is_integer_formula(const PreparedStep& step);
bool is_integer_binary(const PreparedStep& step);
std::string integer_formula(Lane& lane, const PreparedStep& step);

// output.round(steps).
std::string rounded(Kernel& kernel, const ops::IntegerOutput& output, std::string_view steps);
// As ops::Quantize does it. An empty zero point is 0.
std::string quantized(Lane& lane, ElementType to, const std::string& x, const std::string& scale,
                      const std::string& zero_point);

}  // namespace onnxplan::gpu
