#include "runtime/schedule/batch_groups.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "runtime/ops/movement/concat.h"
#include "runtime/schedule/image_steps.h"

namespace onnxplan {
namespace {

using Steps = std::span<const PreparedStep>;

// Each group has calls of its own to prepare.
constexpr size_t kMostGroups = 64;

size_t batch_of(const PreparedStep& step) { return static_cast<size_t>(step.output()->extents[0]); }

// The first steps that treat the images of one batch apart.
Steps leading_stretch(Steps steps) {
  std::unordered_set<const PreparedValue*> made;
  const auto continues = [&](const PreparedStep& step) {
    if (!treats_images_apart(step) || batch_of(step) != batch_of(steps.front())) return false;
    for (size_t index = 0; index < step.inputs.size(); ++index) {
      if (!holds_images(step, index) && made.contains(step.inputs[index])) return false;
    }
    return true;
  };
  size_t count = 0;
  for (; count < steps.size() && continues(steps[count]); ++count)
    made.insert(steps[count].outputs.begin(), steps[count].outputs.end());
  return steps.first(count);
}

struct Traffic {
  size_t images = 0;
  size_t shared = 0;  // Weights, which each group reads again.
};

Traffic traffic_of(const PreparedStep& step) {
  Traffic bytes;
  for (size_t index = 0; index < step.inputs.size(); ++index) {
    if (step.inputs[index] == nullptr) continue;
    (holds_images(step, index) ? bytes.images : bytes.shared) += step.inputs[index]->bytes();
  }
  for (const PreparedValue* output : step.outputs) bytes.images += output->bytes();
  return bytes;
}

// How many of the first steps save most. Late in a network, reading the weights for each image costs more
// than keeping the images in the cache saves.
size_t steps_that_gain(Steps stretch, size_t cache_bytes) {
  double saved = 0;
  double most = 0;
  size_t best = 0;
  for (size_t count = 1; count <= stretch.size(); ++count) {
    const Traffic bytes = traffic_of(stretch[count - 1]);
    if (bytes.images > cache_bytes) saved += static_cast<double>(bytes.images);
    saved -= static_cast<double>(bytes.shared) * static_cast<double>(batch_of(stretch.front()) - 1);
    if (saved > most) {
      most = saved;
      best = count;
    }
  }
  return best;
}

// Adds a few steps while the live tensors do not grow, since the wide places lie inside chains that a back
// end may fuse.
Steps up_to_a_waist(Steps stretch, size_t least) {
  constexpr size_t kReach = 3;
  if (least == 0) return {};
  std::unordered_map<const PreparedValue*, size_t> unread;
  size_t alive = 0;
  size_t narrowest = SIZE_MAX;
  size_t best = least;
  for (size_t count = 1; count <= std::min(least + kReach, stretch.size()); ++count) {
    for (const PreparedValue* input : stretch[count - 1].inputs) {
      const auto found = unread.find(input);
      if (found != unread.end() && --found->second == 0 && !input->escapes) alive -= input->bytes();
    }
    for (const PreparedValue* output : stretch[count - 1].outputs) {
      unread[output] = output->readers;
      alive += output->bytes();
    }
    if (count < least) continue;
    if (alive > narrowest) break;
    if (alive < narrowest) best = count;
    narrowest = alive;
  }
  return stretch.first(best);
}

size_t images_in_a_group(Steps stretch, size_t cache_bytes) {
  const size_t batch = batch_of(stretch.front());
  size_t widest = 1;
  for (const PreparedStep& step : stretch) widest = std::max(widest, traffic_of(step).images / batch);
  return std::max(cache_bytes / widest, (batch + kMostGroups - 1) / kMostGroups);
}

class Repeater {
 public:
  Repeater(Segment& segment, Steps stretch, size_t images)
      : segment_(segment), stretch_(stretch), batch_(batch_of(stretch.front())), images_(images) {}

  void append_to(std::vector<PreparedStep>& steps) {
    std::unordered_map<const PreparedValue*, size_t> readers;
    for (const PreparedStep& step : stretch_) {
      for (size_t index = 0; index < step.inputs.size(); ++index) {
        if (!holds_images(step, index)) continue;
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
      if (holds_images(step, index)) copy.inputs[index] = parts_[step.inputs[index]][group];
    }
    for (PreparedValue*& output : copy.outputs) output = parts_[output][group];
    return copy;
  }

  Segment& segment_;
  Steps stretch_;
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

void run_batches_in_groups(Segment& segment, size_t cache_bytes) {
  std::vector<PreparedStep> steps;
  for (Steps rest = segment.steps; !rest.empty();) {
    const Steps stretch = leading_stretch(rest);
    Steps repeated = up_to_a_waist(stretch, steps_that_gain(stretch, cache_bytes));
    const size_t images = repeated.size() > 1 ? images_in_a_group(repeated, cache_bytes) : 0;
    if (images != 0 && images < batch_of(repeated.front())) {
      Repeater(segment, repeated, images).append_to(steps);
    } else {
      repeated = {};
    }
    const Steps taken = rest.first(std::max<size_t>(stretch.size(), 1));
    steps.insert(steps.end(), taken.begin() + std::ssize(repeated), taken.end());
    rest = rest.subspan(taken.size());
  }
  segment.steps = std::move(steps);
  count_readers(segment);
}

}  // namespace onnxplan
