#include "runtime/cpu/integer/byte_layer.h"
#include "runtime/cpu/integer/row_tables.h"

namespace onnxplan::cpu {
namespace {

class DepthwiseCall final : public ByteLayerCall {
 public:
  DepthwiseCall(const ByteLayer& layer, CpuContext& cpu)
      : ByteLayerCall(layer, "depthwise", cpu), rounding_(rounding_of(*layer.output)), arranged_(arrange()) {}

 private:
  Buffer arrange() const {
    const PreparedValue& stored = layer_.weights();
    std::vector<uint8_t> plain(stored.size());
    if (stored.source->packing.is_plain()) {
      std::copy_n(static_cast<const uint8_t*>(stored.source->data), plain.size(), plain.data());
    } else {
      stored.source->packing.unpack(stored.element, stored.extents, stored.source->data, plain.data());
    }

    const ProductMeaning meaning = layer_.meaning();
    std::vector<int16_t> weights(plain.size());
    std::vector<float> scales(layer_.channels());
    bool centred = true;
    for (size_t channel = 0, index = 0; channel < scales.size(); ++channel) {
      scales[channel] = meaning.scale_at(channel);
      centred = centred && meaning.weights_at(channel).zero_point == (meaning.signed_weights ? 0 : 128);
      for (size_t tap = 0; tap < layer_.shape.taps; ++tap, ++index) {
        const int32_t weight =
            meaning.signed_weights ? int32_t{static_cast<int8_t>(plain[index])} : plain[index];
        weights[index] = static_cast<int16_t>(weight - meaning.weights_at(channel).zero_point);
      }
    }
    const kernels::DepthwiseLayer form{layer_.window,         scales.size(), weights.data(),
                                       meaning.bias,          scales.data(), meaning.in.is_signed,
                                       meaning.in.zero_point, centred};
    Buffer arranged(machine_.kernels.arranged_depthwise_size(form));
    machine_.kernels.arrange_depthwise(form, reinterpret_cast<uint8_t*>(arranged.data()));
    return arranged;
  }

  void convolve(const ByteInput& in, ByteDestination out, Scratch& scratch) override {
    if (machine_.kernels.slides(layer_.window, layer_.channels())) return slide(in, out, scratch);
    TableWalk{layer_.window, layer_.batch, layer_.channels(), in, padding_of(in), out}.for_each_run(
        machine_.pool, scratch, [&](const kernels::ByteTaps& taps, size_t /*first*/) {
          machine_.kernels.depthwise_taps(taps, arranged(), rounding_);
        });
  }

  void slide(const ByteInput& in, ByteDestination out, Scratch& scratch) const {
    const kernels::WindowAxis& height = layer_.window.height;
    const kernels::WindowAxis& width = layer_.window.width;
    const uint8_t* padding = filled_bytes(scratch, layer_.channels(), padding_of(in));
    const size_t lines = layer_.batch * layer_.window.depth.output * height.output;
    for_each_range(machine_.pool, lines, operations() / 2, [&](Range range, size_t /*worker*/) {
      for (size_t line = range.first, count = 0; line < range.end(); line += count) {
        const size_t row = line % height.output;
        count = std::min(range.end() - line, height.output - row);
        const ByteSource image = from(in.rows, line / height.output * height.input * width.input);
        machine_.kernels.depthwise_rows({height, width, layer_.channels(), row, count, image, in.is_signed,
                                         padding, from(out, line * width.output)},
                                        arranged(), rounding_);
      }
    });
  }

  const uint8_t* arranged() const { return reinterpret_cast<const uint8_t*>(arranged_.data()); }

  kernels::Rounding rounding_;
  Buffer arranged_;
};

}  // namespace

CallPtr lower_byte_depthwise(const ByteLayer& layer, CpuContext& cpu) {
  const bool is_depthwise = layer.shape.groups > 1 && layer.shape.inputs == 1 && layer.shape.columns == 1;
  if (!is_depthwise || !layer.is_fixed() || !is_byte(layer.output->element)) return nullptr;
  return std::make_unique<DepthwiseCall>(layer, cpu);
}

}  // namespace onnxplan::cpu
