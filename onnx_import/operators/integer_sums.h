#pragma once

#include "onnx_import/onnx_node.h"
#include "runtime/ops/windows/conv.h"

// The exact sums of products of bytes, each less its zero point. They are integer steps wherever those
// can take the zero points, and are otherwise worked out in f64.
namespace onnxplan::importer {

struct Factor {
  Value* bytes = nullptr;
  Value* zero_point = nullptr;  // Null for 0. One number, or one for each row, column or output channel.
};

ops::Conv read_convolution(OnnxNode& node);
size_t spatial_rank(const Value* weights);

// `to` is i32, or f32, which no sum overflows. The bias is i32.
Value* convolution_sums(Builder& build, const ops::Conv& conv, Factor x, Factor weights,
                        ElementType to = ElementType::kI32, Value* bias = nullptr);
Value* product_sums(Builder& build, Factor a, Factor b, ElementType to = ElementType::kI32);
// The real numbers that such a product stands for, plus a float bias if there is one.
Value* scaled_product(Builder& build, Factor a, Value* a_scale, Factor b, Value* b_scale, Value* bias);

// Makes a list with an entry for each row or channel broadcast over the `trailing` axes that follow those.
Value* spread(Builder& build, Value* parameter, size_t trailing);

}  // namespace onnxplan::importer
