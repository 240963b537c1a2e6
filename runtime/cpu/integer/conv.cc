// Chooses a method for each integer layer. Any convolution or fully connected layer can run as products.

#include "runtime/cpu/integer/byte_layer.h"
#include "runtime/cpu/integer/lowerings.h"
#include "runtime/cpu/integer/wide_sums.h"
#include "runtime/cpu/integer/windowed_product.h"
#include "runtime/schedule/sum_range.h"

namespace onnxplan::cpu {
namespace {

class ProductCall final : public ByteLayerCall {
 public:
  ProductCall(const ByteLayer& layer, CpuContext& cpu)
      : ByteLayerCall(layer, "gemm", cpu), terms_(layer.shape), is_fixed_(layer.is_fixed()) {
    if (layer.weights().is_constant()) {
      panels_ = static_cast<const uint8_t*>(
          cpu.weights.packed(layer.weights(), {static_cast<int64_t>(layer.shape.groups)}));
    }
    if (is_fixed_) terms_.fill(layer.meaning(), panels_, machine_.kernels);
  }

 private:
  void convolve(const ByteInput& in, ByteDestination out, Scratch& scratch) override {
    if (!is_fixed_)
      terms_.fill(layer_.meaning(), panels_ != nullptr ? panels_ : pack(scratch), machine_.kernels);
    WindowedProduct(layer_.window, layer_.batch, terms_, in, out, machine_.kernels)
        .run(machine_.pool, scratch);
  }

  const uint8_t* pack(Scratch& scratch) const {
    uint8_t* panels = scratch.take<uint8_t>(kernels::byte_panels_size(layer_.shape)).data();
    kernels::pack_byte_panels(layer_.shape, is_signed(layer_.weights()), layer_.weights().data(), panels);
    return panels;
  }

  ColumnTerms terms_;
  bool is_fixed_;
  const uint8_t* panels_ = nullptr;
};

}  // namespace

CallPtr lower_byte_layer(const PreparedStep& step, CpuContext& cpu) {
  const std::optional<ByteLayer> layer = ByteLayer::of(step);
  if (!layer) return nullptr;
  if (!sums_fit_32_bits(step)) return lower_wide_product(*layer, cpu);
  if (layer->is_transposed) return lower_byte_transposed(*layer, cpu);
  if (CallPtr call = lower_byte_depthwise(*layer, cpu)) return call;
  if (CallPtr call = lower_byte_winograd(*layer, cpu)) return call;
  return std::make_unique<ProductCall>(*layer, cpu);
}

}  // namespace onnxplan::cpu
