#pragma once

#include <functional>

#include "runtime/cpu/calls/kernel_call.h"

namespace onnxplan::cpu {

// A function of each element of the first input. Any other input is a table.
using Map = std::function<void(Extent extent, Rows in, Rows out)>;
CallPtr map_call(const PreparedStep& step, ElementType type, std::string_view method, CpuContext& cpu,
                 Map map);

// One input of a binary function.
struct Side {
  Rows rows;
  bool one_per_row = false;  // One element stands for all the columns of its row.

  kernels::Operand floats() const { return {rows.as<Source>().data, rows.as<Source>().pitch, one_per_row}; }
};

// A function of the first input and `b`, with broadcasting. At most one side is `one_per_row`.
using Combine = std::function<void(Extent extent, Side a, Side b, Rows out)>;
CallPtr binary_call(const PreparedStep& step, const PreparedValue& b, CpuContext& cpu, Combine combine);

}  // namespace onnxplan::cpu
