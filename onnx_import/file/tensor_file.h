#pragma once

#include "onnx_import/file/model.h"

namespace onnxplan::importer::file {

// Reads one tensor from a .pb file, such as ONNX's test data sets hold. Errors name the path.
Constant read_tensor(const std::string& path, const Limits& limits = {});

}  // namespace onnxplan::importer::file
