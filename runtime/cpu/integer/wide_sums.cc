#include "runtime/cpu/integer/wide_sums.h"

#include <cstring>

#include "runtime/cpu/integer/methods.h"
#include "runtime/ops/integer/layers.h"
#include "runtime/ops/integer/neighbourhoods.h"

namespace onnxplan::cpu {
namespace {

using kernels::kQuad;
using kernels::kQuadBytes;

int32_t centred(const ByteInput& in, uint8_t byte) {
  return (in.is_signed ? static_cast<int8_t>(byte) : byte) - in.zero_point;
}

// One row times one panel's weights, as they are stored.
struct PanelSums {
  PanelSums(const ByteInput& in, const uint8_t* row, size_t depth, const int8_t* weights) {
    // Few enough that 32 bits hold their products, wherever the zero point lies.
    constexpr size_t kStretch = 4096 * kQuad;
    for (size_t first = 0; first < depth; first += kStretch) {
      std::array<int32_t, kQuadBytes> parts{};
      for (size_t at = first; at < std::min(depth, first + kStretch); at += kQuad, weights += kQuadBytes) {
        std::array<int16_t, kQuad> quad{};
        for (size_t index = 0; index < std::min(kQuad, depth - at); ++index)
          of_row += quad[index] = static_cast<int16_t>(centred(in, row[at + index]));
        for (size_t column = 0; column < kQuadBytes; column += kQuad) {
          for (size_t index = 0; index < kQuad; ++index)
            parts[column + index] += quad[index] * weights[column + index];
        }
      }
      for (size_t index = 0; index < kQuadBytes; ++index) products[index / kQuad] += parts[index];
    }
  }

  std::array<int64_t, kPanelWidth> products{};
  int64_t of_row = 0;
};

// A block's rows count pairs of a panel and a row of the input.
class WideProduct final : public Method {
 public:
  WideProduct(const Layer& layer, CpuContext& cpu)
      : Method(layer, cpu), panels_(reinterpret_cast<const int8_t*>(byte_panels(layer, cpu))) {}

  static bool fits(const Layer& layer, const CpuContext& /*cpu*/) {
    return layer.step->op<ops::IntegerLinear>() != nullptr && layer.weights().is_constant();
  }

  Tasks begin(Rows /*in*/, Scratch& /*scratch*/) override {
    return {row_grid(cpu_.pool, {layer_.panel_shape().panels() * layer_.batch, 1}, 1,
                     2 * layer_.multiply_adds())};
  }

  void compute(const Images& images, const Block& block, std::byte* /*memory*/) const override {
    const ProductMeaning meaning = meaning_of(layer_);
    for (size_t index = block.rows.first; index < block.rows.end(); ++index) {
      const size_t row = index % layer_.batch;
      const size_t panel = index / layer_.batch;
      const PanelSums sums(meaning.in, images.in.from(row).as<ByteSource>().data, layer_.inputs,
                           panels_ + panel * kernels::byte_panel_size(layer_.inputs) + kQuadBytes);
      for (size_t column = panel * kPanelWidth; column < std::min(layer_.columns, (panel + 1) * kPanelWidth);
           ++column)
        store(meaning, sums, column, images.out.from(row).as<ByteDestination>().data);
    }
  }

 private:
  static void store(const ProductMeaning& meaning, const PanelSums& sums, size_t column, uint8_t* row) {
    const int32_t zero_point =
        meaning.weights_at(column).zero_point - (meaning.signed_weights ? 0 : kernels::kTopBit);
    const int64_t sum = sums.products[column % kPanelWidth] - zero_point * sums.of_row +
                        (meaning.bias != nullptr ? meaning.bias[column] : 0);
    if (is_byte(meaning.output->element)) {
      row[column] = static_cast<uint8_t>(meaning.output->requantize(sum, meaning.scale_at(column)));
      return;
    }
    const float product = static_cast<float>(sum) * meaning.scale_at(column);
    const float result = meaning.float_bias != nullptr ? product + meaning.float_bias[column] : product;
    std::memcpy(row + column * sizeof(float), &result, sizeof(float));
  }

  const int8_t* panels_;
};

class WideMeanCall final : public IntegerCall {
 public:
  WideMeanCall(const PreparedStep& step, const Lines& lines, CpuContext& cpu)
      : IntegerCall(step, "wide mean", cpu),
        output_(step.op<ops::IntegerMean>()->output),
        length_(lines.length),
        inner_(lines.are_rows ? 1 : lines.grid.extent.columns) {}

  void run(Scratch& /*scratch*/) override {
    const PreparedValue& x = *step().input(0);
    const PreparedValue& y = *step().output();
    const ByteInput in = byte_input_of(x);
    const float multiplier = output_.multiplier(x.quantization().scale() / static_cast<float>(length_));
    for_each_range(pool_, y.size(), static_cast<double>(x.size()) * kElementCost, [&](Range range, size_t) {
      for (size_t line = range.first; line < range.end(); ++line) {
        const uint8_t* bytes = in.rows.data + line / inner_ * length_ * inner_ + line % inner_;
        int64_t sum = 0;
        for (size_t at = 0; at < length_; ++at) sum += centred(in, bytes[at * inner_]);
        y.data<uint8_t>()[line] = static_cast<uint8_t>(output_.requantize(sum, multiplier));
      }
    });
  }

 private:
  const ops::IntegerOutput& output_;
  size_t length_;
  size_t inner_;  // From one element of a line to the next.
};

}  // namespace

const MethodRow kWideProductMethod{"wide gemm", Layer::Kind::kProduct,   0, WideProduct::fits,
                                   costs<100>,  make_method<WideProduct>};

CallPtr lower_wide_mean(const PreparedStep& step, const Lines& lines, CpuContext& cpu) {
  return std::make_unique<WideMeanCall>(step, lines, cpu);
}

}  // namespace onnxplan::cpu
