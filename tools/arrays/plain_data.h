#pragma once

#include <string_view>

#include "tools/arrays/array.h"

// Data that says nothing of its own type and shape, and so takes an input's. Of the dynamic axes, the last
// gets whatever is left over, provided that only the first is dynamic too: that is then a batch of one.
namespace onnxplan::tools {

// Little-endian elements in row-major order.
Array decode_raw(std::string_view bytes, const TensorType& type);

// Numbers or true and false, with commas between them, and in brackets or not.
bool is_literal(std::string_view words);
// One number alone fills the whole input.
Array decode_literal(std::string_view words, const TensorType& type);

}  // namespace onnxplan::tools
