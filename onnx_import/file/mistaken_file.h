#pragma once

#include <string_view>

namespace onnxplan::importer::file {

// Says what a file that holds no ONNX model is instead, as far as its first bytes tell.
[[noreturn]] void refuse_mistaken_file(std::string_view bytes);

}  // namespace onnxplan::importer::file
