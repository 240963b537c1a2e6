#include "runtime/schedule/image_groups.h"

#include <unordered_map>

#include "runtime/ops/movement/concat.h"
#include "runtime/schedule/tiling.h"

namespace onnxplan {
namespace {

using Steps = std::span<const PreparedStep>;

class Repeater {
 public:
  Repeater(Segment& segment, Steps stretch, const Tiling& tiling)
      : segment_(segment),
        stretch_(stretch),
        maps_(tiling.maps),
        batch_(static_cast<size_t>(stretch[0].output()->extents[0])),
        images_(tiling.length) {}

  void append_to(std::vector<PreparedStep>& steps) {
    std::unordered_map<const PreparedValue*, size_t> readers;
    for (const PreparedStep& step : stretch_) {
      for (size_t index = 0; index < step.inputs.size(); ++index) {
        if (!is_cut(step, index)) continue;
        PreparedValue* input = step.inputs[index];
        ++readers[input];
        if (!parts_.contains(input)) steps.push_back({joint(ops::Split{}, step), {input}, cut(input)});
      }
      for (PreparedValue* output : step.outputs) cut(output);
    }
    for (size_t group = 0; group * images_ < batch_; ++group) {
      for (const PreparedStep& step : stretch_) steps.push_back(for_group(step, group));
    }
    for (const PreparedStep& step : stretch_) {
      for (PreparedValue* output : step.outputs) {
        if (output->escapes || output->readers > readers[output])
          steps.push_back({joint(ops::Concat{}, step), parts_[output], {output}});
      }
    }
  }

 private:
  bool is_cut(const PreparedStep& step, size_t input) const {
    return holds_images(step, maps_[&step - stretch_.data()], input);
  }

  const Step* joint(const Op& op, const PreparedStep& neighbour) {
    return &segment_.added_steps.emplace_back(
        Step{.op = op, .name = neighbour.step->name, .hints = {.sub_tensors = true}});
  }

  const std::vector<PreparedValue*>& cut(const PreparedValue* whole) {
    std::vector<PreparedValue*>& parts = parts_[whole];
    for (size_t first = 0; first < batch_; first += images_) {
      PreparedValue& part = segment_.values.emplace_back(*whole);
      part.extents[0] = static_cast<int64_t>(std::min(images_, batch_ - first));
      part.escapes = false;
      parts.push_back(&part);
    }
    return parts;
  }

  PreparedStep for_group(const PreparedStep& step, size_t group) {
    PreparedStep copy = step;
    for (size_t index = 0; index < step.inputs.size(); ++index) {
      if (is_cut(step, index)) copy.inputs[index] = parts_[step.inputs[index]][group];
    }
    for (PreparedValue*& output : copy.outputs) output = parts_[output][group];
    return copy;
  }

  Segment& segment_;
  Steps stretch_;
  std::span<const AxisMap> maps_;
  size_t batch_;
  size_t images_;
  std::unordered_map<const PreparedValue*, std::vector<PreparedValue*>> parts_;
};

void count_readers(Segment& segment) {
  for (PreparedValue& value : segment.values) value.readers = 0;
  for (const PreparedStep& step : segment.steps) {
    for (PreparedValue* input : step.inputs) {
      if (input != nullptr) ++input->readers;
    }
  }
}

}  // namespace

void repeat_for_image_groups(Segment& segment, const os::Caches& caches) {
  std::vector<Stage> stages;
  for (const PreparedStep& step : segment.steps) stages.push_back({{&step, 1}});
  std::vector<PreparedStep> steps;
  for (size_t next = 0; next < stages.size();) {
    const Tiling tiling = find_tiling(std::span(stages).subspan(next), Cut::kImages, caches, 1);
    const size_t end = next + std::max<size_t>(tiling.looked_at, 1);
    if (!tiling.maps.empty() && std::cmp_less(tiling.length, stages[next].result().extents[0])) {
      Repeater(segment, {&segment.steps[next], tiling.maps.size()}, tiling).append_to(steps);
      next += tiling.maps.size();
    }
    for (; next < end; ++next) steps.push_back(std::move(segment.steps[next]));
  }
  segment.steps = std::move(steps);
  count_readers(segment);
}

}  // namespace onnxplan
