// Linear resizing of one or two neighbouring axes: each output blends four pixels.

#include "runtime/cpu/integer/integer_call.h"
#include "runtime/cpu/integer/lowerings.h"
#include "runtime/ops/integer/neighbourhoods.h"

namespace onnxplan::cpu {
namespace {

using ops::IntegerResize;

constexpr size_t kTaps = 4;
constexpr int32_t kWholeOfBoth = IntegerResize::kWhole * IntegerResize::kWhole;

struct Pair {
  size_t source[2];
  int32_t weight[2];
};

std::vector<Pair> pairs_for(const ops::Resize& form, const ops::Resize::Axis& axis) {
  std::vector<Pair> pairs;
  std::vector<ops::Tap> taps(2 * static_cast<size_t>(axis.output));
  if (axis.changes()) form.fill_taps(axis, taps);
  for (size_t index = 0; index < taps.size(); index += 2) {
    if (!axis.changes()) taps[index].index = static_cast<int64_t>(index / 2);
    const int32_t second = IntegerResize::second_weight(taps[index + 1]);
    pairs.push_back({{static_cast<size_t>(taps[index].index), static_cast<size_t>(taps[index + 1].index)},
                     {IntegerResize::kWhole - second, second}});
  }
  return pairs;
}

// The tensor is [planes, down, across, channels].
class ResizeCall final : public IntegerCall {
 public:
  ResizeCall(const PreparedStep& step, const IntegerResize& op, const PerAxis<ops::Resize::Axis>& axes,
             size_t down, CpuContext& cpu)
      : IntegerCall(step, "resize", cpu),
        down_(pairs_for(op.form, axes[down])),
        across_(pairs_for(op.form, axes[down + 1])),
        input_{static_cast<size_t>(axes[down].input), static_cast<size_t>(axes[down + 1].input)},
        channels_(static_cast<size_t>(element_count(step.input(0)->extents.slice(down + 2, axes.size())))),
        wholes_(across_.size(), kWholeOfBoth),
        scales_(across_.size(), op.output.multiplier(step.input(0)->quantization().scale()) / kWholeOfBoth),
        rounding_(rounding_of(op.output)) {}

  void run(Scratch& scratch) override {
    const size_t width = across_.size();
    const PerWorker<const uint8_t*> tables(scratch, pool_, kTaps * width);
    const PerWorker<int32_t> weights(scratch, pool_, kTaps * width);
    const size_t size = step().output()->size();
    for_each_range(pool_, size / channels_ / width, static_cast<double>(size) * kElementCost,
                   [&](Range lines, size_t worker) {
                     for (size_t line = lines.first; line < lines.end(); ++line)
                       blend_line(line, tables[worker], weights[worker]);
                   });
  }

  bool accepts_pitch(const PreparedValue& value) const override {
    return is_byte(value.element) && channels_ > 1 && static_cast<size_t>(value.row_length()) == channels_;
  }

 private:
  size_t pitch_of(const PreparedValue& value) const {
    return value.is_dense() ? channels_ : static_cast<size_t>(value.pitch);
  }

  void blend_line(size_t line, const uint8_t** table, int32_t* weights) const {
    const ByteInput in = byte_input_of(*step().input(0));
    const ByteSource pixels{in.rows.data, pitch_of(*step().input(0))};
    const ByteDestination out{step().output()->data<uint8_t>(), pitch_of(*step().output())};
    const Pair& rows = down_[line % down_.size()];
    const size_t width = across_.size();
    for (size_t tap = 0; tap < kTaps; ++tap) {
      const size_t first = (line / down_.size() * input_.rows + rows.source[tap / 2]) * input_.columns;
      for (size_t x = 0; x < width; ++x) {
        table[tap * width + x] = from(pixels, first + across_[x].source[tap % 2]).data;
        weights[tap * width + x] = rows.weight[tap / 2] * across_[x].weight[tap % 2];
      }
    }
    kernels_.sum_taps({{width, channels_}, kTaps, table, in.is_signed, from(out, line * width)},
                      {in.zero_point, weights, wholes_.data(), scales_.data(), rounding_});
  }

  std::vector<Pair> down_;
  std::vector<Pair> across_;
  Extent input_;
  size_t channels_;
  std::vector<int32_t> wholes_;
  std::vector<float> scales_;  // Dividing by a power of two here or before rounds alike.
  kernels::Rounding rounding_;
};

}  // namespace

CallPtr lower_byte_resize(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<IntegerResize>();
  if (op == nullptr || !has_bytes(*step.input(0)) || step.input(0)->rank() < 2) return nullptr;
  std::vector<std::optional<Tensor>> inputs;
  for (const PreparedValue* input : step.inputs)
    inputs.push_back(input != nullptr ? std::optional(input->known_tensor()) : std::nullopt);
  const PerAxis<ops::Resize::Axis> axes = op->form.geometry(Inputs(inputs));

  size_t last = axes.size() - 1;
  while (last > 1 && !axes[last].changes()) --last;
  if (std::any_of(axes.begin(), axes.begin() + last - 1,
                  [](const ops::Resize::Axis& axis) { return axis.changes(); }))
    return nullptr;
  return std::make_unique<ResizeCall>(step, *op, axes, last - 1, cpu);
}

}  // namespace onnxplan::cpu
