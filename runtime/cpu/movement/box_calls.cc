// Slice, Transpose, Expand, Tile and Pad of any element type, each as a short list of strided copies.

#include "runtime/cpu/movement/box_copy.h"
#include "runtime/cpu/movement/lowerings.h"
#include "runtime/ops/movement/pad.h"
#include "runtime/ops/movement/rearrange.h"
#include "runtime/ops/movement/slice.h"
#include "runtime/ops/movement/transpose.h"

namespace onnxplan::cpu {
namespace {

class BoxesCall final : public Call {
 public:
  BoxesCall(const PreparedStep& step, ThreadPool& pool) : Call(step, "strided copy"), pool_(pool) {}

  // A source may be the output itself, as earlier copies left it. Null stands for a single zero.
  void add(const PreparedValue* source, const Extents& box, const Placement& from, const Placement& to) {
    if (element_count(box) > 0)
      copies_.emplace_back(source, BoxCopy(size_of(step().output()->element), box, from, to));
  }

  void run(Scratch& /*scratch*/) override {
    static constexpr std::byte kZero[sizeof(uint64_t)] = {};
    std::byte* output = step().output()->data();
    for (const auto& [source, copy] : copies_) copy.run(source ? source->data() : kZero, output, pool_);
  }

 private:
  ThreadPool& pool_;
  std::vector<std::pair<const PreparedValue*, BoxCopy>> copies_;
};

// Null for an input that was left out. The shape rule has consulted those that are read here.
std::vector<std::optional<Tensor>> parameters_of(const PreparedStep& step) {
  std::vector<std::optional<Tensor>> tensors;
  for (const PreparedValue* input : step.inputs) {
    tensors.push_back(input ? std::optional(input->known_tensor()) : std::nullopt);
  }
  return tensors;
}

// Where the whole output lies in the first input, for operators that only change the way through it.
std::optional<Placement> view_of(const PreparedStep& step) {
  const Extents& x = step.input(0)->extents;
  if (step.op<ops::Expand>()) return Placement{0, broadcast_strides(x, step.output()->extents)};
  if (const auto* transpose = step.op<ops::Transpose>()) {
    const Strides dense = dense_strides(x);
    Placement view;
    for (const int64_t axis : transpose->permutation(x.size())) view.strides.push_back(dense[axis]);
    return view;
  }
  if (!step.op<ops::Slice>()) return std::nullopt;
  const auto ranges = ops::Slice::ranges(Inputs(parameters_of(step)));
  Placement view{0, dense_strides(x)};
  for (size_t axis = 0; axis < x.size(); ++axis) {
    view.offset += ranges[axis].start * view.strides[axis];
    view.strides[axis] *= ranges[axis].step;
  }
  return view;
}

// Builds an output outwards from a box in it, one axis at a time. The last axis goes first, which makes the
// later copies long and dense.
class Growth {
 public:
  // The box starts at `corner`, and its elements come from the first input.
  Growth(BoxesCall& call, const Extents& box, const Placement& from, const Index& corner)
      : call_(call),
        output_(*call.step().output()),
        strides_(dense_strides(output_.extents)),
        box_(box),
        corner_(corner) {
    call_.add(call.step().input(0), box_, from, {offset_of(corner_, strides_), strides_});
  }

  // Fills `count` positions along an axis with a scalar.
  void fill(size_t axis, int64_t first, int64_t count, const PreparedValue* scalar) {
    call_.add(scalar, slab(axis, count), {0, Strides(box_.size(), 0)}, at(axis, first));
  }

  // Fills them from the positions `source`, `source + step` and so on.
  void copy(size_t axis, int64_t first, int64_t count, int64_t source, int64_t step) {
    Placement from = at(axis, source);
    from.strides[axis] *= step;
    call_.add(&output_, slab(axis, count), from, at(axis, first));
  }

  // Continues positions [first, end) to both ends of the axis, `period` apart. Each copy doubles them.
  void repeat(size_t axis, int64_t first, int64_t end, int64_t period) {
    while (end < output_.extents[axis]) {
      const int64_t periods = (end - first) / period * period;
      const int64_t count = std::min(periods, output_.extents[axis] - end);
      copy(axis, end, count, end - periods, 1);
      end += count;
    }
    while (first > 0) {
      const int64_t periods = (end - first) / period * period;
      const int64_t count = std::min(periods, first);
      first -= count;
      copy(axis, first, count, first + periods, 1);
    }
  }

  void finish(size_t axis) {
    box_[axis] = output_.extents[axis];
    corner_[axis] = 0;
  }

 private:
  Extents slab(size_t axis, int64_t count) const {
    Extents box = box_;
    box[axis] = count;
    return box;
  }
  Placement at(size_t axis, int64_t position) const {
    return {offset_of(corner_, strides_) + (position - corner_[axis]) * strides_[axis], strides_};
  }

  BoxesCall& call_;
  const PreparedValue& output_;
  Strides strides_;
  Extents box_;
  Index corner_;
};

void add_tiles(BoxesCall& call) {
  const Extents& x = call.step().input(0)->extents;
  Growth growth(call, x, {0, dense_strides(x)}, Index(x.size(), 0));
  for (size_t axis = x.size(); axis-- > 0;) {
    growth.repeat(axis, 0, x[axis], x[axis]);
    growth.finish(axis);
  }
}

// The input fills [first, end) of an axis of `length`.
void add_margins(Growth& growth, ops::Pad::Mode mode, const PreparedValue* constant, size_t axis,
                 int64_t first, int64_t end, int64_t length) {
  using enum ops::Pad::Mode;
  const int64_t kept = end - first;
  if (mode == kConstant) {
    growth.fill(axis, 0, first, constant);
    growth.fill(axis, end, length - end, constant);
  } else if (mode == kEdge || kept == 1) {
    growth.copy(axis, 0, first, first, 0);
    growth.copy(axis, end, length - end, end - 1, 0);
  } else if (mode == kWrap) {
    growth.repeat(axis, first, end, kept);
  } else {
    // One whole reflection completes a period.
    const int64_t before = std::min(first, kept - 1);
    const int64_t after = std::min(length - end, kept - 1);
    growth.copy(axis, first - before, before, first + before, -1);
    growth.copy(axis, end, after, end - 2, -1);
    growth.repeat(axis, first - before, end + after, 2 * (kept - 1));
  }
}

void add_padded(BoxesCall& call, ops::Pad::Mode mode) {
  const PreparedStep& step = call.step();
  const Extents& x = step.input(0)->extents;
  const Extents& y = step.output()->extents;
  const auto tensors = parameters_of(step);
  const auto margins = ops::Pad::margins(x.size(), *tensors[1], Inputs(tensors).optional(3));
  const PreparedValue* constant = step.input(2) && step.input(2)->size() == 1 ? step.input(2) : nullptr;

  Extents kept;
  Index cropped;
  Index corner;
  for (size_t axis = 0; axis < x.size(); ++axis) {
    const auto [before, after] = margins[axis];
    if (before <= -x[axis] || after <= -x[axis] - std::min<int64_t>(before, 0) || x[axis] == 0) {
      return call.add(constant, y, {0, Strides(y.size(), 0)}, {0, dense_strides(y)});
    }
    cropped.push_back(std::max<int64_t>(-before, 0));
    corner.push_back(std::max<int64_t>(before, 0));
    kept.push_back(x[axis] - cropped[axis] + std::min<int64_t>(after, 0));
  }
  const Strides strides = dense_strides(x);
  Growth growth(call, kept, {offset_of(cropped, strides), strides}, corner);
  for (size_t axis = x.size(); axis-- > 0;) {
    add_margins(growth, mode, constant, axis, corner[axis], corner[axis] + kept[axis], y[axis]);
    growth.finish(axis);
  }
}

}  // namespace

CallPtr lower_to_boxes(const PreparedStep& step, CpuContext& cpu) {
  const auto* pad = step.op<ops::Pad>();
  const std::optional<Placement> view = view_of(step);
  if (!view && !pad && !step.op<ops::Tile>()) return nullptr;

  auto call = std::make_unique<BoxesCall>(step, cpu.pool);
  if (view) {
    call->add(step.input(0), step.output()->extents, *view, {0, dense_strides(step.output()->extents)});
  } else if (pad) {
    add_padded(*call, pad->mode);
  } else {
    add_tiles(*call);
  }
  return call;
}

}  // namespace onnxplan::cpu
