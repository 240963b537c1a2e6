#pragma once

#include "tools/pictures/picture_file.h"

// Each takes bytes that have its format's signature, and gives the picture as it is stored, not yet upright.
//
// libpng and libjpeg need an error handler that never returns. Ours throw through their C frames, which have
// unwinding tables on both processor families.
namespace onnxplan::tools {

PictureFile decode_png(std::string_view file);
// The first picture in the file. A webcam's MJPEG frame is a JPEG with no Huffman tables.
PictureFile decode_jpeg(std::string_view file);
PictureFile decode_webp(std::string_view file);
// These two store plain pixels after a short header, and need no library.
Picture decode_bmp(std::string_view file);
Picture decode_netpbm(std::string_view file);

}  // namespace onnxplan::tools
