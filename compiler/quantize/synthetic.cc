// Makes any float model an 8-bit one without data. It runs the steps that a real one would, so it can be
// timed.

#include "compiler/mutators/match.h"
#include "compiler/mutators/mutators.h"
#include "compiler/quantize/insert_conversions.h"
#include "runtime/ops/normalization/softmax.h"

namespace onnxplan::compiler {
namespace {

// The zero point lies outside the byte's range, so that no kernel can take a shortcut that real ones rule
// out.
constexpr Affine kAnyTensor{0.125F, -10};
constexpr Affine kZeroToOne{1.0F / 256, 0};
constexpr Affine kMinusOneToOne{1.0F / 128, 128};

class SyntheticChoices final : public QuantizationChoices {
 public:
  ByteFormat for_activation(const Value& value) override {
    if (producer<ops::Softmax>(&value) || argument_of(&value, UnaryFunction::kSigmoid)) {
      return {.quantization = kZeroToOne};
    }
    return {.quantization = argument_of(&value, UnaryFunction::kTanh) ? kMinusOneToOne : kAnyTensor};
  }

  ByteFormat for_weights(const Node& /*layer*/) override { return {.quantization = kAnyTensor}; }
};

}  // namespace

void make_synthetic_uint8(Graph& graph) {
  SyntheticChoices choices;
  insert_conversions(graph, choices);
  graph.mark_synthetic();
}

}  // namespace onnxplan::compiler
