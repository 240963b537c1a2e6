#include "onnx_import/operators/fused_activation.h"

#include "runtime/ops/fields.h"

namespace onnxplan::importer {

Value* apply_fused_activation(OnnxNode& node, Value* x, std::vector<float> parameters) {
  using enum kernels::UnaryFunction;
  const std::string name = node.word("activation").value_or("");
  if (name.empty()) return x;
  parameters.resize(2);
  for (const auto function : {kRelu, kClip, kLeakyRelu, kHardSigmoid, kHardSwish, kSigmoid, kTanh, kElu,
                              kSelu, kSoftplus, kSoftsign, kThresholdedRelu}) {
    if (name == name_of(function)) return node.build.unary({function, parameters[0], parameters[1]}, x);
  }
  unsupported("the fused activation '{}' is not supported", name);
}

}  // namespace onnxplan::importer
