#pragma once

#include <cstdint>
#include <string_view>

namespace onnxplan::tools {

// The sound in a WAV file: integers of 8 to 32 bits, or floats. It borrows the file's bytes.
struct Recording {
  int64_t rate = 0;
  int64_t channels = 0;
  int64_t frames = 0;  // A frame is one sample of each channel.
  size_t sample_bytes = 0;
  bool is_float = false;
  std::string_view samples;

  // Full scale is 1. There is silence before the first frame and after the last.
  double at(int64_t frame, int64_t channel) const;
};

bool is_wav(std::string_view bytes);
Recording decode_wav(std::string_view bytes);

}  // namespace onnxplan::tools
