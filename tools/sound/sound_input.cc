#include "tools/sound/sound_input.h"

#include <algorithm>
#include <cmath>

#include "runtime/tensor/size_limit.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::tools {

SoundInput::SoundInput(const TensorType& type, const Recording& recording)
    : type_(type), recording_(recording) {
  require((is_float(type.element) || type.element == ElementType::kI16) && type.shape && type.rank() > 0,
          "sound fits only floats or i16 with an axis of samples, not {}", type);
  const Shape& shape = type.dims();
  time_axis_ = shape.size() - 1;
  const auto is_short = [&](Dim size) { return size == 1 || size == recording.channels; };
  while (time_axis_ > 0 && is_short(shape[time_axis_])) --time_axis_;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis == time_axis_ || shape[axis].number_or(1) == 1) continue;
    require(!channel_axis_ && shape[axis] == recording.channels,
            "{} has no place for sound with {} channel{}", type, recording.channels,
            recording.channels == 1 ? "" : "s");
    channel_axis_ = axis;
  }
}

std::optional<int64_t> SoundInput::fixed_length() const {
  const Dim length = type_.dims()[time_axis_];
  return length.is_number() ? std::optional(length.number()) : std::nullopt;
}

Array SoundInput::make_array(int64_t length) const {
  Extents extents;
  for (const Dim size : type_.dims()) extents.push_back(size.number_or(1));
  extents[time_axis_] = length;
  check_size({type_.element, Shape::from(extents)}, Limits());
  return {type_.element, extents};
}

void SoundInput::fill(const Array& array, int64_t first) const {
  size_t position = 0;
  for_each_index(array.extents, [&](const Index& index) {
    const int64_t frame = first + index[time_axis_];
    double level = 0;
    if (channel_axis_) {
      level = recording_.at(frame, index[*channel_axis_]);
    } else {
      for (int64_t channel = 0; channel < recording_.channels; ++channel)
        level += recording_.at(frame, channel);
      level /= static_cast<double>(recording_.channels);
    }
    array.set(position++, is_float(array.element) ? level : std::rint(level * -INT16_MIN));
  });
}

}  // namespace onnxplan::tools
