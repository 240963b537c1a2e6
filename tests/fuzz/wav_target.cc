// The WAV reader.
#include <cmath>

#include "tests/fuzz/target.h"
#include "tools/sound/wav.h"

using namespace onnxplan;

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tools::Recording recording;
  if (!fuzz::succeeds([&] { recording = tools::decode_wav(fuzz::text_of(data, size)); })) return 0;
  for (int64_t frame = -1; frame <= recording.frames; ++frame) {
    for (int64_t channel = 0; channel < recording.channels; ++channel) {
      const double sample = recording.at(frame, channel);
      fuzz::insist(recording.is_float || std::abs(sample) <= 1, "an integer sample is within full scale");
    }
  }
  return 0;
}
