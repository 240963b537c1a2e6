#pragma once

#include "runtime/cpu/integer/byte_images.h"
#include "runtime/cpu/integer/column_terms.h"

namespace onnxplan::cpu {

// An IntegerConv, an IntegerConvTranspose, or an IntegerLinear as a row of pixels.
struct ByteLayer {
  // Nothing for any other step, or one that the kernels do not serve.
  static std::optional<ByteLayer> of(const PreparedStep& step);

  const PreparedStep* step = nullptr;
  const ops::IntegerOutput* output = nullptr;
  ops::Layout layout = ops::Layout::kChannelsLast;
  kernels::Window window;
  size_t batch = 1;
  kernels::PanelShape shape;
  bool is_transposed = false;

  const PreparedValue& weights() const;
  size_t channels() const { return shape.groups * shape.columns; }
  // Whether meaning() holds for every run, and may be asked before the first.
  bool is_fixed() const;
  ProductMeaning meaning() const;
};

// Reads and writes the layer's images in either layout.
class ByteLayerCall : public IntegerCall {
 public:
  void run(Scratch& scratch) final;
  bool accepts_pitch(const PreparedValue& value) const final;
  double operations() const final;

 protected:
  ByteLayerCall(const ByteLayer& layer, std::string_view method, CpuContext& cpu)
      : IntegerCall(*layer.step, method, cpu), layer_(layer), cpu_(cpu) {}

  virtual void convolve(const ByteInput& in, ByteDestination out, Scratch& scratch) = 0;

  ByteLayer layer_;

 private:
  CpuContext& cpu_;
};

// Each is null for a layer that it does not serve.
CallPtr lower_byte_depthwise(const ByteLayer& layer, CpuContext& cpu);
CallPtr lower_byte_winograd(const ByteLayer& layer, CpuContext& cpu);
CallPtr lower_byte_transposed(const ByteLayer& layer, CpuContext& cpu);

}  // namespace onnxplan::cpu
