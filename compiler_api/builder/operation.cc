#include "compiler_api/builder/operation.h"

#include "runtime/ops/quantization/quantize.h"

namespace onnxplan::api {
namespace {

using enum ElementType;
using enum kernels::UnaryFunction;

// In the order of the API's numbers.
constexpr kernels::UnaryFunction kFunctions[] = {
    kIdentity, kRelu,       kClip, kClip,     kLeakyRelu, kHardSigmoid, kHardSwish, kSigmoid, kSwish, kTanh,
    kGelu,     kGeluTanh,   kElu,  kSoftplus, kAffine,    kAbs,         kNeg,       kSign,    kFloor, kCeil,
    kRound,    kReciprocal, kSqrt, kExp,      kLog,       kErf,         kSin,       kCos,     kNot};
static_assert(std::size(kFunctions) == ONNXPLAN_NOT + 1);

kernels::Activation activation_of(const onnxplan_activation& given) {
  const kernels::UnaryFunction function = look_up(kFunctions, given.function, "function");
  const bool has_beta = given.function == ONNXPLAN_CLIP || function == kHardSigmoid || function == kAffine;
  const bool has_alpha = has_beta || function == kLeakyRelu || function == kElu;
  require((has_alpha || given.alpha == 0) && (has_beta || given.beta == 0),
          "{} is given a parameter that it does not have", name_of(function));
  require(!has_alpha || given.alpha != 0 || given.beta != 0, "{} has no default for its alpha{}",
          name_of(function), has_beta ? " and beta" : "");
  if (given.function == ONNXPLAN_RELU6) return {kClip, 0, 6};
  if (given.function == ONNXPLAN_SILU) return {kSwish, 1};
  return {function, given.alpha, given.beta};
}

bool holds_reals(const Built& operand) { return operand.quantization || is_float(operand.value->element()); }

// The scales and the zero points, as ONNX's conversions take them.
std::vector<Value*> with_affines(compiler::Builder& build, Value* x, ElementType element,
                                 const Quantization& quantization) {
  const std::span<const Affine> entries = quantization.entries();
  const Extents extents = quantization.is_per_channel() ? Extents{std::ssize(entries)} : Extents();
  const compiler::OwnedTensor scales(kF32, extents);
  const compiler::OwnedTensor zero_points(element, extents);
  for (size_t index = 0; index < entries.size(); ++index) {
    scales.set(index, entries[index].scale);
    zero_points.set(index, entries[index].zero_point);
  }
  Value* scale = build.constant(scales);
  return {x, scale, build.constant(zero_points)};
}

}  // namespace

Operation::Operation(onnxplan_graph& graph, const onnxplan_result& result)
    : build(graph.graph, result.name != nullptr ? result.name : ""), graph_(graph), result_(result) {}

void Operation::note_operand(const Built& operand) {
  if (!holds_reals(operand)) return;
  if (input_ == nullptr || (input_->value->is_constant() && !operand.value->is_constant())) input_ = &operand;
}

Value* Operation::dequantize(Value* integers, const Quantization& quantization) {
  return build.add(ops::Dequantize{.axis = 0},
                   with_affines(build, integers, integers->element(), quantization));
}

Value* Operation::read(onnxplan_value value, float factor) {
  const Built& operand = find(value);
  note_operand(operand);
  if (!operand.quantization) return operand.value;
  std::vector<Affine> entries(operand.quantization->entries().begin(), operand.quantization->entries().end());
  for (Affine& entry : entries) entry.scale *= factor;
  return dequantize(operand.value, Quantization::per_channel(std::move(entries)));
}

Value* Operation::read_image(onnxplan_value value) {
  require(find(value).value->type.has_rank(4), "the input is {}, expected an image: {}", find(value).type(),
          graph_.channels_last ? "[batch, height, width, channels]" : "[batch, channels, height, width]");
  return graph_.channels_last ? build.transpose(read(value), {0, 3, 1, 2}) : read(value);
}

Value* Operation::in_graph_layout(Value* image) {
  return graph_.channels_last ? build.transpose(image, {0, 2, 3, 1}) : image;
}

Value* Operation::activate(Value* x, const onnxplan_activation& activation) {
  const kernels::Activation function = activation_of(activation);
  if (function.function == kSigmoid) span(kUnitRange);
  if (function.function == kTanh) span(kSignedUnitRange);
  return function.is_identity() ? x : build.unary(function, x);
}

std::optional<Operation::Format> Operation::inherited_format(const Value* result) const {
  if (input_ == nullptr || !input_->quantization || result->element() != kF32) return std::nullopt;
  const ElementType element = input_->value->element();
  if (!is_byte(element) || input_->quantization->is_per_channel()) return std::nullopt;
  if (!range_) return Format{element, input_->quantization->at(0)};
  return Format{element, {range_->scale, range_->zero_point + lowest_byte(element)}};
}

Built Operation::converted(Value* result, const onnxplan_result& wanted) {
  require(wanted.type == 0 || is_element_type(wanted.type), "{} is no element type", wanted.type);
  require(wanted.scale != 0 || wanted.zero_point == 0, "the result has a zero point, but no scale");
  const auto asked = static_cast<ElementType>(wanted.type);
  std::optional<Format> format = inherited_format(result);
  if (wanted.scale != 0) {
    format = {wanted.type != 0 ? asked : format ? format->element : kU8, {wanted.scale, wanted.zero_point}};
    require(is_byte(format->element), "a quantized result must be u8 or i8, not {}", format->element);
    check_affine(format->element, format->affine);
  } else if (format && is_byte(asked)) {
    // The other type of byte spans the same numbers.
    format->affine.zero_point += lowest_byte(asked) - lowest_byte(format->element);
    format->element = asked;
  } else if (wanted.type != 0) {
    return {build.cast(result, asked)};
  }
  if (!format) return {result};
  const std::vector<Value*> inputs =
      with_affines(build, build.cast(result, kF32), format->element, format->affine);
  return {build.add(ops::Quantize{.to = format->element}, inputs), format->affine};
}

onnxplan_value Operation::finish(Value* result) {
  const Built built = converted(activate(result, result_.activation), result_);
  const std::string_view name = result_.name != nullptr ? result_.name : "";
  if (built.value->name.empty()) built.value->name = name;
  return graph_.add(built, name);
}

onnxplan_value Operation::finish_further_output(Value* result) {
  range_.reset();
  return graph_.add(converted(result, {}), "");
}

onnxplan_value add_finished(onnxplan_graph* graph, std::string_view kind, const onnxplan_result* result,
                            const std::function<onnxplan_value(Operation&)>& work) {
  return value_or_failure(graph, [&] {
    const size_t number = ++graph->operators;
    onnxplan_result wanted;
    const auto describe = [&] {
      return wanted.name != nullptr ? text("{} '{}'", kind, wanted.name)
                                    : text("{} (operator {})", kind, number);
    };
    return with_context(describe, [&] {
      wanted = read_options(result);
      Operation operation(*graph, wanted);
      try {
        return work(operation);
      } catch (const Unresolved&) {
        unsupported("it needs a rank or size that is not known until the graph runs");
      }
    });
  });
}

}  // namespace onnxplan::api
