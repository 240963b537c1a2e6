#pragma once

#include "runtime/plan/program.h"

namespace onnxplan::fuzz {

// Small enough that an input takes milliseconds.
inline constexpr Limits kSmallLimits{.nodes = 1000,
                                     .subgraph_depth = 3,
                                     .tensor_bytes = size_t{1} << 20,
                                     .arena_bytes = size_t{8} << 20,
                                     .folded_bytes = size_t{64} << 10,
                                     .loop_trips = 6};

// Runs a program a few times on made-up inputs, with each value fenced off for AddressSanitizer. `seed`
// chooses the instruction set, the threads, the dynamic sizes and the data. A run may fail with an Error.
void exercise(const Program& program, uint32_t seed);

}  // namespace onnxplan::fuzz
