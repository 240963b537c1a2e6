#pragma once

#include <string>
#include <string_view>

#include "tools/arrays/array.h"

namespace onnxplan::tools {

bool has_npy_extension(std::string_view path);

// Reads any version, order and endianness of NumPy's format.
Array decode_npy(std::string_view bytes);

// Writes the file whole or not at all. NumPy has no bf16, so that is widened to f32.
void write_npy(const Tensor& tensor, const std::string& path);

}  // namespace onnxplan::tools
