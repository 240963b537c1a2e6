// Softmax, means and maxima over a run of neighbouring axes.

#include "runtime/cpu/calls/lines.h"
#include "runtime/cpu/integer/integer_call.h"
#include "runtime/cpu/integer/lowerings.h"
#include "runtime/cpu/integer/wide_sums.h"
#include "runtime/ops/integer/neighbourhoods.h"
#include "runtime/schedule/sum_range.h"

namespace onnxplan::cpu {
namespace {

// Softmax's kernel takes rows and a mean's takes columns. Lines that lie the other way are transposed, a
// block at a time.
class LinesCall : public IntegerCall {
 protected:
  LinesCall(const PreparedStep& step, std::string_view method, const Lines& lines, CpuContext& cpu)
      : IntegerCall(step, method, cpu), lines_(lines) {}

  // Calls work(block, its extent, its bytes, room for as many), the last three as the kernel wants them.
  void for_each_lines(bool wants_rows, Scratch& scratch, const auto& work) const {
    const Grid& grid = lines_.grid;
    const bool turns = wants_rows != lines_.are_rows;
    const size_t largest = divide_up(grid.extent.rows, grid.parts.rows) *
                           std::min(grid.extent.columns, divide_up(grid.extent.columns, grid.parts.columns) +
                                                             2 * grid.step.columns);
    const PerWorker<uint8_t> copies(scratch, pool_, turns ? largest : 0);
    const PreparedValue& x = *step().input(0);
    const ByteInput in = byte_input_of(x);
    const double cost = static_cast<double>(x.size()) * (wants_rows ? 8 * kElementCost : kByteCost);
    for_each_range(pool_, grid.size(), cost, [&](Range blocks, size_t worker) {
      for (size_t index = blocks.first; index < blocks.end(); ++index) {
        const Block block = grid.block(index);
        const ByteSource rows = lines_.locate(in.rows, x, block);
        if (!turns) {
          work(block, block.extent(), with_rows(in, rows), ByteDestination{});
          continue;
        }
        const ByteDestination copy{copies[worker], block.rows.count};
        kernels_.transpose(block.extent(), rows, copy);
        work(block, Extent{block.columns.count, block.rows.count}, with_rows(in, {copy.data, copy.pitch}),
             copy);
      }
    });
  }

  // Where a block's results go, if each line has one.
  size_t first_result(const Block& block) const {
    return lines_.are_rows ? block.rows.first
                           : block.matrix * lines_.grid.extent.columns + block.columns.first;
  }

  Lines lines_;
};

class SoftmaxCall final : public LinesCall {
 public:
  SoftmaxCall(const PreparedStep& step, const ops::IntegerSoftmax& op, const Lines& lines, CpuContext& cpu)
      : LinesCall(step, "softmax", lines, cpu), output_(op.output) {}

  void run(Scratch& scratch) override {
    const PreparedValue& y = *step().output();
    for_each_lines(true, scratch,
                   [&](const Block& block, Extent extent, const ByteInput& in, ByteDestination copy) {
                     const ByteDestination out = lines_.locate(byte_destination_of(y), y, block);
                     kernels_.softmax({extent, in, step().input(1)->data<int32_t>(), output_.scale,
                                       rounding_of(output_), lines_.are_rows ? out : copy});
                     if (!lines_.are_rows) kernels_.transpose(extent, in.rows, out);
                   });
  }

  bool accepts_pitch(const PreparedValue& value) const override { return lines_.has_rows_of(value); }
  bool may_overwrite(const PreparedValue& /*input*/) const override { return true; }

 private:
  const ops::IntegerOutput& output_;
};

class MeanCall final : public LinesCall {
 public:
  MeanCall(const PreparedStep& step, const ops::IntegerMean& op, const Lines& lines, CpuContext& cpu)
      : LinesCall(step, "mean", lines, cpu),
        scale_(
            op.output.multiplier(step.input(0)->quantization().scale() / static_cast<float>(lines.length))),
        rounding_(rounding_of(op.output)) {}

  void run(Scratch& scratch) override {
    auto* out = step().output()->data<uint8_t>();
    for_each_lines(false, scratch,
                   [&](const Block& block, Extent extent, const ByteInput& in, ByteDestination /*copy*/) {
                     kernels_.sum_columns(extent, in, scale_, rounding_, out + first_result(block));
                   });
  }

  bool accepts_pitch(const PreparedValue& value) const override {
    return &value == step().input(0) && lines_.has_rows_of(value);
  }

 private:
  float scale_;
  kernels::Rounding rounding_;
};

// Global max pooling: each row is a tap of one window.
class MaxCall final : public LinesCall {
 public:
  MaxCall(const PreparedStep& step, const Lines& lines, CpuContext& cpu)
      : LinesCall(step, "max", lines, cpu) {}

  void run(Scratch& scratch) override {
    auto* out = step().output()->data<uint8_t>();
    for_each_lines(false, scratch,
                   [&](const Block& block, Extent extent, const ByteInput& in, ByteDestination /*copy*/) {
                     uint8_t* largest = out + first_result(block);
                     std::copy_n(in.rows.data, extent.columns, largest);
                     for (size_t row = 1; row < extent.rows; row += kRowsAtOnce) {
                       take_in({in.rows.data + row * in.rows.pitch, in.rows.pitch},
                               {std::min(kRowsAtOnce, extent.rows - row), extent.columns}, in.is_signed,
                               largest);
                     }
                   });
  }

 private:
  static constexpr size_t kRowsAtOnce = 64;

  void take_in(ByteSource rows, Extent extent, bool is_signed, uint8_t* largest) const {
    std::array<const uint8_t*, kRowsAtOnce + 1> table{largest};
    for (size_t row = 0; row < extent.rows; ++row) table[row + 1] = rows.data + row * rows.pitch;
    kernels_.max_taps({{1, extent.columns}, extent.rows + 1, table.data(), is_signed, {largest}});
  }
};

// The compiler's tables are positive at their start and nowhere negative, which keeps NaN out of the kernel.
bool has_sound_powers(const PreparedValue& table) {
  if (table.known == nullptr) return false;
  const std::span<const int32_t> powers = table.known_tensor().view<int32_t>();
  return powers[0] > 0 && *std::min_element(powers.begin(), powers.end()) >= 0;
}

}  // namespace

CallPtr lower_byte_softmax(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::IntegerSoftmax>();
  if (op == nullptr || !has_sound_powers(*step.input(1))) return nullptr;
  const Extents& x = step.input(0)->extents;
  const size_t axis = normalize_axis(op->axis, x.size());
  return std::make_unique<SoftmaxCall>(step, *op, Lines(x, axis, op->through_last_axis ? x.size() : axis + 1),
                                       cpu);
}

CallPtr lower_byte_max(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::Reduce>();
  if (op == nullptr || op->kind != ops::Reduce::Kind::kMax || !has_bytes(*step.input(0))) return nullptr;
  const std::optional<Lines> lines = Lines::reduced_by(*op, step);
  return lines ? std::make_unique<MaxCall>(step, *lines, cpu) : nullptr;
}

CallPtr lower_byte_mean(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<ops::IntegerMean>();
  if (op == nullptr || !has_bytes(*step.input(0))) return nullptr;
  const std::optional<Lines> lines = Lines::reduced_by(op->form, step);
  if (lines && !sums_fit_32_bits(step)) return lower_wide_mean(step, *lines, cpu);
  return lines ? std::make_unique<MeanCall>(step, *op, *lines, cpu) : nullptr;
}

}  // namespace onnxplan::cpu
