// Reshapes, Concat, Split, and a Slice along one axis: steps that only relate parts to a whole.
#include <algorithm>
#include <cstring>

#include "runtime/cpu/machine/work_split.h"
#include "runtime/cpu/movement/lowerings.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/slice.h"
#include "runtime/ops/movement/transpose.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::cpu {
namespace {

// The whole is `rows` runs of `row_length` elements, and each part is a range of every run.
struct Cut {
  PreparedValue* whole;
  int64_t rows;
  int64_t row_length;
  bool along_last_axis;
};

Cut cut_along(PreparedValue* whole, size_t axis) {
  const AxisSplit split = split_at(whole->extents, axis);
  return {whole, split.outer, split.length * split.inner, axis + 1 == whole->rank() && split.outer > 1};
}

class PartsCall final : public Call {
 public:
  PartsCall(const PreparedStep& step, const Cut& cut, ThreadPool& pool)
      : Call(step, "copy"), cut_(cut), pool_(pool) {}

  // Returns the offset just past the part.
  int64_t add(PreparedValue* part, int64_t offset) {
    const int64_t width = static_cast<int64_t>(part->size()) / cut_.rows;
    if (width != 0) {
      parts_.push_back(
          {.part = part, .whole = cut_.whole, .offset = offset, .every_row = cut_.along_last_axis});
      widths_.push_back(width);
    }
    return offset + width;
  }

  bool accepts_pitch(const PreparedValue& /*value*/) const override { return cut_.along_last_axis; }
  std::span<const Overlap> overlaps() const override {
    return can_share() ? parts_ : std::span<const Overlap>();
  }

  void run(Scratch& /*scratch*/) override {
    size_t bytes = 0;
    for (const Overlap& overlap : parts_)
      bytes += can_share() && overlap.is_shared() ? 0 : overlap.part->bytes();
    const auto tasks =
        static_cast<int64_t>(task_count(pool_, static_cast<double>(bytes) / sizeof(float) * kElementCost));
    pool_.parallel_for(static_cast<size_t>(tasks), [&](size_t task, size_t /*worker*/) {
      for (size_t index = 0; index < parts_.size(); ++index) {
        if (can_share() && parts_[index].is_shared()) continue;
        copy(parts_[index], widths_[index], static_cast<int64_t>(task), tasks);
      }
    });
  }

 private:
  bool can_share() const { return cut_.along_last_axis || cut_.rows == 1; }

  void copy(const Overlap& overlap, int64_t width, int64_t task, int64_t tasks) const {
    const auto element = static_cast<int64_t>(size_of(cut_.whole->element));
    std::byte* from = overlap.whole->data() + overlap.offset * element;
    std::byte* to = overlap.part->data();
    int64_t from_pitch = cut_.along_last_axis ? overlap.whole->pitch : cut_.row_length;
    int64_t to_pitch = cut_.along_last_axis ? overlap.part->pitch : width;
    if (cut_.whole == step().output()) {
      std::swap(from, to);
      std::swap(from_pitch, to_pitch);
    }
    if (cut_.rows == 1) {
      const int64_t first = width * task / tasks * element;
      std::memcpy(to + first, from + first,
                  static_cast<size_t>(width * (task + 1) / tasks * element - first));
      return;
    }
    const int64_t first = cut_.rows * task / tasks;
    copy_strided(static_cast<size_t>(element), {cut_.rows * (task + 1) / tasks - first, width},
                 from + first * from_pitch * element, {from_pitch, 1}, to + first * to_pitch * element,
                 {to_pitch, 1});
  }

  Cut cut_;
  ThreadPool& pool_;
  std::vector<Overlap> parts_;
  std::vector<int64_t> widths_;
};

CallPtr side_by_side(const PreparedStep& step, const Cut& cut, std::span<PreparedValue* const> parts,
                     CpuContext& cpu, int64_t offset = 0) {
  auto call = std::make_unique<PartsCall>(step, cut, cpu.pool);
  for (PreparedValue* part : parts) offset = call->add(part, offset);
  return call;
}

CallPtr lower_view(const PreparedStep& step, CpuContext& cpu) {
  const Cut cut{step.input(0), 1, static_cast<int64_t>(step.input(0)->size()), false};
  return side_by_side(step, cut, step.outputs, cpu);
}

bool keeps_element_order(const ops::Transpose& transpose, const Extents& extents) {
  int64_t previous = -1;
  for (const int64_t axis : transpose.permutation(extents.size())) {
    if (extents[static_cast<size_t>(axis)] == 1) continue;
    if (axis < previous) return false;
    previous = axis;
  }
  return true;
}

CallPtr lower_slice(const PreparedStep& step, CpuContext& cpu) {
  std::vector<std::optional<Tensor>> inputs;
  for (const PreparedValue* input : step.inputs) {
    if (input != nullptr && !inputs.empty() && input->known == nullptr) return nullptr;
    inputs.push_back(input != nullptr ? std::optional(input->known_tensor()) : std::nullopt);
  }
  PreparedValue* whole = step.input(0);
  const auto ranges = ops::Slice::ranges(Inputs(inputs));
  std::optional<size_t> cut_axis;
  for (size_t axis = 0; axis < ranges.size(); ++axis) {
    if (ranges[axis].step != 1 && ranges[axis].count > 1) return nullptr;
    if (ranges[axis].count == whole->extents[axis]) continue;
    if (cut_axis) return nullptr;
    cut_axis = axis;
  }
  if (!cut_axis) return lower_view(step, cpu);
  const int64_t offset = ranges[*cut_axis].start * split_at(whole->extents, *cut_axis).inner;
  return side_by_side(step, cut_along(whole, *cut_axis), step.outputs, cpu, offset);
}

}  // namespace

CallPtr lower_parts(const PreparedStep& step, CpuContext& cpu) {
  const Role role = step.step->op.traits().role;
  if (role == Role::kReshapes || role == Role::kReinterprets) return lower_view(step, cpu);
  if (step.op<ops::Expand>() != nullptr && step.input(0)->size() == step.output()->size())
    return lower_view(step, cpu);
  if (const auto* transpose = step.op<ops::Transpose>()) {
    return keeps_element_order(*transpose, step.input(0)->extents) ? lower_view(step, cpu) : nullptr;
  }
  if (const auto* concat = step.op<ops::Concat>()) {
    return side_by_side(step, cut_along(step.output(), normalize_axis(concat->axis, step.output()->rank())),
                        step.inputs, cpu);
  }
  if (const auto* split = step.op<ops::Split>()) {
    return side_by_side(step, cut_along(step.input(0), normalize_axis(split->axis, step.input(0)->rank())),
                        step.outputs, cpu);
  }
  return step.op<ops::Slice>() != nullptr ? lower_slice(step, cpu) : nullptr;
}

}  // namespace onnxplan::cpu
