#pragma once

#include "tools/run/inputs.h"
#include "tools/sound/sound_writer.h"

namespace onnxplan::tools {

bool has_wav_extension(std::string_view path);

// The plan's, or else that of the sound which goes in. Fails if nothing tells it.
int64_t output_rate(const Model& model, const InputData& inputs);

// Gathers the sound that a plan gives, in one run or in a stream's many. That is the longest of its outputs
// of floats or i16 that have one long axis, and perhaps one of channels.
class SoundOutput {
 public:
  SoundOutput(const Model& model, const InputData& inputs);

  void add_run(const std::vector<Tensor>& outputs);
  // Of a stream's chunk, only the first `recorded` frames came from the file.
  void add_chunk(const std::vector<Tensor>& outputs, int64_t recorded);
  void write(const std::string& path) const;

 private:
  Sound sound_in(const std::vector<Tensor>& outputs);

  const Model& model_;
  const InputData& inputs_;
  int64_t rate_;
  std::optional<size_t> output_;
  Sound sound_;
};

}  // namespace onnxplan::tools
