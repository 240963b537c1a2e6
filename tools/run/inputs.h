#pragma once

#include "tools/arguments/run_arguments.h"
#include "tools/runner/runner.h"
#include "tools/sound/sound_input.h"

namespace onnxplan::tools {

// A recording that goes through a plan chunk by chunk.
struct SoundStream {
  size_t input = 0;
  std::string path;
  std::shared_ptr<SoundInput> sound;
  int64_t chunk = 0;
  int64_t context = 0;
  int64_t first_frames = 0;  // Those of the first chunk that are no padding.
};

struct InputData {
  // One for each input. A state may have none, and a stream's has its first chunk.
  std::vector<std::optional<Array>> arrays;
  std::optional<SoundStream> stream;
  std::optional<int64_t> sound_rate;  // That of any recordings, as the inputs get them.
  bool is_random = false;

  // The executor borrows the arrays.
  void give_to(Runner& runner) const;
  // "'ids' i64[1, 128], 'mask' i64[1, 128]".
  std::string describe(const Model& model) const;
};

// Reads what -i gives. With no -i at all, the inputs are seeded random data.
InputData gather_inputs(const Model& model, const InputArguments& arguments, const Limits& limits);

// Likewise, but leaves `open` alone: the first input that is not given and needs to be. Nothing is random.
InputData gather_other_inputs(const Model& model, const InputArguments& arguments, size_t& open);

// The plan's, or the default. Few colour models were trained with that, so it comes with a note for those.
PictureRecipe recipe_for(const Model& model, const TensorType& input);

}  // namespace onnxplan::tools
