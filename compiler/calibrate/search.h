#pragma once

#include <functional>
#include <optional>

#include "compiler/calibrate/inventory.h"

namespace onnxplan::compiler {

// A small set of the suspects that suffices, given that the empty one does not. Likelier ones come first.
// It is the last set for which `suffices` returned true, or nothing if even all of them fail.
std::optional<NodeSet> few_that_suffice(const std::vector<NodeIndex>& suspects,
                                        const std::function<bool(const NodeSet&)>& suffices);

}  // namespace onnxplan::compiler
