#include "onnx_import/families.h"
#include "runtime/ops/signal/fourier.h"
#include "runtime/ops/signal/spectral_weights.h"

namespace onnxplan::importer {
namespace {

using ops::CosineWindow;

Lowered lower_dft(OnnxNode& node) {
  Value* axis =
      node.opset() < 20 ? node.build.integer(node.integer("axis").value_or(1)) : node.optional_input(2);
  if (axis == nullptr) return lower_directly<ops::Dft>(node);
  return {node.build.add(node.read<ops::Dft>(), {node.input(0), node.optional_input(1), axis})};
}

ElementType output_element(OnnxNode& node) {
  return node.element("output_datatype").value_or(ElementType::kF32);
}

template <CosineWindow::Kind Kind>
Lowered lower_window(OnnxNode& node) {
  return {
      node.build.add(CosineWindow{Kind, node.flag("periodic", true), output_element(node)}, node.inputs())};
}

// alpha - beta * cos(x), from Hann's (1 - cos(x)) / 2.
Lowered lower_hamming_window(OnnxNode& node) {
  using enum kernels::BinaryFunction;
  if (node.opset() < 29) return lower_window<CosineWindow::Kind::kHamming>(node);
  Builder& build = node.build;
  const double alpha = node.real("alpha").value_or(0.54F);
  const double beta = node.real("beta").value_or(0.46F);
  constexpr ElementType kWide = ElementType::kF64;
  Value* hann =
      build.add(CosineWindow{CosineWindow::Kind::kHann, node.flag("periodic", true), kWide}, node.inputs());
  Value* swing = build.binary(kMul, hann, build.scalar(kWide, 2 * beta));
  return {build.cast(build.binary(kAdd, swing, build.scalar(kWide, alpha - beta)), output_element(node))};
}

Lowered lower_mel_weights(OnnxNode& node) {
  return {node.build.add(ops::MelWeights{output_element(node)}, node.inputs())};
}

constexpr OnnxOperator kSignalOperators[] = {
    {"BlackmanWindow", 17, lower_window<CosineWindow::Kind::kBlackman>},
    {"DFT", 17, lower_dft},
    {"HammingWindow", 17, lower_hamming_window},
    {"HannWindow", 17, lower_window<CosineWindow::Kind::kHann>},
    {"MelWeightMatrix", 17, lower_mel_weights},
    {"STFT", 17, lower_directly<ops::Stft>},
};

}  // namespace

std::span<const OnnxOperator> signal_operators() { return kSignalOperators; }

}  // namespace onnxplan::importer
