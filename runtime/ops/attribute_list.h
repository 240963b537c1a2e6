#pragma once

#include <string>
#include <vector>

#include "runtime/ops/op.h"

namespace onnxplan {

// An attribute in the form that plans store: a single number is a list of one.
struct Attribute {
  std::string name;
  std::vector<int64_t> integers;
  std::vector<float> reals;
  std::string word;
};

std::string to_string(const Attribute& attribute);

// Those that are not at their defaults, in the operator's order.
std::vector<Attribute> changed_attributes(const Op& op);

// The reverse. Fails on an attribute that the operator lacks, or that has the wrong form.
Op op_with_attributes(const OpDefinition& definition, std::vector<Attribute> attributes);

}  // namespace onnxplan
