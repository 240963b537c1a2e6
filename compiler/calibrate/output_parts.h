#pragma once

#include "compiler/calibrate/inventory.h"

namespace onnxplan::compiler {

// The float tensors by which a plan is judged, found from the graph's structure.
//
// A near-tie may sort a detector's rows differently, after which no two elements could be compared. The plan
// under test is therefore given the float plan's decisions, and is judged on what those are made from too.
struct OutputParts {
  struct Part {
    std::string whole;  // Names an output, or what a decision reads.
    std::string name;   // Of a tensor that was joined into the whole. Empty for the whole itself.
    // Quantizing puts another value in the tensor's place, so it is known by a reader: none for an output.
    std::optional<NodeIndex> reader;
    size_t operand = 0;
    bool is_joined = false;  // Its own parts are listed too.
  };

  OutputParts(const Inventory& model, Graph& graph);

  std::vector<Part> parts;        // Only those that rounding can change.
  std::vector<ValueIndex> given;  // The results of decisions, and random numbers.
};

}  // namespace onnxplan::compiler
