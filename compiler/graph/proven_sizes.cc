#include "compiler/graph/proven_sizes.h"

#include <algorithm>

#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/movement/slice.h"
#include "runtime/ops/reductions/reduce.h"

namespace onnxplan::compiler {
namespace {

// Bounds keep inference linear.
constexpr size_t kMostValuesSearched = 256;
constexpr size_t kMostSymbolsPaired = 24;

bool is_among(Dim dim, const auto& dims) { return std::find(dims.begin(), dims.end(), dim) != dims.end(); }

// The symbols in the shapes of a value and of the nearest ones that it is computed from.
class Ancestry {
 public:
  explicit Ancestry(const Value& x) {
    std::vector<const Value*> queue{&x};
    std::unordered_set<const Value*> queued{&x, nullptr};
    for (size_t next = 0; next < queue.size() && symbols_.size() < kMostSymbolsPaired; ++next) {
      learn_from(*queue[next]);
      if (!queue[next]->producer || queue.size() >= kMostValuesSearched) continue;
      for (const Value* input : queue[next]->producer->inputs) {
        if (queued.insert(input).second && !input->is_known()) queue.push_back(input);
      }
    }
  }

  // Whether `size` comes from `cause` by slicing it, or by broadcasting it against others. A 0 then stays 0.
  bool derives(Dim size, Dim cause) const {
    std::vector<Dim> results{cause};
    const auto add = [&](Dim result) {
      if (is_among(result, symbols_) && !is_among(result, results)) results.push_back(result);
    };
    for (size_t next = 0; next < results.size(); ++next) {
      for (const Dim other : symbols_) add(broadcast(Shape{results[next]}, Shape{other})[0]);
      for (const auto& [whole, part] : slices_) {
        if (whole == results[next]) add(part);
      }
    }
    return is_among(size, results);
  }

 private:
  void learn_from(const Value& value) {
    if (!value.type.shape) return;
    const bool is_slice = value.producer && value.producer->op.as<ops::Slice>() &&
                          value.producer->input(0)->type.has_rank(value.type.rank());
    for (size_t axis = 0; axis < value.type.rank(); ++axis) {
      const Dim size = value.type.dims()[axis];
      if (size.is_number()) continue;
      if (!is_among(size, symbols_)) symbols_.push_back(size);
      if (is_slice) slices_.emplace_back(value.producer->input(0)->type.dims()[axis], size);
    }
  }

  std::vector<Dim> symbols_;
  std::vector<std::pair<Dim, Dim>> slices_;
};

// What a Reshape does where a symbol in its target is 0, and so copies the input's size on that axis.
class ZerosInTarget {
 public:
  ZerosInTarget(const Value& x, const std::vector<Dim>& target, bool all_are_sizes)
      : x_(x), target_(target), all_are_sizes_(all_are_sizes) {}

  // The size that it copies is 0 too, or the run fails whichever the 0 means.
  bool is_harmless(size_t axis) const {
    return axis >= x_.type.rank() || is_zero_with(axis, target_[axis]) || cannot_succeed(axis);
  }

 private:
  // Whether `size` is a constant times `factor` times some of the input's or the target's symbols.
  bool is_multiple(Dim size, Dim factor) const {
    if (size.is_number() || factor.is_number()) return size == 0;
    if (size == factor || divide_exactly(factor, size, "a size").is_number()) return true;
    const Dim rest = divide_exactly(size, factor, "a size");
    return is_product(rest, x_.type.dims()) || is_product(rest, target_);
  }

  static bool is_product(Dim size, const auto& factors) {
    constexpr size_t kMostSubsets = 64;
    std::vector<Dim> rests{size};
    for (const Dim factor : factors) {
      if (factor.is_number() || rests.size() == kMostSubsets) continue;
      const Dim inverse = divide_exactly(1, factor, "a size");
      for (size_t index = rests.size(); index-- > 0;) rests.push_back(rests[index] * inverse);
    }
    return std::ranges::any_of(rests, &Dim::is_number);
  }

  bool is_zero_with(size_t input_axis, Dim cause) const {
    const Dim size = x_.type.dims()[input_axis];
    return is_multiple(size, cause) || (!size.is_number() && Ancestry(x_).derives(size, cause));
  }

  // The input is then empty, and the same cause makes no other axis of the output so.
  bool cannot_succeed(size_t axis) const {
    if (!all_are_sizes_) return false;
    const Dim cause = target_[axis];
    bool is_empty = is_multiple(element_count(x_.type.dims()), cause);
    for (size_t other = 0; other < x_.type.rank(); ++other) {
      is_empty = is_empty || is_zero_with(other, cause);
      if (other == axis || other >= target_.size()) continue;
      if (is_multiple(target_[other], cause) && is_zero_with(other, cause)) return false;
      if (is_multiple(cause, target_[other]) && is_zero_with(other, target_[other])) return false;
    }
    return is_empty;
  }

  const Value& x_;
  const std::vector<Dim>& target_;
  bool all_are_sizes_;
};

NeverNegative never_negative_among(const Node& node) {
  NeverNegative sizes;
  for (const Value* input : node.inputs) {
    if (input) sizes.learn_from(*input);
  }
  return sizes;
}

Dim only_entry(const Value* value) {
  if (value->is_known() && value->tensor().size() == 1) return value->tensor().get<int64_t>(0);
  return value->entries.size() == 1 ? value->entries[0] : Dim::unknown();
}

// A proof holds for good, though rewrites may have removed the nodes that gave it.
bool was_proved(const Node& node, size_t axis, Dim size) {
  const std::optional<Shape>& shape = node.output()->type.shape;
  return shape && axis < shape->size() && (*shape)[axis] == size;
}

}  // namespace

void NeverNegative::learn_from(const Value& value) {
  if (visited_.size() >= kMostValuesSearched || !visited_.insert(&value).second) return;
  for (const Dim size : value.type.shape.value_or(Shape{})) symbols_.insert(size.hash());
  if (value.entries.empty() || !value.producer) return;
  for (const Value* input : value.producer->inputs) {
    if (input) learn_from(*input);
  }
  if (!follows_from_operands(*value.producer)) return;
  for (const Dim entry : value.entries) symbols_.insert(entry.hash());
}

bool NeverNegative::contains(Dim dim) const {
  return dim.is_number() ? dim.number() >= 0 : !dim.is_unknown() && symbols_.contains(dim.hash());
}

bool NeverNegative::contains_all_of(const Value* value) const {
  if (!value->is_known())
    return !value->entries.empty() &&
           std::ranges::all_of(value->entries, [&](Dim dim) { return contains(dim); });
  const Tensor numbers = value->tensor();
  for (size_t at = 0; at < numbers.size(); ++at) {
    if (numbers.get<int64_t>(at) < 0) return false;
  }
  return true;
}

bool NeverNegative::follows_from_operands(const Node& node) const {
  using enum kernels::BinaryFunction;
  if (node.op.as<ops::Reduce>()) return contains_all_of(node.input(0));
  const auto* binary = node.op.as<ops::Binary>();
  if (!binary) return false;
  const bool left = contains_all_of(node.input(0));
  const bool right = contains_all_of(node.input(1));
  if (binary->function == kMax) return left || right;
  return left && right && is_integer(node.output()->element()) &&
         (binary->function == kAdd || binary->function == kMul || binary->function == kDiv ||
          binary->function == kMin || binary->function == kMod);
}

std::vector<Dim> resolved_target(const Node& reshape) {
  const Value& x = *reshape.input(0);
  const std::vector<Dim>& target = reshape.input(1)->entries;
  if (target.empty()) return {};
  const NeverNegative sizes = never_negative_among(reshape);
  const bool all_are_sizes = std::ranges::all_of(target, [&](Dim dim) { return sizes.contains(dim); });
  std::vector<Dim> resolved = target;
  for (size_t axis = 0; axis < target.size(); ++axis) {
    if (target[axis].is_number() || was_proved(reshape, axis, target[axis])) continue;
    const bool copies = !reshape.op.as<ops::Reshape>()->allow_zero;
    if (!sizes.contains(target[axis]) || (copies && !x.type.shape)) {
      resolved[axis] = Dim::unknown();
    } else if (copies && !ZerosInTarget(x, target, all_are_sizes).is_harmless(axis)) {
      resolved[axis] = Dim::opaque("unless zero", target[axis], x.type.dims()[axis]);
    }
  }
  return resolved;
}

bool has_unchecked_target(const Node& node) {
  if (!node.op.as<ops::Reshape>() || node.input(1)->is_known()) return false;
  const std::vector<Dim> target = resolved_target(node);
  return target.empty() || std::ranges::any_of(target, &Dim::is_unknown);
}

Dim forward_length(const Node& range) {
  if (!is_integer(range.input(0)->element()) || only_entry(range.input(2)) != 1) return Dim::unknown();
  const Dim distance = only_entry(range.input(1)) - only_entry(range.input(0));
  return was_proved(range, 0, distance) || never_negative_among(range).contains(distance) ? distance
                                                                                          : Dim::unknown();
}

}  // namespace onnxplan::compiler
