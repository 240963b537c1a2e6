// Resize. The taps come from the operator's own tables, so every mode and transform rounds as on the CPU.
#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/gpu/templates.h"
#include "runtime/gpu/lowerings/lowerings.h"
#include "runtime/ops/integer/neighbourhoods.h"

namespace onnxplan::gpu {
namespace {

using ops::IntegerResize;
using ops::Resize;

// The tables of the axes that change, and nested loops that visit one output's taps.
struct Taps {
  std::vector<int32_t> indices{0};  // Never empty.
  std::vector<float> weights{0};    // Whole numbers for an IntegerResize.
  std::string loops;
  std::string weight = "1.0f";
  std::string index;
  int axes = 0;
};

std::vector<ops::Tap> table_of(const PreparedStep& step, const Resize& op, const Resize::Axis& axis) {
  std::vector<ops::Tap> table(static_cast<size_t>(axis.output) * op.tap_count(axis));
  op.fill_taps(axis, table);
  for (size_t at = 0; step.op<IntegerResize>() != nullptr && at < table.size(); at += 2) {
    table[at + 1].weight = IntegerResize::second_weight(table[at + 1]);
    table[at].weight = IntegerResize::kWhole - table[at + 1].weight;
  }
  return table;
}

PerAxis<Resize::Axis> axes_of(const PreparedStep& step) {
  return form_of<Resize, IntegerResize>(step)->geometry(Inputs(known_inputs(step)));
}

// `width` elements of the last axis, which then does not change, go together.
Taps write_taps(Kernel& kernel, const PreparedStep& step, int64_t width) {
  const Resize& op = *form_of<Resize, IntegerResize>(step);
  const auto axes = axes_of(step);
  const Sizes box = sizes_of(*step.output());
  const std::string position = text("item * {}", width);
  Sizes strides = strides_of(*step.input(0));
  Taps taps;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (!axes[axis].changes()) continue;
    const auto count = static_cast<int64_t>(op.tap_count(axes[axis]));
    const std::string length = op.antialias ? kernel.integer(count) : kernel.number(count);
    const std::string start = kernel.integer(std::ssize(taps.indices));
    const std::string first = text("{} + {} * {}", start, kernel.coordinate(position, box, axis), length);
    taps.loops += text("for (int t{0} = {1}; t{0} < {1} + {2}; ++t{0})\n", axis, first, length);
    taps.weight += text(" * load_weights(t{})", axis);
    taps.index += text("load_indices(t{}) * {} + ", axis, kernel.number(std::exchange(strides[axis], 0)));
    ++taps.axes;
    for (const ops::Tap& tap : table_of(step, op, axes[axis])) {
      taps.indices.push_back(static_cast<int32_t>(tap.index));
      taps.weights.push_back(static_cast<float>(tap.weight));
    }
  }
  taps.index += kernel.offset(position, box, strides);
  kernel.read_table("indices", taps.indices);
  if (op.mode != Resize::Mode::kNearest) kernel.read_table("weights", taps.weights);
  return taps;
}

std::string blend_bytes(Kernel& kernel, const PreparedStep& step, const Taps& taps, int64_t width) {
  const ops::IntegerOutput& output = step.op<IntegerResize>()->output;
  const Quantization& quantization = step.input(0)->quantization();
  const std::string steps = text("CAST(float, x) * {} * {}",
                                 literal(static_cast<float>(std::pow(IntegerResize::kWhole, -taps.axes))),
                                 kernel.real(output.multiplier(quantization.scale())));
  kernel.define("BYTE(x)", rounded(kernel, output, steps));
  return text("{} sum = {};\n{}sum += CAST(int, {}) * (load_source({}) - {});\nstore_result(item * {}, {});",
              type_name(ElementType::kI32, width), width == 4 ? "INT4(0)" : "0", taps.loops, taps.weight,
              taps.index, kernel.integer(quantization.zero_point()), width,
              width == 4 ? "INT4(BYTE(sum.x), BYTE(sum.y), BYTE(sum.z), BYTE(sum.w))" : "BYTE(sum)");
}

std::string blend_floats(const Taps& taps, int64_t width) {
  return text(
      "{} sum = {};\n{}{{ const float weight = {};\nif (weight != 0.0f) sum += weight * load_source({}); }}\n"
      "store_result(item * {}, sum);",
      type_name(ElementType::kF32, width), width == 4 ? "FLOAT4(0.0f)" : "0.0f", taps.loops, taps.weight,
      taps.index, width);
}

void write_resize(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const PreparedValue& x = *step.input(0);
  const bool picks = form_of<Resize, IntegerResize>(step)->mode == Resize::Mode::kNearest;
  const int64_t width =
      is_in_quads(x) && is_in_quads(*step.output()) && !axes_of(step).back().changes() ? 4 : 1;
  const Access access{width, picks ? std::optional(bits_of(x.element)) : std::nullopt};
  Kernel& kernel = launches.add("resize", kernels::gpu::kEachItem);
  kernel.read("source", &x, access);
  kernel.write("result", step.output(), access);
  kernel.cover(divide_up(product_of(sizes_of(*step.output())), width), launches.device.max_group);
  const Taps taps = write_taps(kernel, step, width);
  kernel.define("WORK",
                picks ? text("{}store_result(item * {}, load_source({}));", taps.loops, width, taps.index)
                : is_float(x.element) ? blend_floats(taps, width)
                                      : blend_bytes(kernel, step, taps, width));
}

}  // namespace

std::optional<Recipe> lower_resize(Steps upcoming) {
  const PreparedStep& step = upcoming.front();
  const Resize* op = form_of<Resize, IntegerResize>(step);
  if (op == nullptr || op->transform == Resize::Transform::kCrop || step.input(0)->size() == 0)
    return std::nullopt;
  Recipe recipe = dense_recipe(upcoming, "resize", write_resize);
  recipe.has_small_kernels = true;
  recipe.loop_rounds = 2;
  int changing = 0;
  for (const Resize::Axis& axis : axes_of(step)) {
    if (!axis.changes()) continue;
    recipe.loop_rounds *= static_cast<int64_t>(op->tap_count(axis));
    ++changing;
  }
  const bool serves = step.op<IntegerResize>() != nullptr
                          ? changing <= 2  // With more, the sum would pass 32 bits.
                          : op->mode == Resize::Mode::kNearest || has_floats(step.input(0));
  return serves ? std::optional(recipe) : std::nullopt;
}

bool resize_takes_half(const Program& /*program*/, const Step& step) {
  const auto* resize = step.op.as<ops::Resize>();
  return resize != nullptr && resize->transform != ops::Resize::Transform::kCrop;
}

}  // namespace onnxplan::gpu
