#pragma once

#include <cstddef>
#include <string_view>

#include "kernels/isa.h"

namespace onnxplan::os {

bool supports(kernels::Isa isa);
kernels::Isa best_isa();
bool has_half_arithmetic();                  // On vectors of f16, which only AArch64 builds use.
std::string_view name_of(kernels::Isa isa);  // As the command line spells it.

// The cores that the process may use, less the little ones, which would slow a run down.
size_t big_core_count();
// All that it may use, with hardware threads counted one by one.
size_t processor_count();

}  // namespace onnxplan::os
