#pragma once

#include <string_view>

#include "tools/pictures/picture.h"

// A phone stores a photo as its sensor lay, and notes in the JPEG's EXIF block how to turn it. Converting it
// to PNG often keeps the block.
namespace onnxplan::tools {

// Turns and mirrors the picture as its file says. A build without libexif leaves it as it is.
Picture upright(Picture picture, std::string_view file);

// Whether the file has an EXIF block that this build cannot read.
bool has_unread_exif(std::string_view file);

}  // namespace onnxplan::tools
