// Depthwise convolution and pooling, with the element-wise steps after them.
#include "kernels/gpu/templates.h"
#include "runtime/gpu/lowerings/image_window.h"
#include "runtime/gpu/lowerings/lowerings.h"
#include "runtime/gpu/writer/tail.h"
#include "runtime/ops/windows/conv.h"
#include "runtime/ops/windows/pool.h"

namespace onnxplan::gpu {
namespace {

constexpr int64_t kMostUnrolledTaps = 49;
// With fewer items than this for each unit, longer runs would leave the device idle.
constexpr int64_t kItemsPerUnit = 2048;

int64_t choose_run(Launches& launches, std::string_view kind, const Sizes& box,
                   const ops::WindowAxis& across) {
  // Windows that a stride spreads apart share too few loads to pay for a run.
  const bool prefers_runs =
      across.stride == 1 && product_of(box).typical / 4 >= kItemsPerUnit * launches.device.units;
  const std::array<int64_t, 3> runs =
      prefers_runs ? std::array<int64_t, 3>{4, 2, 1} : std::array<int64_t, 3>{1, 2, 4};
  Choice choice{text("{} {}x{} taps {} stride {}", kind, product_of(box).typical / box.back().typical,
                     box.back().typical, across.kernel, across.stride)};
  for (const int64_t run : runs) choice.variants.push_back(text("run {}", run));
  return runs[launches.choose(std::move(choice))];
}

// Defines all but the arithmetic, and returns the width.
int64_t write_window(Launches& launches, Kernel& kernel, Steps steps, const ops::WindowGeometry& axes,
                     Tail& tail) {
  const PreparedValue& x = *steps.front().input(0);
  const Sizes box = sizes_of(*steps.front().output());
  kernel.read("source", x);
  define_window(kernel, steps.front(), axes, true);
  const int64_t width = tail.write(is_in_quads(x));
  const int64_t run = choose_run(launches, kernel.kind(), box, axes.back());
  const int64_t taps = axes.back().kernel * (axes.size() == 2 ? axes[0].kernel : 1);
  kernel.define("RUN", run);
  kernel.define("CHANNELS", box.back());
  kernel.define("VECTOR", width == 4 ? "float4" : "float");
  kernel.define("ALL(x)", width == 4 ? "FLOAT4(x)" : "(x)");
  kernel.define("FETCH", width == 4 ? "LOAD4" : "LOAD");
  kernel.define("UNROLL_TAPS", taps <= kMostUnrolledTaps ? "UNROLL" : "");
  kernel.define("PIXEL(index, channel)",
                text("FETCH(source, (index) * {} + channel)", kernel.number(pitch_of(x))));
  const Size lines = product_of(box.slice(0, box.size() - 2));
  kernel.cover(lines * divide_up(box[box.size() - 2], run) * divide_up(box.back(), width),
               launches.device.max_group);
  return width;
}

void write_depthwise(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const ops::Conv& op = *step.op<ops::Conv>();
  const PreparedValue& weights = *step.input(ops::kWeights);
  Kernel& kernel = launches.add("depthwise", kernels::gpu::kWindow);
  Tail tail(kernel, steps);
  tail.add_layer_terms(op.activation);
  write_window(launches, kernel, steps, op.geometry(step.input(0)->extents, weights.extents), tail);
  kernel.read("weights", weights, {.groups = 1});
  kernel.define("WEIGHT(tap, channel)",
                "FETCH(weights, ((channel >> 4) * KERNEL_Y * KERNEL_X + tap) * 16 + (channel & 15))");
  kernel.define("NOTHING", "ALL(0.0f)");
  kernel.define("TAKE(sum, pixel, weight)", "pixel * weight + sum");
  kernel.define("SUMMARY(sum, top, left)", "sum");
}

void write_pool(Steps steps, Launches& launches) {
  const ops::Pool& op = *steps.front().op<ops::Pool>();
  const bool is_max = op.kind == ops::Pool::Kind::kMax;
  Kernel& kernel = launches.add(is_max ? "max_pool" : "average_pool", kernels::gpu::kWindow);
  Tail tail(kernel, steps);
  write_window(launches, kernel, steps, op.geometry(steps.front().input(0)->extents), tail);
  kernel.define("WEIGHT(tap, channel)", "NOTHING");
  kernel.define("NOTHING", is_max ? "ALL(-INFINITY)" : "ALL(0.0f)");
  kernel.define("TAKE(sum, pixel, weight)", is_max ? "fmax(sum, pixel)" : "sum + pixel");
  if (is_max) return kernel.define("SUMMARY(sum, top, left)", "sum");
  kernel.define("TAPS_BEFORE(limit, start, A)",
                "clamp(((limit) - (start) + DILATION_##A - 1) / DILATION_##A, 0, KERNEL_##A)");
  kernel.define("TAPS(start, A)", op.count_include_pad
                                      ? "TAPS_BEFORE(INPUT_##A + PAD_AFTER_##A, start, A)"
                                      : "(TAPS_BEFORE(INPUT_##A, start, A) - TAPS_BEFORE(0, start, A))");
  kernel.define("SUMMARY(sum, top, left)", "sum / CAST(float, max(TAPS(top, Y) * TAPS(left, X), 1))");
}

}  // namespace

std::optional<Recipe> lower_depthwise(Steps upcoming) {
  const PreparedStep& step = upcoming.front();
  const auto* op = step.op<ops::Conv>();
  if (op == nullptr || !has_floats(step.input(0))) return std::nullopt;
  const PreparedValue& weights = *step.input(ops::kWeights);
  if (!weights.is_constant() || weights.extents[1] != 1 || weights.extents[0] != op->groups ||
      !is_plain_window(op->geometry(step.input(0)->extents, weights.extents), op->layout)) {
    return std::nullopt;
  }
  const int64_t taps = element_count(weights.extents) / op->groups;
  return Recipe{.steps = with_chain(upcoming),
                .method = "depthwise",
                .write = write_depthwise,
                .operations = 2 * static_cast<double>(step.output()->size()) * static_cast<double>(taps)};
}

std::optional<Recipe> lower_pool(Steps upcoming) {
  const PreparedStep& step = upcoming.front();
  const auto* op = step.op<ops::Pool>();
  if (op == nullptr || op->kind == ops::Pool::Kind::kLp || step.outputs.size() > 1 ||
      !has_floats(step.input(0)) || !is_plain_window(op->geometry(step.input(0)->extents), op->layout)) {
    return std::nullopt;
  }
  return Recipe{.steps = with_chain(upcoming), .method = "pool", .write = write_pool};
}

}  // namespace onnxplan::gpu
