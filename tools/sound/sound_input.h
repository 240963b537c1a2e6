#pragma once

#include <memory>

#include "runtime/os/mapped_file.h"
#include "tools/arrays/array.h"
#include "tools/sound/resampler.h"

namespace onnxplan::tools {

class SoundReader;

// A sound file on its way into an input, which takes floats with full scale as 1, or i16. The samples run
// along the input's last axis that is dynamic or long. An axis as long as the file has channels gets those;
// otherwise they are mixed. A frame is one sample of each channel, and all counts are at the model's rate.
class SoundInput {
 public:
  // With no `rate`, the file's own stays.
  SoundInput(const std::string& path, const TensorType& type, std::optional<int64_t> rate);
  ~SoundInput();

  int64_t rate() const { return rate_; }
  std::optional<int64_t> fixed_length() const;
  int64_t frames_in(const Array& array) const { return array.extents[time_axis_]; }
  // 0 if the file does not tell.
  int64_t expected_frames() const;
  // "a.wav has 48000 samples at 48000 Hz, which are resampled to 16000 Hz".
  std::string describe() const;

  // The file can be read only once: whole, or as a stream through a window.
  Array read_whole(const Limits& limits);
  Array silent_window(int64_t length, const Limits& limits) const;
  // Moves the window's frames forward by `count`, and puts new ones behind them, with silence after the
  // file's end. Returns how many came from the file. If none did, the window stays as it is.
  int64_t advance(const Array& window, int64_t count);

 private:
  void find_axes();
  Extents extents_for(int64_t length, const Limits& limits) const;
  int64_t pending_frames() const;
  bool decode_more();
  void fill(const Array& array, int64_t first, std::span<const double> frames) const;

  std::string path_;
  os::MappedFile file_;
  std::unique_ptr<SoundReader> reader_;
  TensorType type_;
  int64_t rate_;
  std::optional<Resampler> resampler_;
  size_t time_axis_ = 0;
  std::optional<size_t> channel_axis_;
  std::vector<double> pending_;  // Decoded, and not yet taken from `taken_` on.
  size_t taken_ = 0;
  bool has_sound_ = false;
  bool has_ended_ = false;
};

}  // namespace onnxplan::tools
