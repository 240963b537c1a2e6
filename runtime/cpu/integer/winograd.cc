#include "runtime/cpu/layers/winograd.h"
#include "runtime/cpu/integer/methods.h"

namespace onnxplan::cpu {
namespace {

using kernels::ByteWinograd;

constexpr WinogradScheme kByteScheme{.points = 6,
                                     .tiles_at_once = 30,
                                     .weight_tiles = 2,
                                     .lanes = kPanelWidth,
                                     .input_cost = 5.6,
                                     .output_cost = 8.3,
                                     .margin = 0.8};

// The types and zero points decide, not the weights' values, which would have to be read.
bool is_exact(const Layer& layer) {
  const ProductMeaning meaning = meaning_of(layer);
  size_t largest_weight = 0;
  for (const Affine& weights : meaning.weights) {
    const int32_t shift = weights.zero_point - (meaning.signed_weights ? 0 : kernels::kTopBit);
    largest_weight = std::max(largest_weight, static_cast<size_t>(std::abs(shift)) + kernels::kTopBit);
  }
  return largest_weight <= ByteWinograd::kLargestWeight &&
         layer.taps() * layer.inputs * UINT8_MAX * largest_weight < ByteWinograd::kSumLimit;
}

class ExactWinograd final : public Method {
 public:
  ExactWinograd(const Layer& layer, CpuContext& cpu)
      : Method(layer, cpu), terms_(layer.panel_shape()), in_(meaning_of(*layer.image)) {
    terms_.fill(meaning_of(layer), byte_panels(layer, cpu), *cpu.bytes);
  }

  static bool fits(const Layer& layer, const CpuContext& cpu) {
    return cpu.bytes->winograd != nullptr && is_dense_3x3(layer) && layer.inputs % kernels::kQuad == 0 &&
           is_fixed(layer) && is_byte(layer.output->element) && is_exact(layer);
  }

  // Both ways multiply whole panels.
  static double cost(const Layer& layer, const CpuContext& /*cpu*/) {
    Layer padded = layer;
    padded.columns = align_up(layer.columns, kPanelWidth);
    return kByteScheme.cost(padded);
  }

  Tasks begin(Rows /*in*/, Scratch& scratch) override {
    padding_ = filled(scratch, layer_.inputs, padding_of(in_));
    return kByteScheme.tasks(layer_, cpu_.pool, kPanelWidth, [&](size_t tiles) {
      return cpu_.bytes->winograd_scratch(tiles, layer_.inputs);
    });
  }

  void compute(const Images& images, const Block& block, std::byte* memory) const override {
    ByteWinograd job{.height = layer_.window.height,
                     .width = layer_.window.width,
                     .inputs = layer_.inputs,
                     .first_tile = block.rows.first,
                     .padding = padding_,
                     .flip = flip_for(in_, *cpu_.bytes),
                     .product = terms_.product({0, {0, block.rows.count}, block.columns},
                                               images.out.as<ByteDestination>())};
    job.product.in = images.in.as<ByteSource>();
    job.product.scratch = reinterpret_cast<uint8_t*>(memory);
    cpu_.bytes->winograd(job);
  }

 private:
  ColumnTerms terms_;
  ByteInput in_;
  const uint8_t* padding_ = nullptr;
};

}  // namespace

const MethodRow kByteWinogradMethod{"winograd",          Layer::Kind::kProduct, kWinogradMark,
                                    ExactWinograd::fits, ExactWinograd::cost,   make_method<ExactWinograd>};

}  // namespace onnxplan::cpu
