#include <cstring>

#include "runtime/cpu/calls/kernel_call.h"
#include "runtime/cpu/float/lowerings.h"
#include "runtime/ops/sampling/resize.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::cpu {
namespace {

using ops::Resize;

// Where each output along one axis comes from.
struct AxisTable {
  AxisTable(const Resize& op, const Resize::Axis& axis)
      : input(static_cast<size_t>(axis.input)),
        output(static_cast<size_t>(axis.output)),
        taps(op.tap_count(axis)) {
    std::vector<ops::Tap> table(output * taps);
    op.fill_taps(axis, table);
    for (const ops::Tap& tap : table) {
      sources.push_back(static_cast<size_t>(tap.index));
      weights.push_back(static_cast<float>(tap.weight));
    }
  }

  size_t input;
  size_t output;
  size_t taps;
  std::vector<size_t> sources;
  std::vector<float> weights;
};

// The tensor as [planes, down, across, depth], of which only the middle two change. Channels are the planes
// in one layout and the depth in the other.
struct ResizeTables {
  size_t planes;
  size_t depth;
  AxisTable down;
  AxisTable across;

  size_t lines() const { return planes * down.output; }
  size_t line_length() const { return across.output * depth; }
  size_t source_line(size_t line, size_t tap) const {
    return line / down.output * down.input + down.sources[line % down.output * down.taps + tap];
  }
  double cost() const { return static_cast<double>(lines() * line_length() * down.taps) * kElementCost; }
};

// Nearest neighbours, of any type.
class PickCall final : public Call {
 public:
  PickCall(const PreparedStep& step, ResizeTables tables, CpuContext& cpu)
      : Call(step, "pick"), tables_(std::move(tables)), pool_(cpu.pool) {}

  void run(Scratch& /*scratch*/) override {
    const PreparedValue& in = *step().input(0);
    const PreparedValue& out = *step().output();
    const size_t width = size_of(in.element);
    const size_t bytes = tables_.depth * width;
    const size_t in_step = in.is_dense() ? bytes : static_cast<size_t>(in.pitch) * width;
    const size_t out_step = out.is_dense() ? bytes : static_cast<size_t>(out.pitch) * width;
    const size_t line_bytes = tables_.across.output * out_step;
    for_each_range(pool_, tables_.lines(), tables_.cost(), [&](Range lines, size_t /*worker*/) {
      size_t previous = SIZE_MAX;
      for (size_t line = lines.first; line < lines.end(); ++line) {
        const size_t source = tables_.source_line(line, 0);
        const std::byte* from = in.data() + source * tables_.across.input * in_step;
        std::byte* to = out.data() + line * line_bytes;
        if (std::exchange(previous, source) == source && out_step == bytes) {
          std::memcpy(to, to - line_bytes, line_bytes);
        } else if (bytes == 1) {
          pick(from, in_step, to, out_step, 1);
        } else if (bytes == 4) {
          pick(from, in_step, to, out_step, 4);
        } else {
          pick(from, in_step, to, out_step, bytes);
        }
      }
    });
  }

  bool accepts_pitch(const PreparedValue& value) const override {
    const bool is_image = &value == step().input(0) || &value == step().output();
    return is_image && tables_.depth > 1 && std::cmp_equal(tables_.depth, value.row_length());
  }

 private:
  // Inlined, so that a constant `bytes` makes the copy one instruction.
  [[gnu::always_inline]] void pick(const std::byte* from, size_t in_step, std::byte* to, size_t out_step,
                                   size_t bytes) const {
    for (const size_t source : tables_.across.sources) {
      std::memcpy(to, from + source * in_step, bytes);
      to += out_step;
    }
  }

  ResizeTables tables_;
  ThreadPool& pool_;
};

// Resizes each input line across once, into a ring of lines, and blends those downwards.
class InterpolateCall final : public FloatCall {
 public:
  InterpolateCall(const PreparedStep& step, ResizeTables tables, CpuContext& cpu)
      : FloatCall(step, "blend", cpu), tables_(std::move(tables)) {}

  void run(Scratch& scratch) override {
    const AxisTable& down = tables_.down;
    const size_t length = tables_.line_length();
    const PerWorker<float> rings(scratch, pool_, down.taps * length);
    const PerWorker<size_t> notes(scratch, pool_, 2 * down.taps);
    for_each_range(pool_, tables_.lines(), tables_.cost(), [&](Range lines, size_t worker) {
      size_t* held = notes[worker];  // The input line in each slot of the ring.
      size_t* slots = held + down.taps;
      std::fill_n(held, down.taps, SIZE_MAX);
      for (size_t line = lines.first; line < lines.end(); ++line) {
        float* to = step().output()->data<float>() + line * length;
        if (down.taps == 1) {
          resize_across(line, to);
          continue;
        }
        for (size_t tap = 0; tap < down.taps; ++tap) {
          const size_t source = tables_.source_line(line, tap);
          const size_t slot = slots[tap] = source % down.taps;
          if (std::exchange(held[slot], source) != source)
            resize_across(source, rings[worker] + slot * length);
        }
        const float* weights = &down.weights[line % down.output * down.taps];
        kernels_.blend({{1, length}, down.taps, slots, weights, {rings[worker], length}, {to, length}});
      }
    });
  }

 private:
  void resize_across(size_t line, float* to) const {
    const AxisTable& across = tables_.across;
    const size_t depth = tables_.depth;
    const float* from = step().input(0)->data<float>() + line * across.input * depth;
    kernels_.blend({{across.output, depth},
                    across.taps,
                    across.sources.data(),
                    across.weights.data(),
                    {from, depth},
                    {to, depth}});
  }

  ResizeTables tables_;
};

std::optional<ResizeTables> tables_for(const Resize& op, const PreparedStep& step) {
  std::array<std::optional<Tensor>, Resize::kSignature.max_inputs> inputs;
  for (size_t at = 0; at < step.inputs.size(); ++at) {
    if (step.input(at) != nullptr) inputs[at] = step.input(at)->known_tensor();
  }
  const PerAxis<Resize::Axis> axes = op.geometry(Inputs(inputs));
  size_t across = axes.size() - 1;
  while (across > 0 && !axes[across].changes()) --across;
  for (size_t at = 0; at + 1 < across; ++at) {
    if (axes[at].changes()) return std::nullopt;
  }
  const Resize::Axis down = across > 0 ? axes[across - 1] : Resize::Axis{};
  const AxisSplit split = split_at(step.input(0)->extents, across);
  return ResizeTables{static_cast<size_t>(split.outer / down.input),
                      static_cast<size_t>(split.inner),
                      {op, down},
                      {op, axes[across]}};
}

}  // namespace

CallPtr lower_resize(const PreparedStep& step, CpuContext& cpu) {
  const auto* op = step.op<Resize>();
  // A crop's region decides no shape, and so may change from run to run.
  if (op == nullptr || op->transform == Resize::Transform::kCrop) return nullptr;
  const bool picks = op->mode == Resize::Mode::kNearest;
  if (!picks && !is_float(*step.input(0))) return nullptr;
  std::optional<ResizeTables> tables = tables_for(*op, step);
  if (!tables) return nullptr;
  if (picks) return std::make_unique<PickCall>(step, *std::move(tables), cpu);
  return std::make_unique<InterpolateCall>(step, *std::move(tables), cpu);
}

}  // namespace onnxplan::cpu
