// Gather, Pad and Resize: each element of the output works out where in the input to look.
#include <algorithm>
#include <utility>

#include "kernels/gpu/templates.h"
#include "runtime/gpu/lowerings/lowerings.h"
#include "runtime/gpu/writer/lines.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/movement/pad.h"
#include "runtime/ops/sampling/resize.h"

namespace onnxplan::gpu {
namespace {

Kernel& add_lookup(Launches& launches, std::string_view kind, const PreparedStep& step) {
  Kernel& kernel = launches.add(kind, kernels::gpu::kEachItem);
  kernel.read("source", *step.input(0));
  kernel.write("result", *step.output());
  kernel.cover(product_of(sizes_of(*step.output())), launches.device.max_group);
  return kernel;
}

std::string coordinate(Kernel& kernel, const Sizes& box, size_t axis) {
  Sizes strides(box.size(), 0);
  strides[axis] = 1;
  return kernel.offset("item", box, strides);
}

void write_gather(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const size_t axis = normalize_axis(step.op<ops::Gather>()->axis, step.input(0)->rank());
  const Lines lines = lines_of(*step.input(0), axis, axis + 1);
  Kernel& kernel = add_lookup(launches, "gather", step);
  kernel.read("indices", *step.input(1));
  kernel.define("LENGTH", lines.length);
  kernel.define("INNER", lines.inner);
  kernel.define("PICKS", product_of(sizes_of(*step.input(1))));
  kernel.define("WORK",
                "const int index = CAST(int, LOAD(indices, item / INNER % PICKS));\n"
                "const int line = item / INNER / PICKS * LENGTH + (index < 0 ? index + LENGTH : index);\n"
                "STORE(result, item, LOAD(source, line * INNER + item % INNER));");
}

PerAxis<ops::Pad::Margin> margins_of(const PreparedStep& step) {
  const Tensor axes = step.input(3) != nullptr ? step.input(3)->known_tensor() : Tensor{};
  return ops::Pad::margins(step.input(0)->rank(), step.input(1)->known_tensor(),
                           step.input(3) ? &axes : nullptr);
}

// Where position `at` finds its element on an axis of length `n`.
std::string_view fold_formula(ops::Pad::Mode mode) {
  using enum ops::Pad::Mode;
  if (mode == kWrap) return "(((at) % n + n) % n)";
  if (mode == kReflect) return "(n - 1 - CAST(int, abs(CAST(int, abs(at)) % max(2 * n - 2, 1) - (n - 1))))";
  return "clamp(at, 0, n - 1)";
}

void write_pad(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const ops::Pad::Mode mode = step.op<ops::Pad>()->mode;
  const Sizes input = sizes_of(*step.input(0));
  const Sizes strides = strides_of(*step.input(0));
  const auto margins = margins_of(step);
  Kernel& kernel = add_lookup(launches, "pad", step);
  kernel.define("FOLD(at, n)", std::string(fold_formula(mode)));
  std::string work = "int index = 0;\nbool is_inside = true;\n";
  for (size_t axis = 0; axis < input.size(); ++axis) {
    const std::string own = coordinate(kernel, sizes_of(*step.output()), axis);
    const std::string before = kernel.number(Size::varying(margins[axis].before));
    const std::string length = kernel.number(input[axis]);
    work += text("const int at{0} = {1} - {2};\nindex += FOLD(at{0}, {3}) * {4};\n", axis, own, before,
                 length, kernel.number(strides[axis]));
    if (mode == ops::Pad::Mode::kConstant)
      work += text("is_inside = is_inside && at{0} >= 0 && at{0} < {1};\n", axis, length);
  }
  const bool has_filler = mode == ops::Pad::Mode::kConstant && step.input(2) && step.input(2)->size() == 1;
  if (has_filler) kernel.read("filler", *step.input(2));
  kernel.define("WORK", text("{}STORE(result, item, is_inside ? LOAD(source, index) : {});", work,
                             has_filler ? "LOAD(filler, 0)" : "0"));
}

// The taps come from the operator's own tables, so every mode and transform rounds as on the CPU.
void write_resize(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const ops::Resize& op = *step.op<ops::Resize>();
  std::vector<std::optional<Tensor>> inputs;
  inputs.reserve(step.inputs.size());
  for (const PreparedValue* input : step.inputs)
    inputs.push_back(input ? std::optional(input->known_tensor()) : std::nullopt);
  const auto axes = op.geometry(Inputs(inputs));
  const Sizes box = sizes_of(*step.output());
  Sizes strides = strides_of(*step.input(0));
  Kernel& kernel = add_lookup(launches, "resize", step);

  std::vector<int32_t> indices{0};  // Never empty.
  std::vector<float> weights{0};
  std::string loops;
  std::string weight = "1.0f";
  std::string index;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (!axes[axis].changes()) continue;
    const auto count = static_cast<int64_t>(op.tap_count(axes[axis]));
    const std::string taps = kernel.number(op.antialias ? Size::varying(count) : count);
    const std::string start = kernel.number(Size::varying(std::ssize(indices)));
    const std::string first = text("{} + {} * {}", start, coordinate(kernel, box, axis), taps);
    loops += text("for (int t{0} = {1}; t{0} < {1} + {2}; ++t{0})\n", axis, first, taps);
    weight += text(" * LOAD(weights, t{})", axis);
    index += text(" + LOAD(indices, t{}) * {}", axis, kernel.number(std::exchange(strides[axis], 0)));
    std::vector<ops::Tap> table(static_cast<size_t>(axes[axis].output * count));
    op.fill_taps(axes[axis], table);
    for (const ops::Tap& tap : table) {
      indices.push_back(static_cast<int32_t>(tap.index));
      weights.push_back(op.mode == ops::Resize::Mode::kNearest ? 1 : static_cast<float>(tap.weight));
    }
  }
  kernel.read_table("indices", ElementType::kI32, std::as_bytes(std::span(indices)));
  kernel.read_table("weights", ElementType::kF32, std::as_bytes(std::span(weights)));
  kernel.define("WORK",
                text("float sum = 0.0f;\n{}{{ const float weight = {};\n"
                     "if (weight != 0.0f) sum += weight * LOAD(source, {}{}); }}\nSTORE(result, item, sum);",
                     loops, weight, kernel.offset("item", box, strides), index));
}

Recipe lookup_recipe(Steps upcoming, std::string_view method, decltype(Recipe::write) write) {
  Recipe recipe{
      .steps = upcoming.first(1), .method = method, .write = write, .dense = {upcoming.front().output()}};
  for (const PreparedValue* input : upcoming.front().inputs) recipe.dense.push_back(input);
  return recipe;
}

}  // namespace

std::optional<Recipe> lower_gather(Steps upcoming) {
  const PreparedStep& step = upcoming.front();
  const auto* op = step.op<ops::Gather>();
  if (op == nullptr || step.input(0)->size() == 0) return std::nullopt;
  Recipe recipe = lookup_recipe(upcoming, "gather", write_gather);
  recipe.indices = step.input(1);
  recipe.indexed_length = step.input(0)->extents[normalize_axis(op->axis, step.input(0)->rank())];
  return recipe;
}

std::optional<Recipe> lower_pad(Steps upcoming) {
  const PreparedStep& step = upcoming.front();
  if (step.op<ops::Pad>() == nullptr || !has_floats(step.input(0)) || step.input(1)->known == nullptr ||
      (step.input(3) != nullptr && step.input(3)->known == nullptr)) {
    return std::nullopt;
  }
  const auto margins = margins_of(step);
  const auto crops = [](const ops::Pad::Margin& margin) { return margin.before < 0 || margin.after < 0; };
  if (std::any_of(margins.begin(), margins.end(), crops)) return std::nullopt;
  return lookup_recipe(upcoming, "pad", write_pad);
}

std::optional<Recipe> lower_resize(Steps upcoming) {
  const PreparedStep& step = upcoming.front();
  const auto* op = step.op<ops::Resize>();
  if (op == nullptr || op->transform == ops::Resize::Transform::kCrop || !has_floats(step.input(0)))
    return std::nullopt;
  return lookup_recipe(upcoming, "resize", write_resize);
}

}  // namespace onnxplan::gpu
