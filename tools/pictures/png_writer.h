#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace onnxplan::tools {

// The bytes are rows from the top, with each pixel's 1 or 3 channels together.
void write_png(std::span<const uint8_t> levels, int64_t height, int64_t width, const std::string& path);

}  // namespace onnxplan::tools
