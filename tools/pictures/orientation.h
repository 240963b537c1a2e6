#pragma once

#include <string_view>

#include "tools/pictures/picture.h"

// A phone stores a photo as its sensor lay, and notes in the JPEG's EXIF block how to turn it. Converting it
// to PNG or WebP often keeps the block.
namespace onnxplan::tools {

inline constexpr std::string_view kExifHeader("Exif\0\0", 6);

// Turns and mirrors the picture as the block says, which may be empty or lack its header.
Picture upright(Picture picture, std::string_view exif);

// False in a build that was told to do without libexif. That leaves pictures as they are.
bool reads_exif();

}  // namespace onnxplan::tools
