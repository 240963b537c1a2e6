#pragma once

#include "runtime/gpu/writer/launches.h"

// A tuner file is the line "onnxplan tuner file, version 1", and then a line for each problem, with tabs
// between its fields: the device, the problem, the fastest variant, and how many were tried. Later releases
// only add fields, variants and kinds of line, so a reader of any version keeps and ignores what it does not
// know.
namespace onnxplan::gpu {

// Fails if the file is something else.
TunedByProblem read_tuner_file(const std::string& path, std::string_view device);
// Keeps the file's other lines.
void update_tuner_file(const std::string& path, std::string_view device, const TunedByProblem& tuned);

}  // namespace onnxplan::gpu
