// The operators that compute element by element, or along axes.
#include <cmath>

#include "compiler_api/builder/operation.h"
#include "runtime/ops/normalization/batch_norm.h"
#include "runtime/ops/normalization/layer_norm.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/reductions/reduce.h"

using namespace onnxplan;
using namespace onnxplan::api;

namespace {

using enum kernels::BinaryFunction;

// In the order of the API's numbers.
constexpr kernels::BinaryFunction kOperations[] = {
    kAdd, kSub, kMul, kDiv, kPow, kMin, kMax, kPRelu, kEqual, kLess, kLessOrEqual, kGreater, kGreaterOrEqual,
    kAnd, kOr,  kXor};
static_assert(std::size(kOperations) == ONNXPLAN_XOR + 1);

// A quantized input takes beta into its scale, so that the softmax stays one integer step.
Value* read_times(Operation& operation, onnxplan_value x, float beta) {
  require(std::isfinite(beta), "beta is {}", beta);
  const std::optional<Quantization>& quantization = operation.find(x).quantization;
  if (beta == 1 || (quantization && beta > 0 && std::isnormal(beta * quantization->at(0).scale)))
    return operation.read(x, beta);
  Value* reals = operation.read(x);
  require(is_float(reals->element()), "the input is {}, expected floats", reals->type);
  return operation.build.binary(kMul, reals, operation.build.scalar(reals->element(), beta));
}

}  // namespace

onnxplan_value onnxplan_graph_unary(onnxplan_graph* graph, onnxplan_value x, onnxplan_activation function,
                                    const onnxplan_result* result) {
  return add_operator(graph, "unary", result,
                      [&](Operation& operation) { return operation.activate(operation.read(x), function); });
}

onnxplan_value onnxplan_graph_convert(onnxplan_graph* graph, onnxplan_value x,
                                      const onnxplan_result* result) {
  return add_operator(graph, "convert", result, [&](Operation& operation) { return operation.read(x); });
}

onnxplan_value onnxplan_graph_binary(onnxplan_graph* graph, onnxplan_operation operation, onnxplan_value a,
                                     onnxplan_value b, const onnxplan_result* result) {
  return add_operator(graph, "binary", result, [&](Operation& adding) {
    Value* left = adding.read(a);
    return adding.build.binary(look_up(kOperations, operation, "operation"), left, adding.read(b));
  });
}

onnxplan_value onnxplan_graph_softmax(onnxplan_graph* graph, onnxplan_value x,
                                      const onnxplan_softmax* softmax, const onnxplan_result* result) {
  return add_operator(graph, "softmax", result, [&](Operation& operation) {
    using enum ops::Softmax::Kind;
    const onnxplan_softmax given = read_options(softmax);
    require(given.axes_after >= 0, "axes_after is {}", given.axes_after);
    operation.span(given.log != 0 ? kLogarithmRange : kUnitRange);
    const ops::Softmax op{.kind = given.log != 0 ? kLogSoftmax : kSoftmax, .axis = -1 - given.axes_after};
    return operation.build.add(op, {read_times(operation, x, given.beta != 0 ? given.beta : 1)});
  });
}

onnxplan_value onnxplan_graph_batch_norm(onnxplan_graph* graph, onnxplan_value x, onnxplan_value scale,
                                         onnxplan_value bias, onnxplan_value mean, onnxplan_value variance,
                                         float epsilon, const onnxplan_result* result) {
  return add_operator(graph, "batch_norm", result, [&](Operation& operation) {
    const bool is_image = !operation.find(x).value->type.has_rank(2);
    std::vector<Value*> inputs = {is_image ? operation.read_image(x) : operation.read(x)};
    for (const onnxplan_value operand : {scale, bias, mean, variance})
      inputs.push_back(operation.read(operand));
    Value* y = operation.build.add(ops::BatchNorm{.epsilon = epsilon}, inputs);
    return is_image ? operation.in_graph_layout(y) : y;
  });
}

onnxplan_value onnxplan_graph_layer_norm(onnxplan_graph* graph, onnxplan_value x, onnxplan_value scale,
                                         onnxplan_value bias, float epsilon, const onnxplan_result* result) {
  return add_operator(graph, "layer_norm", result, [&](Operation& operation) {
    return operation.build.add(
        ops::LayerNorm{.epsilon = epsilon},
        {operation.read(x), operation.read_optional(scale), operation.read_optional(bias)});
  });
}

onnxplan_value onnxplan_graph_reduce(onnxplan_graph* graph, onnxplan_reduction reduction, onnxplan_value x,
                                     size_t count, const int64_t* axes, int keep_axes,
                                     const onnxplan_result* result) {
  return add_operator(graph, "reduce", result, [&](Operation& operation) {
    using Kind = ops::Reduce::Kind;
    constexpr Kind kKinds[] = {Kind::kSum, Kind::kMean, Kind::kMax, Kind::kMin, Kind::kProd};
    const ops::Reduce op{.kind = look_up(kKinds, reduction, "reduction"), .keep_dims = keep_axes != 0};
    return operation.build.add(
        op,
        {operation.read(x), count != 0 ? operation.build.integers(copy_of(axes, count, "axes")) : nullptr});
  });
}
