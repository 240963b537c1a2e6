#pragma once

#include "compiler/calibrate/options.h"
#include "compiler/calibrate/statistics.h"

namespace onnxplan::compiler {

// For each value, what its bytes would cover. Nothing where it is no f32, or no sample reached it.
using Ranges = std::vector<std::optional<Range>>;

Ranges choose_ranges(const Inventory& model, const Statistics& statistics, RangeRule rule);

// That of a known value's elements, or else the value's entry.
Range range_of(const Inventory& model, const Ranges& ranges, const Value& value);

}  // namespace onnxplan::compiler
