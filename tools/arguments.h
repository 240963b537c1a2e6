#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/exec/executor.h"

namespace onnxplan::tools {

using ShapesByName = std::map<std::string, Extents>;

struct CompileArguments {
  std::string model;
  std::string plan;
  bool optimize = true;
  ShapesByName shapes;
  std::map<std::string, int64_t> dims;
};

struct RunArguments {
  std::string plan;
  ExecutorOptions executor;
  std::vector<std::string> inputs;  // Each is [NAME=]FILE.
  ShapesByName shapes;              // For random inputs.
  std::optional<std::string> output_folder;
  std::optional<size_t> runs;
  bool bench = false;
  bool profile = false;
  bool info = false;
  bool json = false;
};

// These throw Exit after printing the help, the version or what is wrong.
CompileArguments parse_compile_arguments(int argc, char** argv);
RunArguments parse_run_arguments(int argc, char** argv);

}  // namespace onnxplan::tools
