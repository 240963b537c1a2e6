#pragma once

#include <array>

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// ONNX's RNN, GRU and LSTM, with their inputs, outputs and order of gates. The sequence axis comes first.
// Outputs: every step's hidden state, the last one, and for an LSTM the last cell state.
struct Recurrent {
  enum class Cell : uint8_t { kRnn, kGru, kLstm };
  enum class Direction : uint8_t { kForward, kReverse, kBidirectional };
  enum Input : uint8_t { kX, kW, kR, kBias, kLengths, kFirstHidden, kFirstCell, kPeepholes };
  enum Output : uint8_t { kSequence, kLastHidden, kLastCell };
  // ONNX's f, g and h. A Tanh whose alpha is not 0 stands for alpha * tanh(beta * x).
  using Functions = std::array<kernels::Activation, 3>;

  static constexpr Signature kSignature{
      .name = "Recurrent", .required_inputs = 3, .max_inputs = 8, .min_outputs = 2, .max_outputs = 3};
  static constexpr Traits kTraits{Role::kArithmetic, Reach::kAnywhere, Precision::kFull, Effect::kSmall};
  Cell cell = Cell::kRnn;
  Direction direction = Direction::kForward;
  std::array<Functions, 2> functions{};  // For each direction.
  float clip = 0;                        // Bounds what enters the gates' functions, unless it is 0.
  bool input_forget = false;
  bool linear_before_reset = false;

  void attributes(Fields& field);
  std::string_view label() const;
  void infer(Operands in, Results out) const;
  void run(Inputs in, Outputs out, Scratch& scratch) const;

  size_t gates() const { return cell == Cell::kLstm ? 4 : cell == Cell::kGru ? 3 : 1; }
  size_t directions() const { return direction == Direction::kBidirectional ? 2 : 1; }
  bool runs_backwards(size_t pass) const { return pass == 1 || direction == Direction::kReverse; }
  // The length of each sequence in the batch, checked. `lengths` is null if that input is left out.
  static std::span<const size_t> checked_lengths(const Tensor* lengths, const Extents& x, Scratch& scratch);
};

}  // namespace onnxplan::ops
