// Reshapes, Transpose, Expand, Tile, Slice, Concat and Split, of any element type, as strided copies.
#include <algorithm>

#include "kernels/gpu/templates.h"
#include "runtime/gpu/lowerings/lowerings.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/rearrange.h"
#include "runtime/ops/movement/slice.h"
#include "runtime/ops/movement/transpose.h"

namespace onnxplan::gpu {
namespace {

// A way through a value's elements.
struct Walk {
  const PreparedValue* value = nullptr;
  Sizes strides;
  int64_t start = 0;
};

Walk whole(const PreparedValue* value) { return {value, strides_of(*value)}; }

bool walks_in_quads(const Walk& walk) {
  return is_in_quads(*walk.value) && walk.strides.back().is(1) && walk.start % 4 == 0;
}

Kernel& add_copier(Launches& launches, const PreparedValue* from, const PreparedValue* to, int64_t width) {
  Kernel& kernel = launches.add("copy", kernels::gpu::kEachItem);
  kernel.allow_in_place();
  kernel.read("source", from, {width, bits_of(from->element)});
  kernel.write("result", to, {width, bits_of(to->element)});
  return kernel;
}

void add_copy(Launches& launches, const Sizes& box, const Walk& from, const Walk& to) {
  if (product_of(box).value == 0) return;
  const bool in_quads =
      !box.empty() && box.back().is_multiple_of(4) && walks_in_quads(from) && walks_in_quads(to);
  const int64_t width = in_quads ? 4 : 1;
  Kernel& kernel = add_copier(launches, from.value, to.value, width);
  // With the starts as arguments, parts of one shape share a kernel.
  const auto index = [&](const Walk& walk) {
    const std::string start = kernel.integer(walk.start);
    return text("{} + {}", start, kernel.offset(text("item * {}", width), box, walk.strides));
  };
  kernel.define("FROM", index(from));
  kernel.define("WORK", text("store_result({}, load_source(FROM));", index(to)));
  kernel.cover(divide_up(product_of(box), width), launches.device.max_group);
}

void write_tile(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const Sizes lengths = sizes_of(*step.input(0));
  const Sizes strides = strides_of(*step.input(0));
  const Sizes box = sizes_of(*step.output());
  Kernel& kernel = add_copier(launches, step.input(0), step.output(), 1);
  std::string from = "0";
  for (size_t axis = 0; axis < box.size(); ++axis) {
    from += text(" + {}", kernel.coordinate("item", box, axis));
    from += text(" % {}", kernel.number(lengths[axis]));
    from += text(" * {}", kernel.number(strides[axis]));
  }
  kernel.define("WORK", text("store_result({}, load_source({}));",
                             kernel.offset("item", box, strides_of(*step.output())), from));
  kernel.cover(product_of(box), launches.device.max_group);
}

void write_reshape(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  add_copy(launches, {product_of(sizes_of(*step.output()))}, {step.input(0), {1}}, {step.output(), {1}});
}

void write_transpose(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const Sizes strides = strides_of(*step.input(0));
  Walk from{step.input(0)};
  for (const int64_t axis : step.op<ops::Transpose>()->permutation(strides.size()))
    from.strides.push_back(strides[static_cast<size_t>(axis)]);
  add_copy(launches, sizes_of(*step.output()), from, whole(step.output()));
}

void write_expand(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  add_copy(launches, sizes_of(*step.output()),
           {step.input(0), broadcast_strides_of(*step.input(0), step.output()->rank())},
           whole(step.output()));
}

void write_slice(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const auto ranges = ops::Slice::ranges(Inputs(known_inputs(step)));
  Walk from = whole(step.input(0));
  for (size_t axis = 0; axis < ranges.size(); ++axis) {
    from.start += ranges[axis].start * from.strides[axis].value;
    if (ranges[axis].count > 1) from.strides[axis] = from.strides[axis] * ranges[axis].step;
  }
  add_copy(launches, sizes_of(*step.output()), from, whole(step.output()));
}

void write_concat(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const size_t axis = normalize_axis(step.op<ops::Concat>()->axis, step.output()->rank());
  Walk to = whole(step.output());
  for (const PreparedValue* part : step.inputs) {
    add_copy(launches, sizes_of(*part), whole(part), to);
    to.start += part->extents[axis] * to.strides[axis].value;
  }
}

void write_split(Steps steps, Launches& launches) {
  const PreparedStep& step = steps.front();
  const size_t axis = normalize_axis(step.op<ops::Split>()->axis, step.input(0)->rank());
  Walk from = whole(step.input(0));
  for (const PreparedValue* part : step.outputs) {
    add_copy(launches, sizes_of(*part), from, whole(part));
    from.start += part->extents[axis] * from.strides[axis].value;
  }
}

bool knows_its_parameters(const PreparedStep& step) {
  return std::all_of(step.inputs.begin() + 1, step.inputs.end(),
                     [](const PreparedValue* input) { return input == nullptr || input->known != nullptr; });
}

}  // namespace

std::optional<Recipe> lower_copy(Steps upcoming) {
  const PreparedStep& step = upcoming.front();
  Recipe recipe{.steps = upcoming.first(1), .method = "copy", .only_copies = true, .has_small_kernels = true};
  const Role role = step.step->op.traits().role;
  if (role == Role::kReshapes || role == Role::kReinterprets) {
    recipe.write = write_reshape;
    recipe.dense = {step.input(0), step.output()};
  }
  if (step.op<ops::Transpose>() != nullptr) recipe.write = write_transpose;
  if (step.op<ops::Expand>() != nullptr) recipe.write = write_expand;
  if (step.op<ops::Tile>() != nullptr) recipe.write = write_tile;
  if (step.op<ops::Slice>() != nullptr && knows_its_parameters(step)) recipe.write = write_slice;
  if (step.op<ops::Concat>() != nullptr) recipe.write = write_concat;
  if (step.op<ops::Split>() != nullptr) recipe.write = write_split;
  return recipe.write != nullptr ? std::optional(recipe) : std::nullopt;
}

bool copy_takes_half(const Program& program, const Step& step) {
  return step.op.traits().role == Role::kReshapes ||
         takes_half<ops::Transpose, ops::Expand, ops::Slice, ops::Concat, ops::Split, ops::Tile>(program,
                                                                                                 step);
}

}  // namespace onnxplan::gpu
