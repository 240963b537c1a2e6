#pragma once

#include <string>
#include <string_view>

#include "tools/pictures/picture.h"

namespace onnxplan::tools {

struct PictureFile {
  Picture picture;
  std::string exif;  // Empty if it has no such block.
};

// Transparent pixels lie on white, and a photo comes out upright. The size is checked before anything is
// decoded.
PictureFile decode_picture(std::string_view bytes);

// Whether a file's name ends as the names of those formats do.
bool has_picture_extension(std::string_view path);

}  // namespace onnxplan::tools
