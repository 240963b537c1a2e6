#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "tools/sound/memory_file.h"

namespace onnxplan::tools {

// Decodes a sound file from its start to its end. It borrows the file's bytes.
// A frame is one sample of each channel, and full scale is 1.
class SoundReader final : MemoryFile {
 public:
  explicit SoundReader(std::string_view file);
  SoundReader(const SoundReader&) = delete;
  SoundReader& operator=(const SoundReader&) = delete;

  int64_t rate() const { return info_.samplerate; }
  int64_t channels() const { return info_.channels; }
  // Nothing if the file does not state how many it has.
  std::optional<int64_t> frames() const { return frames_; }

  // Some more frames, or none at the end. Fails where the file turns out to be damaged or cut short.
  std::vector<double> next_block();

 private:
  sf_count_t size() const override { return std::ssize(file_); }
  // If an MP3 file states no length, its decoder guesses one from the file's end, and stops there.
  bool can_seek_end() const override { return !is_mp3_; }
  sf_count_t read(char* bytes, sf_count_t count) override;
  void check_end() const;

  std::string_view file_;
  bool is_mp3_;
  std::optional<size_t> unfinished_length_at_;
  SF_INFO info_{};
  OpenSound sound_;
  std::optional<int64_t> frames_;
  int64_t frames_read_ = 0;
};

}  // namespace onnxplan::tools
