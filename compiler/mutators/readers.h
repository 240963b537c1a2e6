#pragma once

#include "compiler/graph/graph.h"

// What a value's readers could make of a change that is otherwise only rounding. Each search is bounded.
namespace onnxplan::compiler {

// Whether the node's result jumps where its input changes in the last digit: a comparison, a rounding to
// whole numbers, a choice of an index.
bool is_decision(const Node& node);

// Whether a decision reads the value, perhaps through steps that keep whole numbers whole.
bool feeds_a_decision(const Value* value);

// Whether a layer with these weights counts, as one over a mask does, and its `result` feeds a decision. Its
// sums are then exact, and must stay so.
bool counts_for_a_decision(const Value* weights, const Value* result);

// Whether a reader tells -0 from +0, as a division by the value does.
bool shows_sign_of_zero(const Value* value);

// Whether the value leads to a layer whose weights fix its input's channels, while those are not known.
bool feeds_weights_of_unknown_size(const Value* value);

// Whether the value goes through scales and masks to a softmax, and on to a product.
bool gives_attention_scores(const Value* value);

}  // namespace onnxplan::compiler
