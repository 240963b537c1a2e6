// The C++ form of builder.h, whose comments are the reference. A descriptor is a list in braces:
// graph.conv2d(x, weights, bias, {.stride = {2, 2}}, {.activation = {ONNXPLAN_RELU}}).
#pragma once

#include <vector>

#include "onnxplan/builder.h"
#include "onnxplan/compiler_cpp.h"

namespace onnxplan {
inline namespace v1 {

// A tensor of one graph. The default, {}, leaves an optional operand out.
enum class Value : onnxplan_value {};

using GraphOptions = onnxplan_graph_options;
using Quantized = onnxplan_quantization;
using As = onnxplan_result;
using Convolution = onnxplan_convolution;
using Pooling = onnxplan_pooling;
using Softmax = onnxplan_softmax;
using Resizing = onnxplan_resizing;
using Integers = std::vector<int64_t>;

// For Graph::op: {"axis", 1}, {"epsilon", 1e-5}, {"perm", Integers{1, 0}}, {"mode", "reflect"}.
class OnnxAttribute {
 public:
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  OnnxAttribute(const char* name, Number number) : name_(name), is_real_(std::is_floating_point_v<Number>) {
    if (is_real_) reals_.push_back(static_cast<float>(number));
    if (!is_real_) integers_.push_back(static_cast<int64_t>(number));
  }
  OnnxAttribute(const char* name, Integers integers) : name_(name), integers_(std::move(integers)) {}
  OnnxAttribute(const char* name, std::vector<float> reals)
      : name_(name), is_real_(true), reals_(std::move(reals)) {}
  OnnxAttribute(const char* name, const char* word) : name_(name), words_{word} {}
  OnnxAttribute(const char* name, std::vector<const char*> words) : name_(name), words_(std::move(words)) {}

  onnxplan_attribute view() const {
    if (!words_.empty()) return {name_, words_.size(), nullptr, nullptr, words_.data()};
    if (is_real_) return {name_, reals_.size(), nullptr, reals_.data(), nullptr};
    return {name_, integers_.size(), integers_.data(), nullptr, nullptr};
  }

 private:
  const char* name_;
  bool is_real_ = false;
  Integers integers_;
  std::vector<float> reals_;
  std::vector<const char*> words_;
};

class Graph {
 public:
  // If it cannot be made, every value fails, and validate() and compile() say why.
  explicit Graph(const GraphOptions& options = {}) : Graph(create(options)) {}

  Status check(Value value) const {
    return made_ ? Status(onnxplan_graph_check(handle(), id(value))) : made_;
  }
  // Null for a failed value.
  const Port* describe(Value value) const { return onnxplan_graph_describe(handle(), id(value)); }
  Status validate() const { return made_ ? Status(onnxplan_graph_validate(handle())) : made_; }
  Result<Plan> compile(const CompileOptions& options = {}) const {
    onnxplan_plan* plan = nullptr;
    const onnxplan_status code = made_ ? onnxplan_graph_compile(handle(), &options, &plan)
                                       : onnxplan_fail(made_.code(), made_.message().c_str());
    return {code, Plan(plan)};
  }

  Value input(const std::string& name, onnxplan_type type, const Integers& shape,
              const Quantized& quantized = {}) {
    return Value{onnxplan_graph_input(handle(), name.c_str(), type, shape.size(), shape.data(), &quantized)};
  }
  // A failure shows in validate() and compile().
  void output(const std::string& name, Value value) {
    onnxplan_graph_output(handle(), name.c_str(), id(value));
  }
  Value constant(const onnxplan_tensor& tensor, const Quantized& quantized = {}) {
    return Value{onnxplan_graph_constant(handle(), &tensor, &quantized)};
  }
  // Copies a vector, an array or a span.
  template <class Elements, class = decltype(std::data(std::declval<const Elements&>()))>
  Value constant(const Elements& elements, const Integers& shape, const Quantized& quantized = {}) {
    return constant(tensor_of(elements, shape.data(), shape.size()), quantized);
  }
  template <class Number>
  Value scalar(Number number) {
    return constant({type_of<Number>(), 0, nullptr, &number, sizeof number});
  }

  Value conv2d(Value x, Value weights, Value bias = {}, const Convolution& convolution = {},
               const As& as = {}) {
    return add(onnxplan_graph_conv2d, as, id(x), id(weights), id(bias), &convolution);
  }
  Value depthwise_conv2d(Value x, Value weights, Value bias = {}, const Convolution& convolution = {},
                         const As& as = {}) {
    return add(onnxplan_graph_depthwise_conv2d, as, id(x), id(weights), id(bias), &convolution);
  }
  Value transposed_conv2d(Value x, Value weights, Value bias = {}, const Convolution& convolution = {},
                          const As& as = {}) {
    return add(onnxplan_graph_transposed_conv2d, as, id(x), id(weights), id(bias), &convolution);
  }
  Value fully_connected(Value x, Value weights, Value bias = {}, const As& as = {}) {
    return add(onnxplan_graph_fully_connected, as, id(x), id(weights), id(bias));
  }
  Value matmul(Value a, Value b, const As& as = {}) { return add(onnxplan_graph_matmul, as, id(a), id(b)); }
  Value pool2d(Value x, const Pooling& pooling, const As& as = {}) {
    return add(onnxplan_graph_pool2d, as, id(x), &pooling);
  }
  Value softmax(Value x, const Softmax& softmax = {}, const As& as = {}) {
    return add(onnxplan_graph_softmax, as, id(x), &softmax);
  }
  Value batch_norm(Value x, Value scale, Value bias, Value mean, Value variance, float epsilon = 1e-5F,
                   const As& as = {}) {
    return add(onnxplan_graph_batch_norm, as, id(x), id(scale), id(bias), id(mean), id(variance), epsilon);
  }
  Value layer_norm(Value x, Value scale = {}, Value bias = {}, float epsilon = 1e-5F, const As& as = {}) {
    return add(onnxplan_graph_layer_norm, as, id(x), id(scale), id(bias), epsilon);
  }

  Value unary(Value x, onnxplan_activation function, const As& as = {}) {
    return add(onnxplan_graph_unary, as, id(x), function);
  }
  Value convert(Value x, const As& as) { return add(onnxplan_graph_convert, as, id(x)); }
  Value binary(onnxplan_operation operation, Value a, Value b, const As& as = {}) {
    return add(onnxplan_graph_binary, as, operation, id(a), id(b));
  }

  Value reduce(onnxplan_reduction reduction, Value x, const Integers& axes, bool keep_axes = false,
               const As& as = {}) {
    return add(onnxplan_graph_reduce, as, reduction, id(x), axes.size(), axes.data(), keep_axes);
  }
  Value reshape(Value x, const Integers& shape, const As& as = {}) {
    return add(onnxplan_graph_reshape, as, id(x), shape.size(), shape.data());
  }
  Value transpose(Value x, const Integers& order, const As& as = {}) {
    return add(onnxplan_graph_transpose, as, id(x), order.size(), order.data());
  }
  Value concat(const std::vector<Value>& parts, int64_t axis, const As& as = {}) {
    return add(onnxplan_graph_concat, as, parts.size(), ids(parts).data(), axis);
  }
  Value slice(Value x, int64_t axis, int64_t start, int64_t end, int64_t step = 1, const As& as = {}) {
    return add(onnxplan_graph_slice, as, id(x), axis, start, end, step);
  }
  Value pad(Value x, const Integers& pads, float filling = 0, const As& as = {}) {
    return add(onnxplan_graph_pad, as, id(x), pads.size(), pads.data(), filling);
  }
  Value resize2d(Value x, const Resizing& resizing, const As& as = {}) {
    return add(onnxplan_graph_resize2d, as, id(x), &resizing);
  }

  // Any operator, as ONNX defines it. `op` gives its type, and may give its domain and opset.
  std::vector<Value> op(onnxplan_operator op, const std::vector<Value>& inputs,
                        const std::vector<OnnxAttribute>& attributes, size_t output_count,
                        const As& as = {}) {
    const std::vector<onnxplan_value> operands = ids(inputs);
    std::vector<onnxplan_attribute> views;
    for (const OnnxAttribute& attribute : attributes) views.push_back(attribute.view());
    op.input_count = operands.size();
    op.inputs = operands.data();
    op.attribute_count = views.size();
    op.attributes = views.data();
    std::vector<onnxplan_value> results(output_count);
    onnxplan_graph_operator(handle(), &op, &as, results.size(), results.data());
    std::vector<Value> outputs;
    for (const onnxplan_value result : results) outputs.push_back(Value{result});
    return outputs;
  }
  // The same, for the first output of one of ONNX's own.
  Value op(const char* type, const std::vector<Value>& inputs,
           const std::vector<OnnxAttribute>& attributes = {}, const As& as = {}) {
    onnxplan_operator own;
    own.type = type;
    return op(own, inputs, attributes, 1, as).front();
  }

  onnxplan_graph* handle() const { return handle_.get(); }

 private:
  explicit Graph(const Result<onnxplan_graph*>& made) : made_(made), handle_(*made, onnxplan_graph_destroy) {}

  static Result<onnxplan_graph*> create(const GraphOptions& options) {
    onnxplan_graph* graph = nullptr;
    const onnxplan_status code = onnxplan_graph_create(&options, &graph);
    return {code, graph};
  }

  static onnxplan_value id(Value value) { return static_cast<onnxplan_value>(value); }
  static std::vector<onnxplan_value> ids(const std::vector<Value>& values) {
    std::vector<onnxplan_value> result;
    for (const Value value : values) result.push_back(id(value));
    return result;
  }

  template <class Function, class... Arguments>
  Value add(Function function, const As& as, Arguments... arguments) {
    return Value{function(handle(), arguments..., &as)};
  }

  Status made_;
  std::unique_ptr<onnxplan_graph, void (*)(onnxplan_graph*)> handle_;
};

}  // namespace v1
}  // namespace onnxplan
