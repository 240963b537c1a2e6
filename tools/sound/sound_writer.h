#pragma once

#include <string>
#include <vector>

namespace onnxplan::tools {

struct Sound {
  int64_t channels = 1;
  std::vector<float> samples;  // With each moment's channels together, and full scale as 1.

  int64_t frames() const { return std::ssize(samples) / channels; }
};

// Writes a WAV file of 16-bit integers, which everything plays, or of floats if integers would clip the
// sound.
void write_wav(const Sound& sound, int64_t rate, const std::string& path);

}  // namespace onnxplan::tools
