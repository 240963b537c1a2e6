#pragma once

#include "compiler/mutators/rearrange.h"

namespace onnxplan::compiler {

// How a transpose gets from a node's inputs to its outputs: node(Transpose(x, perm)) becomes
// Transpose(node'(x), after).
struct Crossing {
  size_t data_inputs = 1;  // The first ones, which change layout. The others are parameters.
  Permutation after;
  Permutation before;  // What a reshape must still do to x first. The identity for all other nodes.
};

// Nothing if the node is tied to its layout.
std::optional<Crossing> find_crossing(const Node& node, const Permutation& perm);

// Adds node' and returns its outputs. `inputs` are the node's, with the data already in the new layout.
std::vector<Value*> add_crossed(Builder& build, const Node& node, const Permutation& perm,
                                const Crossing& crossing, std::vector<Value*> inputs);

}  // namespace onnxplan::compiler
