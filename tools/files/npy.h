#pragma once

#include <string>

#include "tools/files/array.h"

namespace onnxplan::tools {

// Reads any version, order and endianness of NumPy's format. Errors name the path.
Array read_npy(const std::string& path);

// Writes the file whole or not at all. NumPy has no bf16, so that is widened to f32.
void write_npy(const Tensor& tensor, const std::string& path);

}  // namespace onnxplan::tools
