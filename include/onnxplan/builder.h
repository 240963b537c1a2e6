// The graph builder of libonnxplan-compiler, which makes plans without ONNX. builder_cpp.h wraps it for C++.
// The rules at the top of onnxplan.h hold here too: descriptors are option structs, and may be NULL.
//
// Each operator infers its result's type at once, and returns a value. One that cannot be added returns a
// failed value, which holds the reason, and so does every operator that reads it. The graph is unharmed
// unless a failed value becomes an output, so you may check each step, or only the end.
#ifndef ONNXPLAN_BUILDER_H
#define ONNXPLAN_BUILDER_H

#include "onnxplan/compiler.h"

#ifdef __cplusplus
extern "C" {
#endif

// Graphs

// One thread at a time may use a graph. It copies all that it is given.
typedef struct onnxplan_graph onnxplan_graph;

// A tensor of one graph.
typedef uint64_t onnxplan_value;
enum { ONNXPLAN_NO_VALUE = 0 };  // An optional operand that is left out.

// How the operators on images read and write them. It does not affect the speed, or the order of weights.
typedef int32_t onnxplan_layout;
enum { ONNXPLAN_NCHW = 0, ONNXPLAN_NHWC = 1 };

typedef struct onnxplan_graph_options {
  size_t struct_size ONNXPLAN_SIZE_OF(onnxplan_graph_options);
  onnxplan_layout layout ONNXPLAN_ZERO;
  const onnxplan_limits* limits ONNXPLAN_ZERO;  // The plan and its executors inherit them.
} onnxplan_graph_options;

ONNXPLAN_API onnxplan_status onnxplan_graph_create(const onnxplan_graph_options* options,
                                                   onnxplan_graph** graph);
// Accepts NULL. The graph's plans go on working.
ONNXPLAN_API void onnxplan_graph_destroy(onnxplan_graph* graph);

// Fails, with the reason, for a failed value.
ONNXPLAN_API onnxplan_status onnxplan_graph_check(const onnxplan_graph* graph, onnxplan_value value);
// The value's type, shape and quantization, until the graph is destroyed. NULL for a failed value.
ONNXPLAN_API const onnxplan_port* onnxplan_graph_describe(const onnxplan_graph* graph, onnxplan_value value);
// Fails, with the first reason, if an input or an output has failed, or if there is no output.
ONNXPLAN_API onnxplan_status onnxplan_graph_validate(const onnxplan_graph* graph);
// Validates, and makes a plan that is ready to run or to save. The graph stays as it is.
ONNXPLAN_API onnxplan_status onnxplan_graph_compile(const onnxplan_graph* graph,
                                                    const onnxplan_compile_options* options,
                                                    onnxplan_plan** plan);

// Tensors

// An element q stands for (q - zero_point) * scale. QASYMM8 is ONNXPLAN_U8 with a scale. ONNXPLAN_I8 may have
// one too, and so may a constant of ONNXPLAN_I32. Operators read such a tensor as the real numbers.
typedef struct onnxplan_quantization {
  size_t struct_size ONNXPLAN_SIZE_OF(onnxplan_quantization);
  float scale ONNXPLAN_ZERO;  // 0 if it is not quantized, or is quantized per channel.
  int32_t zero_point ONNXPLAN_ZERO;
  size_t channels ONNXPLAN_ZERO;  // Not 0 for a constant with a scale for each position along its first axis.
  const float* scales ONNXPLAN_ZERO;
  const int32_t* zero_points ONNXPLAN_ZERO;  // NULL gives each channel `zero_point`.
} onnxplan_quantization;

// Inputs and outputs are numbered in the order of these calls. A size may be ONNXPLAN_DYNAMIC.
ONNXPLAN_API onnxplan_value onnxplan_graph_input(onnxplan_graph* graph, const char* name, onnxplan_type type,
                                                 size_t rank, const int64_t* shape,
                                                 const onnxplan_quantization* quantization);
ONNXPLAN_API onnxplan_status onnxplan_graph_output(onnxplan_graph* graph, const char* name,
                                                   onnxplan_value value);
ONNXPLAN_API onnxplan_value onnxplan_graph_constant(onnxplan_graph* graph, const onnxplan_tensor* tensor,
                                                    const onnxplan_quantization* quantization);

// Results

typedef int32_t onnxplan_function;
enum {
  ONNXPLAN_IDENTITY = 0,
  ONNXPLAN_RELU = 1,
  ONNXPLAN_RELU6 = 2,
  ONNXPLAN_CLIP = 3,          // min(max(x, alpha), beta)
  ONNXPLAN_LEAKY_RELU = 4,    // x < 0 ? alpha * x : x
  ONNXPLAN_HARD_SIGMOID = 5,  // clip(alpha * x + beta, 0, 1)
  ONNXPLAN_HARD_SWISH = 6,
  ONNXPLAN_SIGMOID = 7,
  ONNXPLAN_SILU = 8,
  ONNXPLAN_TANH = 9,
  ONNXPLAN_GELU = 10,
  ONNXPLAN_GELU_TANH = 11,
  ONNXPLAN_ELU = 12,  // x < 0 ? alpha * (exp(x) - 1) : x
  ONNXPLAN_SOFTPLUS = 13,
  ONNXPLAN_AFFINE = 14,  // alpha * x + beta
  ONNXPLAN_ABS = 15,
  ONNXPLAN_NEG = 16,
  ONNXPLAN_SIGN = 17,
  ONNXPLAN_FLOOR = 18,
  ONNXPLAN_CEIL = 19,
  ONNXPLAN_ROUND = 20,  // Halves go to the even neighbour.
  ONNXPLAN_RECIPROCAL = 21,
  ONNXPLAN_SQRT = 22,
  ONNXPLAN_EXP = 23,
  ONNXPLAN_LOG = 24,
  ONNXPLAN_ERF = 25,
  ONNXPLAN_SIN = 26,
  ONNXPLAN_COS = 27,
  ONNXPLAN_NOT = 28,
};

// A function of each element. It will never gain a field. Alpha and beta have no defaults: a function that
// has them fails if both are 0.
typedef struct onnxplan_activation {
  onnxplan_function function ONNXPLAN_ZERO;
  float alpha ONNXPLAN_ZERO;
  float beta ONNXPLAN_ZERO;
} onnxplan_activation;

// What becomes of any operator's result. With no `scale`, it is quantized as the operator's input is: the
// first operand that holds real numbers and is not a constant. The exceptions have a known range. For
// ONNXPLAN_U8, softmax and sigmoid give (1/256, 0), tanh (1/128, 128), and log softmax (1/16, 255); for
// ONNXPLAN_I8 the zero points are 128 less.
typedef struct onnxplan_result {
  size_t struct_size ONNXPLAN_SIZE_OF(onnxplan_result);
  const char* name ONNXPLAN_ZERO;                // For messages, profiles and dumps.
  onnxplan_activation activation ONNXPLAN_ZERO;  // Applied before the result is rounded.
  // 0 is inferred. With a scale, that is the input's type of byte, or ONNXPLAN_U8.
  onnxplan_type type ONNXPLAN_ZERO;
  float scale ONNXPLAN_ZERO;
  int32_t zero_point ONNXPLAN_ZERO;
} onnxplan_result;

// Layers

// A method binds the CPU's f32 and 8-bit kernels. One that cannot compute the convolution fails, with the
// reason.
typedef int32_t onnxplan_method;
enum {
  ONNXPLAN_METHOD_ANY = 0,
  ONNXPLAN_METHOD_DIRECT = 1,    // In 8 bits, only for depthwise convolutions.
  ONNXPLAN_METHOD_GEMM = 2,      // Not for depthwise convolutions.
  ONNXPLAN_METHOD_WINOGRAD = 3,  // For f32 3x3 kernels with a stride, a dilation and groups of 1.
};

typedef int32_t onnxplan_padding;
enum {
  ONNXPLAN_PADDING_GIVEN = 0,
  // As in TensorFlow: the output's size is the input's over the stride, rounded up.
  ONNXPLAN_PADDING_SAME = 1,
};

// Pairs are height and width. A stride, a dilation or groups of 0 mean 1.
typedef struct onnxplan_convolution {
  size_t struct_size ONNXPLAN_SIZE_OF(onnxplan_convolution);
  int64_t pad[4] ONNXPLAN_ZERO;  // Top, left, bottom, right.
  onnxplan_padding padding ONNXPLAN_ZERO;
  int64_t stride[2] ONNXPLAN_ZERO;
  int64_t dilation[2] ONNXPLAN_ZERO;
  int64_t groups ONNXPLAN_ZERO;
  onnxplan_method method ONNXPLAN_ZERO;
  int64_t output_padding[2] ONNXPLAN_ZERO;  // Only for transposed ones.
} onnxplan_convolution;

// Weights are [outputs, inputs / groups, height, width], and are quantized if x is. The optional bias is
// [outputs]. A bias of ONNXPLAN_I32 with no quantization counts in x's scale times the weights'.
ONNXPLAN_API onnxplan_value onnxplan_graph_conv2d(onnxplan_graph* graph, onnxplan_value x,
                                                  onnxplan_value weights, onnxplan_value bias,
                                                  const onnxplan_convolution* convolution,
                                                  const onnxplan_result* result);
// Weights are [channels * multiplier, 1, height, width]. It sets the groups itself.
ONNXPLAN_API onnxplan_value onnxplan_graph_depthwise_conv2d(onnxplan_graph* graph, onnxplan_value x,
                                                            onnxplan_value weights, onnxplan_value bias,
                                                            const onnxplan_convolution* convolution,
                                                            const onnxplan_result* result);
// Its weights too start with the output channel, unlike ONNX's.
ONNXPLAN_API onnxplan_value onnxplan_graph_transposed_conv2d(onnxplan_graph* graph, onnxplan_value x,
                                                             onnxplan_value weights, onnxplan_value bias,
                                                             const onnxplan_convolution* convolution,
                                                             const onnxplan_result* result);
// [..., inputs] becomes [..., outputs]. Weights are [outputs, inputs].
ONNXPLAN_API onnxplan_value onnxplan_graph_fully_connected(onnxplan_graph* graph, onnxplan_value x,
                                                           onnxplan_value weights, onnxplan_value bias,
                                                           const onnxplan_result* result);
// As NumPy's.
ONNXPLAN_API onnxplan_value onnxplan_graph_matmul(onnxplan_graph* graph, onnxplan_value a, onnxplan_value b,
                                                  const onnxplan_result* result);

typedef int32_t onnxplan_pool_kind;
enum { ONNXPLAN_POOL_MAX = 0, ONNXPLAN_POOL_AVERAGE = 1, ONNXPLAN_POOL_L2 = 2 };  // L2 is a root of a sum.

typedef struct onnxplan_pooling {
  size_t struct_size ONNXPLAN_SIZE_OF(onnxplan_pooling);
  onnxplan_pool_kind kind ONNXPLAN_ZERO;
  int64_t kernel[2] ONNXPLAN_ZERO;  // Both 0 pool the whole image to one pixel.
  int64_t pad[4] ONNXPLAN_ZERO;
  onnxplan_padding padding ONNXPLAN_ZERO;
  int64_t stride[2] ONNXPLAN_ZERO;
  int64_t dilation[2] ONNXPLAN_ZERO;
  int32_t round_up ONNXPLAN_ZERO;       // Not 0 keeps a last window that overhangs.
  int32_t count_padding ONNXPLAN_ZERO;  // Not 0 counts the pads in an average.
} onnxplan_pooling;

ONNXPLAN_API onnxplan_value onnxplan_graph_pool2d(onnxplan_graph* graph, onnxplan_value x,
                                                  const onnxplan_pooling* pooling,
                                                  const onnxplan_result* result);

// exp(beta * x) over its sum along an axis.
typedef struct onnxplan_softmax {
  size_t struct_size ONNXPLAN_SIZE_OF(onnxplan_softmax);
  float beta ONNXPLAN_ZERO;          // 0 means 1.
  int32_t log ONNXPLAN_ZERO;         // Not 0 gives the logarithm.
  int64_t axes_after ONNXPLAN_ZERO;  // How many axes follow that one: 0 is the last.
} onnxplan_softmax;

ONNXPLAN_API onnxplan_value onnxplan_graph_softmax(onnxplan_graph* graph, onnxplan_value x,
                                                   const onnxplan_softmax* softmax,
                                                   const onnxplan_result* result);

// Of an image, or of [batch, channels]. Each of the others is [channels].
ONNXPLAN_API onnxplan_value onnxplan_graph_batch_norm(onnxplan_graph* graph, onnxplan_value x,
                                                      onnxplan_value scale, onnxplan_value bias,
                                                      onnxplan_value mean, onnxplan_value variance,
                                                      float epsilon, const onnxplan_result* result);
// Over the last axis. The scale and the bias are optional.
ONNXPLAN_API onnxplan_value onnxplan_graph_layer_norm(onnxplan_graph* graph, onnxplan_value x,
                                                      onnxplan_value scale, onnxplan_value bias,
                                                      float epsilon, const onnxplan_result* result);

// Element by element

ONNXPLAN_API onnxplan_value onnxplan_graph_unary(onnxplan_graph* graph, onnxplan_value x,
                                                 onnxplan_activation function, const onnxplan_result* result);
// Only what `result` says: it quantizes, requantizes, dequantizes (to ONNXPLAN_F32) or casts.
ONNXPLAN_API onnxplan_value onnxplan_graph_convert(onnxplan_graph* graph, onnxplan_value x,
                                                   const onnxplan_result* result);

typedef int32_t onnxplan_operation;
enum {
  ONNXPLAN_ADD = 0,
  ONNXPLAN_SUB = 1,
  ONNXPLAN_MUL = 2,
  ONNXPLAN_DIV = 3,
  ONNXPLAN_POW = 4,
  ONNXPLAN_MIN = 5,
  ONNXPLAN_MAX = 6,
  ONNXPLAN_PRELU = 7,
  ONNXPLAN_EQUAL = 8,
  ONNXPLAN_LESS = 9,
  ONNXPLAN_LESS_OR_EQUAL = 10,
  ONNXPLAN_GREATER = 11,
  ONNXPLAN_GREATER_OR_EQUAL = 12,
  ONNXPLAN_AND = 13,
  ONNXPLAN_OR = 14,
  ONNXPLAN_XOR = 15,
};

// Broadcasts as NumPy does.
ONNXPLAN_API onnxplan_value onnxplan_graph_binary(onnxplan_graph* graph, onnxplan_operation operation,
                                                  onnxplan_value a, onnxplan_value b,
                                                  const onnxplan_result* result);

// Along axes. These count the axes as they stand, whatever the layout; negative ones count from the end.

typedef int32_t onnxplan_reduction;
enum {
  ONNXPLAN_REDUCE_SUM = 0,
  ONNXPLAN_REDUCE_MEAN = 1,
  ONNXPLAN_REDUCE_MAX = 2,
  ONNXPLAN_REDUCE_MIN = 3,
  ONNXPLAN_REDUCE_PRODUCT = 4,
};

// No axes mean all.
ONNXPLAN_API onnxplan_value onnxplan_graph_reduce(onnxplan_graph* graph, onnxplan_reduction reduction,
                                                  onnxplan_value x, size_t count, const int64_t* axes,
                                                  int keep_axes, const onnxplan_result* result);
// One size may be -1, and a 0 keeps the size of that axis.
ONNXPLAN_API onnxplan_value onnxplan_graph_reshape(onnxplan_graph* graph, onnxplan_value x, size_t rank,
                                                   const int64_t* shape, const onnxplan_result* result);
// The result's axis i is x's axis order[i].
ONNXPLAN_API onnxplan_value onnxplan_graph_transpose(onnxplan_graph* graph, onnxplan_value x, size_t rank,
                                                     const int64_t* order, const onnxplan_result* result);
ONNXPLAN_API onnxplan_value onnxplan_graph_concat(onnxplan_graph* graph, size_t count,
                                                  const onnxplan_value* parts, int64_t axis,
                                                  const onnxplan_result* result);
// As Python's x[start:end:step].
ONNXPLAN_API onnxplan_value onnxplan_graph_slice(onnxplan_graph* graph, onnxplan_value x, int64_t axis,
                                                 int64_t start, int64_t end, int64_t step,
                                                 const onnxplan_result* result);
// `pads` are all the beginnings and then all the ends, so `count` is twice the rank.
ONNXPLAN_API onnxplan_value onnxplan_graph_pad(onnxplan_graph* graph, onnxplan_value x, size_t count,
                                               const int64_t* pads, float filling,
                                               const onnxplan_result* result);

typedef int32_t onnxplan_interpolation;
enum { ONNXPLAN_NEAREST = 0, ONNXPLAN_BILINEAR = 1, ONNXPLAN_BICUBIC = 2 };

// Pixels are sampled at their centres.
typedef struct onnxplan_resizing {
  size_t struct_size ONNXPLAN_SIZE_OF(onnxplan_resizing);
  int64_t size[2] ONNXPLAN_ZERO;
  onnxplan_interpolation interpolation ONNXPLAN_ZERO;
  int32_t align_corners ONNXPLAN_ZERO;  // Not 0 makes the corner pixels' centres meet.
} onnxplan_resizing;

ONNXPLAN_API onnxplan_value onnxplan_graph_resize2d(onnxplan_graph* graph, onnxplan_value x,
                                                    const onnxplan_resizing* resizing,
                                                    const onnxplan_result* result);

// The rest

// One of the three pointers is set. A single number is a list of one. It will never gain a field.
typedef struct onnxplan_attribute {
  const char* name ONNXPLAN_ZERO;
  size_t count ONNXPLAN_ZERO;
  const int64_t* integers ONNXPLAN_ZERO;
  const float* reals ONNXPLAN_ZERO;
  const char* const* words ONNXPLAN_ZERO;
} onnxplan_attribute;

// Any operator of docs/operators.md that has no body, by the name and with the meaning that ONNX gives it.
typedef struct onnxplan_operator {
  size_t struct_size ONNXPLAN_SIZE_OF(onnxplan_operator);
  const char* type ONNXPLAN_ZERO;    // "LSTM", "Gather".
  const char* domain ONNXPLAN_ZERO;  // NULL is ONNX's own.
  int64_t opset ONNXPLAN_ZERO;       // 0 means 23, in every release.
  size_t input_count ONNXPLAN_ZERO;
  const onnxplan_value* inputs ONNXPLAN_ZERO;
  size_t attribute_count ONNXPLAN_ZERO;
  const onnxplan_attribute* attributes ONNXPLAN_ZERO;
} onnxplan_operator;

// Fills `outputs`, with failed values if it fails. `result` applies to the first, and the other real ones are
// quantized as it would be by default.
ONNXPLAN_API onnxplan_status onnxplan_graph_operator(onnxplan_graph* graph, const onnxplan_operator* op,
                                                     const onnxplan_result* result, size_t output_count,
                                                     onnxplan_value* outputs);

#ifdef __cplusplus
}
#endif

#endif
