#pragma once

#include "compiler/calibrate/inventory.h"

// Finds from a graph's structure the nodes that turn the layers' results into coordinates and decisions.
namespace onnxplan::compiler {

// Whether the node's result jumps as its float inputs change: a comparison, a rounding, an index.
bool decides_by_floats(const Node& node);

// The nodes between a product and a decision or a sampling position, and the products that only decode, such
// as the expected value of a softmax.
NodeSet decoding_nodes(const Inventory& model);

// Adds the nodes that compute a value from the results of the nearest products.
void add_steps_since_products(const Inventory& model, const Value& value, NodeSet& nodes);

}  // namespace onnxplan::compiler
