#pragma once

#include <vector>

#include "onnx_import/onnx_node.h"

namespace onnxplan::importer {

inline constexpr int64_t kLatestOpset = 29;

// Every ONNX operator that can be imported, sorted by domain and name.
const std::vector<OnnxOperator>& operator_table();

// Null if there is none. The default domain is the empty one.
const OnnxOperator* find_operator(std::string_view domain, std::string_view name);

}  // namespace onnxplan::importer
