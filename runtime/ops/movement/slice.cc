#include "runtime/ops/movement/slice.h"

#include <algorithm>

#include "runtime/ops/movement/lists.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::ops {
namespace {

enum SliceInput : uint8_t { kStarts = 1, kEnds, kCutAxes, kSteps };

Slice::Range range_of(int64_t length, int64_t start, int64_t end, int64_t step) {
  if (length == 0) return {};
  if (start < 0) start += length;
  if (end < 0) end += length;
  const bool forwards = step > 0;
  start = std::clamp<int64_t>(start, 0, forwards ? length : length - 1);
  end = std::clamp<int64_t>(end, forwards ? 0 : -1, forwards ? length : length - 1);
  if (forwards ? end <= start : end >= start) return {};
  const int64_t count = (end - start + (forwards ? -1 : 1)) / step + 1;
  // A step that is never taken may be large enough to overflow a stride.
  return {.start = start, .step = count == 1 ? 1 : step, .count = count};
}

Dim sliced_length(Dim length, Dim start, Dim end, Dim step) {
  require(step != 0, "a step is 0");
  if (length.is_number() && start.is_number() && end.is_number() && step.is_number()) {
    return range_of(length.number(), start.number(), end.number(), step.number()).count;
  }
  // Exporters spell "to the end" as the largest integer of 32 or 64 bits.
  const bool forwards = start == 0 && step == 1 && (end == length || end.number_or(0) >= INT32_MAX);
  const bool backwards = start == -1 && step == -1 && end.number_or(0) <= -INT32_MAX;
  if (forwards || backwards) return length;
  return Dim::opaque("slice", Dim::opaque("bounds", start, end), Dim::opaque("walk", length, step));
}

}  // namespace

void Slice::infer(Operands in, Results out) const {
  Shape shape = in[0].dims();
  out[0].shape = unknown_sizes(shape.size());
  const size_t count = list_length(in[kStarts], "the starts");
  require(list_length(in[kEnds], "the ends") == count, "the starts and the ends differ in number");
  const bool has_steps = in[kSteps].present();
  require(!has_steps || list_length(in[kSteps], "the steps") == count,
          "the starts and the steps differ in number");

  std::optional<Tensor> listed;
  if (in[kCutAxes].present() && !(listed = known_list(in[kCutAxes], "the axes"))) return;
  const PerAxis<size_t> axes = listed_axes(listed ? &*listed : nullptr, count, shape.size());
  for (size_t at = 0; at < count; ++at) {
    Dim& length = shape[axes[at]];
    length = sliced_length(length, in[kStarts].entry(at), in[kEnds].entry(at),
                           has_steps ? in[kSteps].entry(at) : 1);
  }
  out[0].shape = shape;
}

PerAxis<Slice::Range> Slice::ranges(Inputs in) {
  const Extents& x = in[0].extents;
  PerAxis<Range> result;
  for (const int64_t length : x) result.push_back({.count = length});
  const PerAxis<size_t> axes = listed_axes(in.optional(kCutAxes), in[kStarts].size(), x.size());
  for (size_t at = 0; at < axes.size(); ++at) {
    const int64_t step = in.optional(kSteps) ? in[kSteps].get<int64_t>(at) : 1;
    result[axes[at]] = range_of(x[axes[at]], in[kStarts].get<int64_t>(at), in[kEnds].get<int64_t>(at), step);
  }
  return result;
}

void Slice::run(Inputs in, Outputs out, Scratch&) const {
  const PerAxis<Range> taken = ranges(in);
  Strides strides = dense_strides(in[0].extents);
  int64_t first = 0;
  for (size_t axis = 0; axis < taken.size(); ++axis) {
    first += taken[axis].start * strides[axis];
    strides[axis] *= taken[axis].step;
  }
  copy_strided(size_of(out[0].element), out[0].extents, in[0].address(first), strides,
               out[0].mutable_address(), dense_strides(out[0].extents));
}

AxisMap Slice::map_axes(Operands in) const { return along_listed_axes(in, kCutAxes, in[kStarts].size()); }

}  // namespace onnxplan::ops
