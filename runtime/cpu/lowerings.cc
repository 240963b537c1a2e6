#include "runtime/cpu/lowerings.h"

namespace onnxplan::cpu {
namespace {

// clang-format off
constexpr Lowering kLowerings[] = {
    lower_parts,  // First: a copy that may cost nothing beats any kernel.
};
// clang-format on

}  // namespace

std::span<const Fusion> fusions() { return {}; }
std::span<const Lowering> lowerings() { return kLowerings; }

}  // namespace onnxplan::cpu
