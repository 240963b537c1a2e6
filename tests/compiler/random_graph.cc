#include "tests/compiler/random_graph.h"

#include <algorithm>

namespace onnxplan::compiler {
namespace {

// Not empty, and quick on the reference kernels.
bool is_handy(const Value* value) {
  if (!value || !value->type.shape || value->type.rank() == 0 || value->type.rank() > 5) return false;
  int64_t count = 1;
  for (const Dim size : value->type.dims()) count *= size.number_or(7);
  return count > 0 && count <= 6000;
}

}  // namespace

RandomGraph::RandomGraph(uint64_t seed) : TestGraph(seed) {
  add_inputs();
  const size_t inputs = values_.size();
  for (int64_t left = dice.between(3, 16); left > 0 || values_.size() == inputs; --left) grow();
  for (Value* value : values_) {
    if (value == values_.back() || dice.one_in(value->uses.empty() ? 2 : 12)) output(value);
  }
}

void RandomGraph::add_inputs() {
  Extents sizes(dice.pick({2, 3, 3, 4, 4, 4, 4, 4, 5}));
  for (int64_t& size : sizes) size = sizes.size() == 5 ? dice.between(1, 4) : dice.pick({1, 3, 4, 6, 8});
  sizes[0] = dice.one_in(3) ? kBatch : dice.pick({1, 1, 2});
  sizes[1] = dice.pick({1, 3, 4, 6, 8, 8, 16, 20});
  if (sizes.size() > 2 && dice.one_in(3)) {
    sizes[2] = kRows;
    if (sizes.size() > 3 && !dice.one_in(4)) sizes[3] = kColumns;
  }
  for (int64_t left = dice.between(1, 2); left > 0; --left) values_.push_back(input(sizes));
}

void RandomGraph::grow() {
  const std::span<const Growth> family =
      dice.pick({arithmetic_growths(), layer_growths(), movement_growths()});
  const Growth growth = family[dice.between(0, std::ssize(family) - 1)];
  try {
    keep(growth(*this, any_value()));
  } catch (const Error&) {  // What it had added so far is dead, which is worth testing too.
  } catch (const Unresolved&) {
  }
}

Value* RandomGraph::keep(Value* value) {
  if (is_handy(value)) values_.push_back(value);
  return value;
}

Value* RandomGraph::any_value() {
  return dice.one_in(4) ? values_[dice.between(0, std::ssize(values_) - 1)] : values_.back();
}

Value* RandomGraph::partner_for(Value* x) {
  std::vector<Value*> fitting;
  for (Value* value : values_) {
    const Shape& shape = value->type.dims();
    const bool fits = std::equal(shape.begin(), shape.end(), x->type.dims().begin(), x->type.dims().end(),
                                 [](Dim size, Dim whole) { return size == whole || size == 1; });
    // Dynamic inputs have the same sizes, though the compiler cannot know it.
    if (fits || (!value->producer && !x->producer)) fitting.push_back(value);
  }
  return fitting.empty() ? constant_for(x) : fitting[dice.between(0, std::ssize(fitting) - 1)];
}

Value* RandomGraph::constant_for(Value* x, float low, float high) {
  const Shape& shape = x->type.dims();
  const int64_t varying = dice.pick<int64_t>({1, 1, std::ssize(shape) - 1, any_axis(x), -1});
  const bool is_full = dice.one_in(8);
  Extents extents;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    extents.push_back(is_full || axis == varying ? shape[axis].number_or(1) : 1);
  }
  while (!extents.empty() && extents[0] == 1 && !dice.one_in(3)) extents.erase(0);
  if (dice.one_in(30)) extents.insert(0, 1);
  return random(extents, low, high);
}

}  // namespace onnxplan::compiler
