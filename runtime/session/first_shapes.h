#pragma once

#include <optional>

#include "runtime/plan/program.h"

namespace onnxplan {

// The shape in which each of a program's states starts, given the shapes of the inputs that have one so far.
// A dynamic axis along which the model appends to the state, as to a key-value cache, starts empty. Any other
// is a batch, and takes the size that the shape rules give the tied output; failing that, that of the first
// dynamic leading axis among the inputs that are no states; failing that, 1.
std::vector<Extents> first_shapes(const Program& program, std::span<const std::optional<Extents>> inputs);

}  // namespace onnxplan
