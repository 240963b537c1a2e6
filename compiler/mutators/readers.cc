#include "compiler/mutators/readers.h"

#include <algorithm>
#include <cmath>

#include "compiler/mutators/match.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/normalization/batch_norm.h"
#include "runtime/ops/normalization/group_norm.h"
#include "runtime/ops/normalization/layer_norm.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/products/matmul.h"
#include "runtime/ops/reductions/reduce.h"
#include "runtime/ops/windows/pool.h"

namespace onnxplan::compiler {
namespace {

using enum BinaryFunction;
using enum UnaryFunction;

bool is_unary(const Node& node, std::initializer_list<UnaryFunction> functions) {
  const auto* unary = node.op.as<ops::Unary>();
  return unary && std::ranges::count(functions, unary->function.function) != 0;
}

bool is_binary(const Node& node, std::initializer_list<BinaryFunction> functions) {
  const auto* binary = node.op.as<ops::Binary>();
  return binary && std::ranges::count(functions, binary->function) != 0;
}

bool copies_elements(const Node& node) {
  return node.op.traits().only_copies() || node.op.as<ops::Where>() || node.op.as<ops::Cast>();
}

// Whether a use that is_wanted reads `start`, directly or through nodes that `passes` accepts.
bool reaches(const Value* start, bool (*is_wanted)(const Use&), bool (*passes)(const Node&)) {
  size_t budget = 64;
  std::vector<const Value*> queue{start};
  for (size_t next = 0; next < queue.size(); ++next) {
    for (const Use& use : queue[next]->uses) {
      if (--budget == 0) return false;
      if (!use.node) continue;
      if (is_wanted(use)) return true;
      if (passes(*use.node) && std::ranges::count(queue, use.node->output()) == 0)
        queue.insert(queue.end(), use.node->outputs.begin(), use.node->outputs.end());
    }
  }
  return false;
}

bool meets_weights_with_unknown_size(const Use& use) {
  const Node& node = *use.node;
  const Value* weights = node.input(1);
  const std::optional<Shape>& shape = node.input(0) ? node.input(0)->type.shape : std::nullopt;
  if (use.operand != 0 || !weights || !weights->type.is_static() || !shape || shape->size() < 2) return false;
  if (node.op.signature().has_weights || node.op.as<ops::BatchNorm>() || node.op.as<ops::GroupNorm>())
    return !(*shape)[1].is_number();
  const bool has_row =
      node.op.as<ops::Binary>() && weights->type.rank() > 0 && weights->type.dims().back() != 1;
  return (has_row || node.op.as<ops::MatMul>() || node.op.as<ops::LayerNorm>()) && !shape->back().is_number();
}

bool is_softmax_before_product(const Use& use) {
  const auto is_product = [](const Use& next) { return next.node->op.as<ops::MatMul>() != nullptr; };
  return use.node->op.as<ops::Softmax>() && reaches(use.node->output(), is_product, copies_elements);
}

// Whole numbers, or such fractions as a binomial filter has.
bool has_short_numbers(const Value* weights) {
  constexpr float kFinestDivisor = 256;
  return is_known_f32(weights) && std::ranges::all_of(weights->tensor().view<float>(), [](float weight) {
           return std::rint(weight * kFinestDivisor) == weight * kFinestDivisor;
         });
}

}  // namespace

bool is_decision(const Node& node) {
  const Effect effect = node.op.effect(0);
  return effect == Effect::kRanks || effect == Effect::kJumps || effect == Effect::kDecides;
}

bool feeds_a_decision(const Value* value) {
  return reaches(
      value, [](const Use& use) { return is_decision(*use.node); },
      [](const Node& node) {
        return copies_elements(node) || is_binary(node, {kAdd, kSub, kMul, kDiv, kMin, kMax}) ||
               is_unary(node, {kIdentity, kRelu, kClip, kAbs, kNeg}) || node.op.as<ops::Reduce>() ||
               node.op.as<ops::Pool>();
      });
}

bool counts_for_a_decision(const Value* weights, const Value* result) {
  return has_short_numbers(weights) && feeds_a_decision(result);
}

bool shows_sign_of_zero(const Value* value) {
  return is_float(value->element()) && reaches(
                                           value,
                                           [](const Use& use) {
                                             return (is_binary(*use.node, {kDiv}) && use.operand == 1) ||
                                                    is_binary(*use.node, {kPow, kAtan2}) ||
                                                    is_unary(*use.node, {kReciprocal}) ||
                                                    use.node->op.as<ops::BitCast>();
                                           },
                                           [](const Node& node) {
                                             return copies_elements(node) || is_binary(node, {kMul}) ||
                                                    is_unary(node, {kIdentity, kNeg, kSqrt});
                                           });
}

bool feeds_weights_of_unknown_size(const Value* value) {
  return reaches(value, meets_weights_with_unknown_size,
                 [](const Node& node) { return node.op.traits().role != Role::kReadsShape; });
}

bool gives_attention_scores(const Value* value) {
  return reaches(value, is_softmax_before_product, [](const Node& node) {
    return copies_elements(node) || is_binary(node, {kAdd, kSub, kMul, kDiv, kMax}) ||
           is_unary(node, {kClip, kTanh});
  });
}

}  // namespace onnxplan::compiler
