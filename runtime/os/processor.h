#pragma once

#include <cstddef>
#include <string_view>

#include "kernels/isa.h"

namespace onnxplan::os {

bool supports(kernels::Isa isa);
kernels::Isa best_isa();
bool has_half_arithmetic();                  // On vectors of f16, which only AArch64 builds use.
bool can_emulate_halves();                   // It is an x86 that has AVX2, and converts to f16.
std::string_view name_of(kernels::Isa isa);  // As the command line spells it.

// One for each big core that the process may use, as far as its CPU quota goes.
size_t default_threads();
// All that it may use, with hardware threads counted one by one.
size_t processor_count();

}  // namespace onnxplan::os
