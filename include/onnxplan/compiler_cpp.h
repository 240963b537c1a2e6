// The C++ form of compiler.h.
#pragma once

#include "onnxplan/compiler.h"
#include "onnxplan/onnxplan_cpp.h"

namespace onnxplan {
inline namespace v1 {

using CompileOptions = onnxplan_compile_options;
using OnnxOptions = onnxplan_onnx_options;

// Needs libonnxplan-onnx.
inline Result<Plan> compile_onnx(const std::string& path, const OnnxOptions& onnx_options = {},
                                 const CompileOptions& options = {}) {
  onnxplan_plan* plan = nullptr;
  const onnxplan_status code = onnxplan_compile_onnx(path.c_str(), &onnx_options, &options, &plan);
  return {code, Plan(plan)};
}

}  // namespace v1
}  // namespace onnxplan
