#pragma once

#include "tools/arrays/array.h"
#include "tools/sound/wav.h"

namespace onnxplan::tools {

// Where an input has its sound. It takes floats with full scale as 1, or i16. The samples run along its last
// axis that is dynamic or long. An axis as long as the recording has channels gets those; otherwise they are
// mixed.
class SoundInput {
 public:
  SoundInput(const TensorType& type, const Recording& recording);

  std::optional<int64_t> fixed_length() const;
  bool mixes() const { return recording_.channels > 1 && !channel_axis_; }
  const Recording& recording() const { return recording_; }

  Array make_array(int64_t length) const;
  // Fills an array from make_array() with the frames from `first` on.
  void fill(const Array& array, int64_t first) const;

 private:
  TensorType type_;
  Recording recording_;
  size_t time_axis_ = 0;
  std::optional<size_t> channel_axis_;
};

}  // namespace onnxplan::tools
