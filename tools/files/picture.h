#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace onnxplan::tools {

inline constexpr int64_t kMostPixels = 120'000'000;

// Rows from the top, with each pixel's channels together: grey, or red, green and blue.
struct Picture {
  // Fails if it is empty or past the limit.
  Picture(int64_t height, int64_t width, int64_t channels, uint16_t white);

  int64_t height;
  int64_t width;
  int64_t channels;
  uint16_t white;  // The level of full brightness.
  std::vector<uint16_t> levels;
};

// Reads PNG, JPEG, BMP, PPM and PGM, whatever the file is called. Alpha is dropped. Errors name the path.
Picture read_picture(const std::string& path);

// Whether a file's name ends as those formats' do, in any letter case.
bool has_picture_extension(const std::string& path);

}  // namespace onnxplan::tools
