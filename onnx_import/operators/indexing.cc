#include "onnx_import/families.h"
#include "runtime/ops/indexing/gather.h"

namespace onnxplan::importer {
namespace {

constexpr OnnxOperator kOperators[] = {
    {"Gather", 1, lower_directly<ops::Gather>},
};

}  // namespace

std::span<const OnnxOperator> indexing_operators() { return kOperators; }

}  // namespace onnxplan::importer
