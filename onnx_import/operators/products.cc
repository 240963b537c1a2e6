#include <numeric>

#include "onnx_import/families.h"
#include "onnx_import/operators/fused_activation.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/products/det.h"
#include "runtime/ops/products/grouped_matmul.h"
#include "runtime/ops/products/matmul.h"

namespace onnxplan::importer {
namespace {

using kernels::BinaryFunction;

ops::MatMul read_product(OnnxNode& node) {
  return {.lhs_transposed = node.flag("transA", false),
          .rhs_transposed = node.flag("transB", false),
          .scale = node.real("alpha").value_or(1)};
}

Lowered matmul(OnnxNode& node) { return {node.build.add(ops::MatMul{}, node.inputs())}; }

Lowered gemm(OnnxNode& node) {
  const TensorType& lhs = node.input(0)->type;
  const TensorType& rhs = node.input(1)->type;
  require(!lhs.shape || lhs.has_rank(2) || node.opset() >= 29, "an input is {}, expected a matrix", lhs);
  require(!rhs.shape || rhs.has_rank(2), "an input is {}, expected a matrix", rhs);
  Builder& build = node.build;
  Value* product = build.add(read_product(node), {node.input(0), node.input(1)});
  const float beta = node.real("beta").value_or(1);
  Value* addend = node.optional_input(2);
  if (addend == nullptr || beta == 0) return {product};
  if (beta != 1) addend = build.binary(BinaryFunction::kMul, addend, build.scalar(addend->element(), beta));
  return {build.binary(BinaryFunction::kAdd, product, addend)};
}

Lowered fused_gemm(OnnxNode& node) {
  const float alpha = node.real("activation_alpha").value_or(0);
  // Selu calls its second parameter gamma.
  const float beta = node.real("activation_gamma").value_or(node.real("activation_beta").value_or(0));
  return {apply_fused_activation(node, gemm(node)[0], {alpha, beta})};
}

Lowered grouped_matmul(OnnxNode& node) {
  Builder& build = node.build;
  Value* product = build.add(ops::GroupedMatMul{.rhs_transposed = node.flag("transB", false)},
                             {node.input(0), node.input(1), node.input(2)});
  Value* bias = node.optional_input(3);
  if (bias == nullptr) return {product};
  require(!bias->type.shape || bias->type.has_rank(2), "the bias is {}, expected a matrix", bias->type);
  return {build.binary(BinaryFunction::kAdd, product, build.add(ops::Gather{}, {bias, node.input(2)}))};
}

// [rows, batch..., columns] becomes [batch..., rows, columns].
Value* batch_first(Builder& build, Value* x) {
  if (!x->type.shape) unsupported("transBatch needs an input of known rank");
  require(x->type.rank() >= 3, "transBatch is set for {}, which has no batch axis", x->type);
  std::vector<int64_t> perm(x->type.rank());
  std::iota(perm.begin(), perm.end(), 1);
  perm[perm.size() - 2] = 0;
  --perm.back();
  return build.transpose(x, perm);
}

Lowered fused_matmul(OnnxNode& node) {
  Value* lhs = node.flag("transBatchA", false) ? batch_first(node.build, node.input(0)) : node.input(0);
  Value* rhs = node.flag("transBatchB", false) ? batch_first(node.build, node.input(1)) : node.input(1);
  return {node.build.add(read_product(node), {lhs, rhs})};
}

constexpr OnnxOperator kProductOperators[] = {
    {"Det", 11, lower_directly<ops::Det>},
    {"Gemm", 1, gemm},
    {"GroupedMatMul", 29, grouped_matmul},
    {"MatMul", 1, matmul},
    {"FusedGemm", 1, fused_gemm, "", "com.microsoft"},
    {"FusedMatMul", 1, fused_matmul, "", "com.microsoft"},
};

}  // namespace

std::span<const OnnxOperator> product_operators() { return kProductOperators; }

}  // namespace onnxplan::importer
