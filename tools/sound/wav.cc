#include "tools/sound/wav.h"

#include <algorithm>
#include <cstring>

#include "runtime/base/error.h"

namespace onnxplan::tools {
namespace {

constexpr uint16_t kIntegers = 1;
constexpr uint16_t kFloats = 3;
constexpr uint16_t kExtensible = 0xFFFE;  // The real format follows the usual fields.
// A program that writes to a pipe cannot go back to the length, and leaves 0, or this or more.
constexpr uint32_t kUnknownLength = 0x7FFF0000;

template <class T>
T number_at(std::string_view bytes, size_t offset) {
  require(offset + sizeof(T) <= bytes.size(), "the WAV header is cut short");
  T number;
  std::memcpy(&number, bytes.data() + offset, sizeof number);
  return number;
}

Recording read_format(std::string_view chunk) {
  auto format = number_at<uint16_t>(chunk, 0);
  if (format == kExtensible) format = number_at<uint16_t>(chunk, 24);
  if (format != kIntegers && format != kFloats)
    unsupported("its sound is compressed (format {}); save it as PCM or floats", format);
  Recording recording{.rate = number_at<uint32_t>(chunk, 4),
                      .channels = number_at<uint16_t>(chunk, 2),
                      .sample_bytes = (number_at<uint16_t>(chunk, 14) + size_t{7}) / 8,
                      .is_float = format == kFloats};
  const size_t width = recording.sample_bytes;
  require(recording.rate > 0 && recording.channels > 0 &&
              (recording.is_float ? width == 4 || width == 8 : width >= 1 && width <= 4) &&
              number_at<uint16_t>(chunk, 12) == width * static_cast<size_t>(recording.channels),
          "the WAV header is damaged: {} channels of {} bytes at {} Hz", recording.channels, width,
          recording.rate);
  return recording;
}

Recording with_samples(Recording recording, uint32_t length, std::string_view rest) {
  require(recording.channels > 0, "the WAV file has no format before its sound");
  require(length <= rest.size() || length >= kUnknownLength,
          "it is cut short: the sound needs {} bytes, and {} are left", length, rest.size());
  recording.samples = length == 0 && !rest.starts_with("LIST") ? rest : rest.substr(0, length);
  recording.frames =
      static_cast<int64_t>(recording.samples.size() / recording.sample_bytes) / recording.channels;
  require(recording.frames > 0, "the recording is empty");
  return recording;
}

}  // namespace

double Recording::at(int64_t frame, int64_t channel) const {
  if (frame < 0 || frame >= frames) return 0;
  const size_t offset = static_cast<size_t>(frame * channels + channel) * sample_bytes;
  if (is_float)
    return sample_bytes == 4 ? number_at<float>(samples, offset) : number_at<double>(samples, offset);
  if (sample_bytes == 1) return (number_at<uint8_t>(samples, offset) - 128) * 0x1p-7;
  int32_t widened = 0;
  std::memcpy(reinterpret_cast<char*>(&widened) + sizeof widened - sample_bytes, &samples[offset],
              sample_bytes);
  return widened * 0x1p-31;
}

bool is_wav(std::string_view bytes) {
  return bytes.size() >= 12 && bytes.starts_with("RIFF") && bytes.substr(8, 4) == "WAVE";
}

Recording decode_wav(std::string_view bytes) {
  require(is_wav(bytes), "it is not a WAV file");
  Recording recording;
  for (std::string_view rest = bytes.substr(12); !rest.empty();) {
    const auto length = number_at<uint32_t>(rest, 4);
    const std::string_view kind = rest.substr(0, 4);
    rest.remove_prefix(8);
    if (kind == "data") return with_samples(recording, length, rest);
    if (kind == "fmt ") recording = read_format(rest.substr(0, length));
    rest.remove_prefix(std::min(size_t{length} + length % 2, rest.size()));
  }
  invalid("it is cut short before its sound");
}

}  // namespace onnxplan::tools
