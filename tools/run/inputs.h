#pragma once

#include <string>
#include <vector>

#include "tools/arguments.h"
#include "tools/files/array.h"

// Each of these returns one array for each of the program's inputs, in its order.
namespace onnxplan::tools {

// Each argument is [NAME=]FILE. Unnamed files go, in order, to the inputs that no argument names.
std::vector<Array> read_inputs(const Program& program, const std::vector<std::string>& arguments);

// The same data on every machine. Where `shapes` is silent, a dynamic first axis gets 1 and any other 128.
std::vector<Array> random_inputs(const Program& program, const ShapesByName& shapes, const Limits& limits);

// "'ids' i64[1, 128], 'mask' i64[1, 128]".
std::string describe_inputs(const Program& program, const std::vector<Array>& inputs);

// The executor borrows the arrays.
void set_inputs(Executor& executor, const std::vector<Array>& inputs);

}  // namespace onnxplan::tools
