#pragma once

#include <cstdint>

namespace onnxplan::kernels {

// What an error in the last digits of a float operand does to a result. The compiler reads it to keep
// rounding, f16 and 8 bits away from where they would change an answer.
enum class Effect : uint8_t {
  kSmall,    // The result moves about as much.
  kSteep,    // It may move far more, near a pole or an edge.
  kPhase,    // The operand is an angle, which needs every digit however large it is.
  kShifts,   // The operand is a position or a size.
  kRounds,   // The result is the operand in fewer bits, and may take the neighbouring code.
  kRanks,    // The result is a choice among the elements, which changes only between near-ties.
  kJumps,    // The result follows the operand, but for some gaps.
  kDecides,  // The result is a whole number or a truth, which may become another.
  kVaries,   // For operators: their method effect(operand) says.
};

}  // namespace onnxplan::kernels
