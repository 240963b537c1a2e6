// The operators that move or resample elements.
#include "compiler_api/builder/operation.h"
#include "runtime/ops/movement/pad.h"
#include "runtime/ops/movement/slice.h"
#include "runtime/ops/sampling/resize.h"

using namespace onnxplan;
using namespace onnxplan::api;

onnxplan_value onnxplan_graph_reshape(onnxplan_graph* graph, onnxplan_value x, size_t rank,
                                      const int64_t* shape, const onnxplan_result* result) {
  return add_operator(graph, "reshape", result, [&](Operation& operation) {
    return operation.build.reshape(operation.read(x), copy_of(shape, rank, "shape"));
  });
}

onnxplan_value onnxplan_graph_transpose(onnxplan_graph* graph, onnxplan_value x, size_t rank,
                                        const int64_t* order, const onnxplan_result* result) {
  return add_operator(graph, "transpose", result, [&](Operation& operation) {
    std::vector<int64_t> axes = copy_of(order, rank, "order");
    for (int64_t& axis : axes) axis = static_cast<int64_t>(normalize_axis(axis, rank));
    return operation.build.transpose(operation.read(x), axes);
  });
}

onnxplan_value onnxplan_graph_concat(onnxplan_graph* graph, size_t count, const onnxplan_value* parts,
                                     int64_t axis, const onnxplan_result* result) {
  return add_operator(graph, "concat", result, [&](Operation& operation) {
    std::vector<Value*> inputs;
    for (const onnxplan_value part : list_of(parts, count, "parts")) inputs.push_back(operation.read(part));
    return operation.build.concat(inputs, axis);
  });
}

onnxplan_value onnxplan_graph_slice(onnxplan_graph* graph, onnxplan_value x, int64_t axis, int64_t start,
                                    int64_t end, int64_t step, const onnxplan_result* result) {
  return add_operator(graph, "slice", result, [&](Operation& operation) {
    std::vector<Value*> inputs = {operation.read(x)};
    for (const int64_t number : {start, end, axis, step})
      inputs.push_back(operation.build.integers({number}));
    return operation.build.add(ops::Slice{}, inputs);
  });
}

onnxplan_value onnxplan_graph_pad(onnxplan_graph* graph, onnxplan_value x, size_t count, const int64_t* pads,
                                  float filling, const onnxplan_result* result) {
  return add_operator(graph, "pad", result, [&](Operation& operation) {
    compiler::Builder& build = operation.build;
    Value* reals = operation.read(x);
    return build.add(ops::Pad{}, {reals, build.integers(copy_of(pads, count, "pads")),
                                  build.scalar(reals->element(), filling)});
  });
}

onnxplan_value onnxplan_graph_resize2d(onnxplan_graph* graph, onnxplan_value x,
                                       const onnxplan_resizing* resizing, const onnxplan_result* result) {
  return add_operator(graph, "resize2d", result, [&](Operation& operation) {
    using Resize = ops::Resize;
    constexpr Resize::Mode kModes[] = {Resize::Mode::kNearest, Resize::Mode::kLinear, Resize::Mode::kCubic};
    const onnxplan_resizing given = read_options(resizing);
    require(given.size[0] > 0 && given.size[1] > 0, "the size is {}x{}", given.size[0], given.size[1]);
    const Resize op{.mode = look_up(kModes, given.interpolation, "interpolation"),
                    .transform = given.align_corners != 0 ? Resize::Transform::kAlignCorners
                                                          : Resize::Transform::kHalfPixel,
                    .rounding = Resize::Rounding::kHalfUp,
                    .axes = {2, 3}};
    return operation.in_graph_layout(
        operation.build.add(op, {operation.read_image(x), nullptr, nullptr,
                                 operation.build.integers({given.size[0], given.size[1]})}));
  });
}
