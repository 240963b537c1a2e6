#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Tells the formats that the commands read, and others that users may take them to read.
namespace onnxplan::tools {

struct Format {
  enum class Kind : uint8_t { kNpy, kPng, kJpeg, kWebp, kBmp, kNetpbm, kSound, kForeign };

  Kind kind;
  std::string_view name;  // Such as "a GIF picture".

  bool is_picture() const { return kind >= Kind::kPng && kind <= Kind::kNetpbm; }
};

inline constexpr std::string_view kPictureFormats = "PNG, JPEG, WebP, BMP or PPM";
inline constexpr std::string_view kSoundFormats = "WAV, AIFF, FLAC, Ogg or MP3";

// By how the bytes start. Each signature is long enough that raw data hardly ever has it by chance.
std::optional<Format> format_by_content(std::string_view bytes);
// By how the name ends, in any letter case.
std::optional<Format> format_by_name(std::string_view path);

}  // namespace onnxplan::tools
