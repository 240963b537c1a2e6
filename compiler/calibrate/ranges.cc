#include "compiler/calibrate/ranges.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "compiler/quantize/movement.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/normalization/softmax.h"

namespace onnxplan::compiler {
namespace {

bool only_moves(const Node& node) { return node.op.traits().rearranges(); }

// Here the largest values are the answer, however rare: clipping them would turn a winner into a tie.
bool holds_scores(const Value* value) {
  return std::ranges::any_of(value->uses, [](const Use& use) {
    return !use.node || use.node->op.as<ops::Softmax>() ||
           (only_moves(*use.node) && holds_scores(use.node->output()));
  });
}

// A constant that is padded or joined on is no outlier, however few elements it fills.
void cover_constants(const Inventory& model, Ranges& ranges) {
  std::vector<Range> constants(ranges.size());
  for (const Inventory::NodeEntry& entry : model.nodes()) {
    if (entry.treatment.kind != Treatment::Kind::kPicks) continue;
    Range held;
    held.widen_to(std::array{padding_of(*entry.node)});
    for (const Value* input : std::span(entry.node->inputs).first(entry.treatment.activations))
      held.widen_to(input->is_known() ? range_of(model, ranges, *input) : constants[model.index_of(*input)]);
    for (const Value* output : entry.node->outputs) {
      const ValueIndex index = model.index_of(*output);
      constants[index] = held;
      if (ranges[index]) ranges[index]->widen_to(held);
    }
  }
}

// A part that is made in the range of the whole is rounded once, and needs no step to join it. Its other
// readers get coarser steps, so the whole may be only a little wider.
void adopt_ranges_of_wholes(const Inventory& model, Ranges& ranges) {
  constexpr float kWidestRatio = 1.5F;
  std::vector<bool> has_adopted(ranges.size());
  for (const Inventory::NodeEntry& entry : std::views::reverse(model.nodes())) {
    if (entry.treatment.kind != Treatment::Kind::kPicks || !entry.node->op.as<ops::Concat>()) continue;
    const Range whole = range_of(model, ranges, *entry.node->output());
    const float step = whole.span() / UINT8_MAX;
    for (const Value* source : entry.node->inputs) {
      while (source->producer && picked_inputs(*source->producer) == 1) source = source->producer->input(0);
      if (source->is_known() || has_adopted[model.index_of(*source)]) continue;
      std::optional<Range>& part = ranges[model.index_of(*source)];
      if (!part || whole.is_boundless() || whole.span() > part->span() * kWidestRatio) continue;
      if (part->low < whole.low - step || part->high > whole.high + step) continue;
      part = whole;
      has_adopted[model.index_of(*source)] = true;
    }
  }
}

// Past some point an activation such as Swish or Sigmoid is flat, and steps spent there are wasted.
Range without_flat_ends(Range range, const Activation& function) {
  constexpr int kPoints = 512;
  const auto point = [=](int index) {
    return range.low + range.span() * static_cast<float>(index) / kPoints;
  };
  std::array<double, kPoints + 1> results{};
  for (int index = 0; index <= kPoints; ++index) results[index] = ops::apply(function, point(index));
  const auto [least, most] = std::ranges::minmax(results);
  const double quarter_step = (most - least) / UINT8_MAX / 4;
  if (!std::isnormal(quarter_step)) return range;

  int first = 0;
  int last = kPoints;
  while (first < last && std::abs(results[first + 1] - results.front()) <= quarter_step) ++first;
  while (first < last && std::abs(results[last - 1] - results.back()) <= quarter_step) --last;
  return first < last ? Range{std::min(point(first), 0.0F), std::max(point(last), 0.0F)} : range;
}

}  // namespace

Ranges choose_ranges(const Inventory& model, const Statistics& statistics, RangeRule rule) {
  Ranges ranges(model.values().size());
  for (ValueIndex index = 0; index < ranges.size(); ++index) {
    const std::optional<Statistics::Spread>& spread = statistics.spreads[index];
    if (!spread) continue;
    const Value* value = model.values()[index].value;
    const bool may_clip = rule == RangeRule::kLeastError && !holds_scores(value);
    Range& range = ranges[index].emplace(may_clip ? spread->least_error : spread->extremes);
    const NodeView<ops::Unary> reader(value->uses.size() == 1 ? value->uses[0].node : nullptr);
    if (reader && model.nodes()[model.index_of(reader.node())].computes() && !range.is_boundless())
      range = without_flat_ends(range, reader->function);
  }
  cover_constants(model, ranges);
  adopt_ranges_of_wholes(model, ranges);
  return ranges;
}

Range range_of(const Inventory& model, const Ranges& ranges, const Value& value) {
  if (!value.is_known()) return ranges[model.index_of(value)].value_or(Range());
  Range range;
  range.widen_to(value.tensor().view<float>());
  return range;
}

}  // namespace onnxplan::compiler
