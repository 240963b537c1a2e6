#include "runtime/cpu/integer/byte_layer.h"

#include "runtime/ops/integer/layers.h"

namespace onnxplan::cpu {
namespace {

// A constant has its elements before it has a place.
template <class T>
const T* elements_of(const PreparedValue& value) {
  return value.known != nullptr ? static_cast<const T*>(value.known) : value.data<T>();
}

}  // namespace

std::optional<ByteLayer> ByteLayer::of(const PreparedStep& step) {
  if (!step.step->op.signature().has_weights || !has_bytes(*step.input(ops::kActivations)))
    return std::nullopt;
  const Extents& x = step.input(ops::kActivations)->extents;
  const Extents& weights = step.input(ops::kWeights)->extents;

  ByteLayer layer{.step = &step};
  std::optional<kernels::Window> window;
  Packing packing{1};
  const auto read_windowed = [&](const auto& op) {
    window = window_for(op.form.geometry(x, weights));
    layer.output = &op.output;
    layer.layout = op.form.layout;
    layer.batch = static_cast<size_t>(x[0]);
    packing.groups = op.form.groups;
  };
  if (const auto* conv = step.op<ops::IntegerConv>()) read_windowed(*conv);
  if (const auto* transposed = step.op<ops::IntegerConvTranspose>()) {
    read_windowed(*transposed);
    layer.is_transposed = true;
  }
  if (const auto* linear = step.op<ops::IntegerLinear>()) {
    window.emplace();
    layer.output = &linear->output;
    layer.batch = extent_of(*step.output()).rows;
  }
  if (!window || layer.weights().size() == 0) return std::nullopt;
  layer.window = *window;
  layer.shape = packing.panel_shape(weights);
  return layer;
}

const PreparedValue& ByteLayer::weights() const { return *step->input(ops::kWeights); }

bool ByteLayer::is_fixed() const {
  const PreparedValue* bias = step->input(ops::kBias);
  return weights().is_constant() && (bias == nullptr || bias->known != nullptr) &&
         step->input(ops::kRunTimeZeroPoint) == nullptr && step->input(ops::kRunTimeScale) == nullptr;
}

ProductMeaning ByteLayer::meaning() const {
  const PreparedValue& x = *step->input(ops::kActivations);
  ProductMeaning result{.in = {.is_signed = is_signed(x), .zero_point = x.quantization().zero_point()},
                        .input_scale = x.quantization().scale(),
                        .signed_weights = is_signed(weights()),
                        .weights = weights().quantization().entries(),
                        .output = output};
  if (const PreparedValue* zero_point = step->input(ops::kRunTimeZeroPoint))
    result.in = byte_input_of(x, zero_point);
  if (is_transposed) result.in.zero_point = padding_byte(x.element, result.in.zero_point);
  if (const PreparedValue* scale = step->input(ops::kRunTimeScale))
    result.input_scale = *elements_of<float>(*scale);
  if (const PreparedValue* bias = step->input(ops::kBias)) {
    if (bias->element == ElementType::kF32) {
      result.float_bias = elements_of<float>(*bias);
    } else {
      result.bias = elements_of<int32_t>(*bias);
    }
  }
  return result;
}

void ByteLayerCall::run(Scratch& scratch) {
  const ByteImageAccess images(cpu_, layer_.layout, scratch);
  const PreparedValue& x = *step().input(ops::kActivations);
  const ByteInput in = with_rows(byte_input_of(x, step().input(ops::kRunTimeZeroPoint)), images.read(x));
  const ByteDestination out = images.write(*step().output());
  convolve(in, out, scratch);
  images.finish(out, *step().output());
}

bool ByteLayerCall::accepts_pitch(const PreparedValue& value) const {
  return layer_.layout == ops::Layout::kChannelsLast && &value != &layer_.weights() &&
         &value != step().input(ops::kBias);
}

double ByteLayerCall::operations() const {
  const size_t pixels = layer_.is_transposed ? input_pixels(layer_.window) : output_pixels(layer_.window);
  return 2 * static_cast<double>(layer_.batch * pixels) * static_cast<double>(layer_.weights().size());
}

}  // namespace onnxplan::cpu
