#pragma once

#include "tests/compiler/test_graph.h"

namespace onnxplan::compiler {

// A small graph that is rich in what mutators and the memory planner act on. All its functions are continuous
// and its values stay near 1, so that rounding cannot grow into a difference.
class RandomGraph : public TestGraph {
 public:
  explicit RandomGraph(uint64_t seed);

  // Mostly the latest, so that chains form.
  Value* any_value();
  // One that broadcasts against x: of the same shape if there is one, or else a constant.
  Value* partner_for(Value* x);
  Value* constant_for(Value* x, float low = -1, float high = 1);
  int64_t any_axis(const Value* x) { return dice.between(0, std::ssize(x->type.dims()) - 1); }
  // Offers a value to later steps, which then share it.
  Value* keep(Value* value);
  // Now and then, so that patterns have readers in their middle.
  Value* maybe_keep(Value* value) { return dice.one_in(12) ? keep(value) : value; }

 private:
  void add_inputs();
  void grow();

  std::vector<Value*> values_;
};

// Adds a few nodes that read x. It may return null, or throw, where x does not suit it.
using Growth = Value* (*)(RandomGraph& g, Value* x);

std::span<const Growth> arithmetic_growths();
std::span<const Growth> layer_growths();
std::span<const Growth> movement_growths();

}  // namespace onnxplan::compiler
