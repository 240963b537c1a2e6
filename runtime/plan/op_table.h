#pragma once

#include "runtime/ops/op.h"

namespace onnxplan {

// Every operator that a plan may hold, of those that the build keeps.
std::span<const OpDefinition* const> op_table();
const OpDefinition* find_op(std::string_view name);

}  // namespace onnxplan
