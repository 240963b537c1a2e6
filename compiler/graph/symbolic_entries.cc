#include "compiler/graph/symbolic_entries.h"

#include <algorithm>

#include "compiler/graph/evaluate.h"
#include "compiler/graph/proven_sizes.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/reductions/reduce.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::compiler {
namespace {

using Entries = std::vector<Dim>;
using kernels::BinaryFunction;

constexpr int64_t kMaxEntries = 64;

// Narrower integers could wrap around, which symbols do not.
bool holds_sizes(ElementType element) { return element == ElementType::kI64 || element == ElementType::kI32; }

bool can_follow(const TensorType& type) {
  return (holds_sizes(type.element) || type.element == ElementType::kBool) && type.is_static() &&
         element_count(type.extents()) <= kMaxEntries;
}

// An entry of which nothing is known is still equal to itself.
Dim own_symbol(const Value& value, size_t index) {
  return Dim::opaque("entry", static_cast<int64_t>(value.serial), static_cast<int64_t>(index));
}

Dim entry_of(const Value& value, size_t index) {
  if (value.is_known()) return value.tensor().get<int64_t>(index);
  return value.entries.empty() ? own_symbol(value, index) : value.entries[index];
}

Entries entries_of(const Value& value, const Extents& broadcast_to) {
  const Strides strides = broadcast_strides(value.type.extents(), broadcast_to);
  Entries entries;
  for_each_index(broadcast_to, [&](const Index& index) {
    entries.push_back(entry_of(value, static_cast<size_t>(offset_of(index, strides))));
  });
  return entries;
}

Entries entries_of(const Value& value) { return entries_of(value, value.type.extents()); }

bool is_a_size(Dim dim, const Value& value) {
  NeverNegative sizes;
  sizes.learn_from(value);
  return sizes.contains(dim);
}

// Sizes fit 32 bits. Any other number may wrap, in the cast or in the narrow arithmetic before it.
Entries cast_entries(const Value& value, ElementType to) {
  Entries entries = entries_of(value);
  if (value.element() == to || value.element() == ElementType::kBool) return entries;
  NeverNegative sizes;
  sizes.learn_from(value);
  for (Dim& entry : entries) {
    const bool fits =
        entry.is_number() ? entry.number() == static_cast<int32_t>(entry.number()) : sizes.contains(entry);
    if (!fits) entry = Dim::opaque("cast", entry, static_cast<int64_t>(to));
  }
  return entries;
}

// Exporters compare sizes with -1 to spell out "keep this axis".
Dim equal(const Node& node, Dim a, Dim b) {
  if (a == b) return 1;
  const bool never = differ(a - b, 0) || (below(b, 0) && is_a_size(a, *node.input(0))) ||
                     (below(a, 0) && is_a_size(b, *node.input(1)));
  return never ? 0 : Dim::unknown();
}

Dim combine(const Node& node, BinaryFunction function, Dim a, Dim b) {
  constexpr int64_t kSafe = INT32_MAX;  // Beyond it, the kernel may wrap where Dim would fail.
  if (below(kSafe, a) || below(kSafe, b) || below(a, -kSafe) || below(b, -kSafe)) return Dim::unknown();
  switch (function) {
    case BinaryFunction::kAdd: return a + b;
    case BinaryFunction::kSub: return a - b;
    case BinaryFunction::kMul: return a * b;
    case BinaryFunction::kMin: return min(a, b);
    case BinaryFunction::kMax: return max(a, b);
    case BinaryFunction::kEqual: return equal(node, a, b);
    case BinaryFunction::kDiv:
      if (b == 1) return a;
      return a.is_number() && differ(b, 0) ? Dim(a.number() / b.number()) : Dim::opaque("quotient", a, b);
    default: return Dim::unknown();
  }
}

std::optional<Entries> follow_arithmetic(const Node& node, const Extents& extents) {
  if (!std::all_of(node.inputs.begin(), node.inputs.end(),
                   [](const Value* input) { return input == nullptr || can_follow(input->type); })) {
    return std::nullopt;
  }
  if (const auto* cast = node.op.as<ops::Cast>(); cast != nullptr && holds_sizes(cast->to))
    return cast_entries(*node.input(0), cast->to);
  if (const auto* binary = node.op.as<ops::Binary>(); binary != nullptr && binary->activation.is_identity()) {
    Entries entries = entries_of(*node.input(0), extents);
    const Entries other = entries_of(*node.input(1), extents);
    for (size_t at = 0; at < entries.size(); ++at)
      entries[at] = combine(node, binary->function, entries[at], other[at]);
    return entries;
  }
  if (node.op.as<ops::Where>() != nullptr) {
    Entries entries = entries_of(*node.input(0), extents);
    const Entries a = entries_of(*node.input(1), extents);
    const Entries b = entries_of(*node.input(2), extents);
    for (size_t at = 0; at < entries.size(); ++at) {
      entries[at] = !entries[at].is_number() ? Dim::unknown() : entries[at] != 0 ? a[at] : b[at];
    }
    return entries;
  }
  const auto* reduce = node.op.as<ops::Reduce>();
  if (reduce != nullptr && reduce->kind == ops::Reduce::Kind::kProd && element_count(extents) == 1) {
    Dim product = 1;
    for (const Dim entry : entries_of(*node.input(0)))
      product = combine(node, BinaryFunction::kMul, product, entry);
    return Entries{product};
  }
  return std::nullopt;
}

// An operator that only moves elements is run on their positions in a pool of entries.
std::vector<Entries> follow_movement(const Node& node, std::span<const TensorType> types,
                                     size_t moved_inputs) {
  Entries pool;
  std::vector<OwnedTensor> positions;
  std::vector<std::optional<Tensor>> inputs;
  for (const Value* input : node.inputs) {
    if (inputs.size() >= moved_inputs) {
      if (input != nullptr && !input->is_known()) return {};
      inputs.push_back(input != nullptr ? std::optional(input->tensor()) : std::nullopt);
      continue;
    }
    if (!can_follow(input->type)) return {};
    const OwnedTensor& tensor = positions.emplace_back(ElementType::kI64, input->type.extents());
    for (size_t at = 0; at < tensor.size(); ++at) {
      tensor.set(at, std::ssize(pool));
      pool.push_back(entry_of(*input, at));
    }
    inputs.emplace_back(tensor);
  }
  std::vector<TensorType> position_types(types.begin(), types.end());
  for (TensorType& type : position_types) type.element = ElementType::kI64;

  std::vector<Entries> results;
  for (const OwnedTensor& moved : evaluate(node.op, Inputs(inputs), position_types)) {
    Entries& entries = results.emplace_back();
    for (const int64_t position : moved.view<int64_t>())
      entries.push_back(pool.at(static_cast<size_t>(position)));
  }
  return results;
}

std::vector<Entries> follow(const Node& node, std::span<const TensorType> types) {
  if (const auto* shape_of = node.op.as<ops::ShapeOf>()) {
    if (!node.input(0)->type.shape) return {};
    const Shape sizes = shape_of->select(node.input(0)->type.dims());
    return {Entries(sizes.begin(), sizes.end())};
  }
  if (node.op.traits().rearranges()) return follow_movement(node, types, 1);
  if (node.op.as<ops::Concat>() != nullptr) return follow_movement(node, types, node.inputs.size());
  if (std::optional<Entries> entries = follow_arithmetic(node, types[0].extents()))
    return {*std::move(entries)};
  return {};
}

}  // namespace

std::vector<Entries> symbolic_entries(const Node& node, std::span<const TensorType> types) {
  if (!node.bodies.empty() || !std::all_of(types.begin(), types.end(), can_follow)) return {};
  std::vector<Entries> results = follow(node, types);
  for (size_t output = 0; output < results.size(); ++output) {
    for (size_t at = 0; at < results[output].size(); ++at) {
      if (results[output][at].is_unknown()) results[output][at] = own_symbol(*node.outputs[output], at);
    }
  }
  return results;
}

}  // namespace onnxplan::compiler
