#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/base/log.h"

namespace onnxplan::compiler {

enum class RangeRule : uint8_t {
  kLeastError,  // Clips rare values where the finer steps gain more, unless the outputs suffer.
  kMinMax,
};

struct CalibrationOptions {
  RangeRule ranges = RangeRule::kLeastError;
  // Shell patterns for a node's name, its output's name or its operator. One that matches no whole name may
  // match a part, and one that matches nothing is an error.
  std::vector<std::string> keep_float;
  // Further layers stay float until every part of the outputs has this signal-to-noise ratio. The default is
  // kSoundDecibels.
  std::optional<double> least_decibels;
  Log log;
};

}  // namespace onnxplan::compiler
