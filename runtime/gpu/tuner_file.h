#pragma once

#include "runtime/gpu/launches.h"

// A tuner file has a line for each problem, with tabs between its fields: the device, the problem, the
// fastest variant, and how many were tried. Lines of any other form are ignored.
namespace onnxplan::gpu {

TunedByProblem read_tuner_file(const std::string& path, std::string_view device);
// Keeps the file's other lines.
void update_tuner_file(const std::string& path, std::string_view device, const TunedByProblem& tuned);

}  // namespace onnxplan::gpu
