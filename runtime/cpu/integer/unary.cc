// Conversions between floats and bytes, changes of scale, and tables.

#include <cmath>

#include "runtime/cpu/integer/integer_call.h"
#include "runtime/cpu/integer/lowerings.h"
#include "runtime/ops/integer/elements.h"
#include "runtime/ops/quantization/quantize.h"

namespace onnxplan::cpu {
namespace {

// Calls map(kernels, block) for blocks of the output. Where both values are dense
// they count as one long row, and so short rows still fill vectors.
template <class Map>
class MapCall final : public IntegerCall {
 public:
  MapCall(const PreparedStep& step, std::string_view method, Map map, CpuContext& cpu)
      : IntegerCall(step, method, cpu), map_(map) {}

  void run(Scratch& /*scratch*/) override {
    const PreparedValue& out = *step().output();
    const bool is_dense = step().input(0)->is_dense() && out.is_dense();
    const Grid grid = element_grid(1, is_dense ? Extent{1, out.size()} : extent_of(out));
    for_each_block(machine_.pool, grid, kByteCost,
                   [&](const Block& block) { map_(machine_.kernels, block); });
  }

  bool accepts_pitch(const PreparedValue& value) const override { return &value != step().input(1); }
  bool may_overwrite(const PreparedValue& input) const override { return &input != step().input(1); }

 private:
  Map map_;
};

template <class Map>
CallPtr map_call(const PreparedStep& step, std::string_view method, CpuContext& cpu, Map map) {
  return std::make_unique<MapCall<Map>>(step, method, map, cpu);
}

ByteInput input_at(const PreparedValue& value, const Block& block) {
  const ByteInput input = byte_input_of(value);
  return with_rows(input, from(input.rows, block));
}

class DynamicQuantizeCall final : public IntegerCall {
 public:
  DynamicQuantizeCall(const PreparedStep& step, CpuContext& cpu)
      : IntegerCall(step, "dynamic quantize", cpu) {}

  void run(Scratch& scratch) override {
    const PreparedValue& in = *step().input(0);
    const auto [low, high] = range_of(in, scratch);
    const float scale = high == low ? 1 : (high - low) / UINT8_MAX;
    step().output(1)->tensor().set(0, scale);
    step().output(2)->tensor().set(0, std::rint(-low / scale));
    const kernels::Rounding rounding{.zero_point = *step().output(2)->data<uint8_t>()};
    for_each_block(machine_.pool, element_grid(1, {1, in.size()}), kElementCost, [&](const Block& block) {
      machine_.kernels.quantize(block.extent(), from(source_of(&in), block), scale, rounding,
                                from(byte_destination_of(*step().output()), block));
    });
  }

 private:
  kernels::FloatRange range_of(const PreparedValue& in, Scratch& scratch) const {
    const size_t parts = task_count(machine_.pool, static_cast<double>(in.size()) * kByteCost);
    const std::span<kernels::FloatRange> ranges = scratch.take<kernels::FloatRange>(parts);
    machine_.pool.parallel_for(parts, [&](size_t part, size_t /*worker*/) {
      const Range elements = part_of(in.size(), 1, part, parts);
      ranges[part] = machine_.kernels.range_with_zero(in.data<float>() + elements.first, elements.count);
    });
    kernels::FloatRange whole;
    for (const kernels::FloatRange& range : ranges)
      whole = {std::min(whole.low, range.low), std::max(whole.high, range.high)};
    return whole;
  }
};

}  // namespace

CallPtr lower_byte_unary(const PreparedStep& step, CpuContext& cpu) {
  using Kernels = kernels::IntegerKernels;
  const PreparedValue* in = step.input(0);
  const PreparedValue* out = step.output();
  if (const auto* op = step.op<ops::FromFloat>()) {
    const kernels::Rounding rounding = rounding_of(op->output);
    return map_call(step, "quantize", cpu, [=](const Kernels& kernels, const Block& block) {
      kernels.quantize(block.extent(), from(source_of(in), block), op->output.scale, rounding,
                       from(byte_destination_of(*out), block));
    });
  }
  if (in == nullptr || !has_bytes(*in)) return nullptr;
  if (step.op<ops::ToFloat>() != nullptr) {
    return map_call(step, "dequantize", cpu, [=](const Kernels& kernels, const Block& block) {
      kernels.dequantize(block.extent(), input_at(*in, block), in->quantization().scale(),
                         from(destination_of(out), block));
    });
  }
  if (const auto* op = step.op<ops::Requantize>()) {
    const float scale = op->output.multiplier(in->quantization().scale());
    const kernels::Rounding rounding = rounding_of(op->output);
    return map_call(step, "requantize", cpu, [=](const Kernels& kernels, const Block& block) {
      kernels.requantize(block.extent(), input_at(*in, block), scale, rounding,
                         from(byte_destination_of(*out), block));
    });
  }
  if (step.op<ops::Lookup>() == nullptr) return nullptr;
  return map_call(step, "lookup", cpu,
                  [=, table = step.input(1)](const Kernels& kernels, const Block& block) {
                    kernels.look_up(table->data<uint8_t>(), block.extent(), input_at(*in, block).rows,
                                    from(byte_destination_of(*out), block));
                  });
}

CallPtr lower_dynamic_quantize(const PreparedStep& step, CpuContext& cpu) {
  if (step.op<ops::DynamicQuantize>() == nullptr || !is_float(*step.input(0))) return nullptr;
  return std::make_unique<DynamicQuantizeCall>(step, cpu);
}

}  // namespace onnxplan::cpu
