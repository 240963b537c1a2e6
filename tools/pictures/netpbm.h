#pragma once

#include <string_view>

#include "tools/pictures/picture.h"

// PPM and PGM, binary or plain. stb is not used for these: it swaps the bytes of 16-bit levels, ignores the
// level of white, and does not notice a file that is cut short.
namespace onnxplan::tools {

bool is_netpbm(std::string_view file);
Picture decode_netpbm(std::string_view file);

}  // namespace onnxplan::tools
