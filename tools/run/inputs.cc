#include "tools/run/inputs.h"

#include <unistd.h>

#include <algorithm>
#include <random>

#include "tools/console/console.h"
#include "tools/files/input_array.h"
#include "tools/files/npy.h"

namespace onnxplan::tools {
namespace {

// Large enough for a deep stack of strides, and a likely length of text.
constexpr int64_t kStandInSize = 128;

const PlanValue& input_at(const Program& program, size_t index) {
  return program.value(program.inputs[index]);
}

std::string describe_input(const PlanValue& input) { return text("'{}' {}", input.name, input.type); }

std::string list_inputs(const Program& program) {
  std::vector<std::string> inputs;
  for (const ValueId id : program.inputs) inputs.push_back(describe_input(program.value(id)));
  return inputs.empty() ? "the plan has no inputs" : "the plan takes " + joined(inputs);
}

// Names and paths may both hold "=", so only the plan can tell where a name ends. The longest wins.
std::optional<size_t> input_named_by(const Program& program, std::string_view argument) {
  std::optional<size_t> best;
  for (size_t index = 0; index < program.inputs.size(); ++index) {
    const std::string_view name = input_at(program, index).name;
    if (!argument.starts_with(text("{}=", name))) continue;
    if (!best || name.size() > input_at(program, *best).name.size()) best = index;
  }
  return best;
}

std::vector<std::string> file_for_each_input(const Program& program,
                                             const std::vector<std::string>& arguments) {
  std::vector<std::optional<std::string>> named(program.inputs.size());
  std::vector<std::string> unnamed;
  for (const std::string& argument : arguments) {
    if (const std::optional<size_t> index = input_named_by(program, argument)) {
      const std::string_view name = input_at(program, *index).name;
      require(!named[*index], "input '{}' is given twice", name);
      named[*index] = argument.substr(name.size() + 1);
    } else if (argument.find('=') == std::string::npos || access(argument.c_str(), F_OK) == 0) {
      unnamed.push_back(argument);
    } else {
      invalid("'{}' is no file, and names no input: {}", argument, list_inputs(program));
    }
  }
  require(arguments.size() <= named.size(), "too many inputs, {} in all: {}", arguments.size(),
          list_inputs(program));

  std::vector<std::string> files;
  auto next = unnamed.begin();
  for (size_t index = 0; index < named.size(); ++index) {
    if (!named[index] && next == unnamed.end()) {
      invalid("input '{}' is missing: {}", input_at(program, index).name, list_inputs(program));
    }
    files.push_back(named[index] ? *named[index] : *next++);
  }
  return files;
}

Array read_input(const PlanValue& input, const std::string& path) {
  Array stored = read_npy(path);
  const ElementType given = stored.element;
  Array array = as_input(std::move(stored), path, input.name, input.type);
  if (array.element != given)
    print_note(text("input '{}': converted {} from {} to {}", input.name, path, given, array.element));
  return array;
}

Extents random_extents(const PlanValue& input, const ShapesByName& shapes) {
  if (const auto given = shapes.find(std::string(input.name)); given != shapes.end()) {
    require(fits(given->second, input.type.shape), "input '{}' expects {}, but --shape gives {}", input.name,
            input.type, given->second);
    return given->second;
  }
  require(input.type.shape.has_value(), "input '{}' may have any rank: give it with -i or --shape",
          input.name);
  Extents extents;
  for (const Dim dim : *input.type.shape)
    extents.push_back(dim.number_or(extents.empty() ? 1 : kStandInSize));
  return extents;
}

// Floats lie in [0, 1) and bytes take any value, as pixels do. Wider integers are 0 or 1, which is valid as a
// token, an index and a mask.
void fill_randomly(const Array& array, std::mt19937& random) {
  const bool is_byte = is_integer(array.element) && size_of(array.element) == 1;
  for (size_t index = 0, count = array.size(); index < count; ++index) {
    const auto bits = static_cast<uint32_t>(random());
    if (is_float(array.element)) {
      array.set(index, static_cast<float>(bits >> 8) * 0x1p-24F);
    } else {
      array.set(index, bits & (is_byte ? 0xFF : 1));
    }
  }
}

}  // namespace

std::vector<Array> read_inputs(const Program& program, const std::vector<std::string>& arguments) {
  std::vector<Array> inputs;
  for (const std::string& path : file_for_each_input(program, arguments)) {
    inputs.push_back(read_input(input_at(program, inputs.size()), path));
  }
  return inputs;
}

std::vector<Array> random_inputs(const Program& program, const ShapesByName& shapes, const Limits& limits) {
  for (const auto& entry : shapes) {
    const auto is_named = [&](ValueId id) { return program.value(id).name == entry.first; };
    require(std::ranges::any_of(program.inputs, is_named), "there is no input '{}': {}", entry.first,
            list_inputs(program));
  }
  std::mt19937 random;
  std::vector<Array> inputs;
  for (const ValueId id : program.inputs) {
    const PlanValue& input = program.value(id);
    const Extents extents = random_extents(input, shapes);
    if (byte_size(input.type.element, extents) > limits.tensor_bytes) {
      fail(Fault::kLimit, "input '{}' of shape {} is past the limit of {} for a tensor", input.name, extents,
           byte_count(limits.tensor_bytes));
    }
    fill_randomly(inputs.emplace_back(input.type.element, extents), random);
  }
  return inputs;
}

std::string describe_inputs(const Program& program, const std::vector<Array>& inputs) {
  std::vector<std::string> parts;
  for (const Array& input : inputs) {
    parts.push_back(describe_input({.name = input_at(program, parts.size()).name, .type = input.type()}));
  }
  return joined(parts);
}

void set_inputs(Executor& executor, const std::vector<Array>& inputs) {
  for (size_t index = 0; index < inputs.size(); ++index) executor.set_input(index, inputs[index]);
}

}  // namespace onnxplan::tools
