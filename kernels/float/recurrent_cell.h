#pragma once

#include <cstdint>

#include "kernels/matrix.h"

namespace onnxplan::kernels {

// What follows the products in one step of a recurrent layer, with ONNX's order of gates.
struct RecurrentCell {
  enum class Kind : uint8_t {
    kRnn,
    kLstm,
    kGru,            // The reset gate scales the hidden state's product.
    kGruResetGate,   // Writes the hidden state times the reset gate, ready for a product,
    kGruAfterReset,  // which this one then finds in `from_hidden`.
  };

  Kind kind = Kind::kRnn;
  Extent extent;  // Sequences by hidden units.
  // The products with their biases. A row holds one gate's units after another's.
  Source from_input;
  Source from_hidden;
  Source hidden;
  Destination out;

  // ONNX's f, g and h. A Tanh whose alpha is not 0 stands for alpha * tanh(beta * x).
  const Activation* functions = nullptr;
  float clip = 0;  // Infinity for none.

  // For an LSTM. The cell state is updated in place, and peepholes may be null.
  Destination cell;
  const float* peepholes = nullptr;
  bool input_forget = false;
};

}  // namespace onnxplan::kernels
