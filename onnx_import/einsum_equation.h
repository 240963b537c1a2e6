#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/tensor/tensor_type.h"

namespace onnxplan::importer {

// An Einsum equation spelled out: each term has one label for each axis, with no ellipsis left.
struct EinsumEquation {
  std::vector<std::string> operands;
  std::string result;
};

// Asks for an operand's rank only if its term has an ellipsis.
EinsumEquation parse_einsum(std::string spelling, std::span<const TensorType> operands);

}  // namespace onnxplan::importer
