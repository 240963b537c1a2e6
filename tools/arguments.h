#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/calibrate/options.h"
#include "runtime/exec/executor.h"
#include "tools/files/picture_recipe.h"

namespace onnxplan::tools {

using ShapesByName = std::map<std::string, Extents>;

struct EightBitArguments {
  std::optional<std::string> samples;  // With none, the quantization is synthetic.
  compiler::CalibrationOptions calibration;
  PictureRecipe recipe;
};

struct CompileArguments {
  std::string model;
  std::string plan;
  bool optimize = true;
  ShapesByName shapes;
  std::map<std::string, int64_t> dims;
  bool is_half = false;
  bool is_8_bit = false;
  EightBitArguments eight_bits;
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
  bool list_devices = false;
  bool json = false;
};

// These throw Exit after printing the help, the version or what is wrong.
CompileArguments parse_compile_arguments(int argc, char** argv);
RunArguments parse_run_arguments(int argc, char** argv);

}  // namespace onnxplan::tools
