#include "runtime/gpu/writer/tail.h"

#include <algorithm>

#include "runtime/gpu/writer/formulas.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/windows/conv.h"

namespace onnxplan::gpu {
namespace {

// Keeps a kernel's arguments within the 1,024 bytes that every device takes.
constexpr size_t kLongestChain = 12;

size_t readings(std::span<const PreparedStep> steps, const PreparedValue* value) {
  size_t count = 0;
  for (const PreparedStep& step : steps)
    count += static_cast<size_t>(std::count(step.inputs.begin(), step.inputs.end(), value));
  return count;
}

bool continues(std::span<const PreparedStep> chain, const PreparedStep& next) {
  return is_elementwise(next) && next.output()->extents == chain.front().output()->extents &&
         std::any_of(chain.begin(), chain.end(),
                     [&](const PreparedStep& step) { return readings({&next, 1}, step.output()) > 0; });
}

bool stores_only_its_end(std::span<const PreparedStep> chain) {
  return std::all_of(chain.begin(), chain.end() - 1, [&](const PreparedStep& step) {
    return !step.output()->escapes && readings(chain, step.output()) == step.output()->readers;
  });
}

bool is_same_in_every_column(const PreparedValue& value) {
  return value.rank() == 0 || sizes_of(value).back().is(1);
}

bool is_alike(const Sizes& a, const Sizes& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const Size& x, const Size& y) {
    return x.value == y.value && x.is_fixed == y.is_fixed;
  });
}

}  // namespace

bool is_elementwise(const PreparedStep& step) {
  const std::string names[] = {"a", "b", "c"};
  return !step_formula(step, names).empty();
}

std::span<const PreparedStep> with_chain(std::span<const PreparedStep> upcoming) {
  size_t length = 1;
  while (length < std::min(upcoming.size(), kLongestChain) &&
         continues(upcoming.first(length), upcoming[length]))
    ++length;
  while (!stores_only_its_end(upcoming.first(length))) --length;
  return upcoming.first(length);
}

void Tail::add_layer_terms(const kernels::Activation& activation) {
  for (const size_t index : {ops::kBias, ops::kResidual}) {
    if (const PreparedValue* term = steps_.front().input(index)) terms_.push_back(term);
  }
  activation_ = activation;
}

std::vector<const PreparedValue*> Tail::operands() const {
  std::vector<const PreparedValue*> values = terms_;
  for (const PreparedStep& step : steps_.subspan(is_elementwise(steps_.front()) ? 0 : 1)) {
    for (const PreparedValue* input : step.inputs) {
      const auto makes_it = [&](const PreparedStep& other) { return other.output() == input; };
      if (std::none_of(steps_.begin(), steps_.end(), makes_it)) values.push_back(input);
    }
  }
  return values;
}

std::string Tail::address(const PreparedValue& value) {
  const Sizes box = sizes_of(*steps_.back().output());
  if (box.empty()) return "0";
  if (is_alike(sizes_of(value), box)) return text("(row) * {} + (column)", kernel_.number(pitch_of(value)));
  const Sizes strides = broadcast_strides_of(value, box.size());
  const std::string start = kernel_.offset("row", box.slice(0, box.size() - 1), strides);
  return text("{} + (column) * {}", start, kernel_.number(strides.back()));
}

void Tail::load(const PreparedValue& value, bool in_quads) {
  if (names_.contains(&value)) return;
  const std::string buffer = text("operand{}", names_.size());
  const std::string name = text("a{}", names_.size());
  kernel_.read(buffer, value);
  if (in_quads && !is_same_in_every_column(value)) {
    loads_ += text("const float4 {} = LOAD4({}, {});\n", name, buffer, address(value));
    names_[&value] = text("PICK({}, lane)", name);
  } else {
    loads_ += text("const {} {} = LOAD({}, {}){};\n", type_name(value.element), name, buffer, address(value),
                   value.element == ElementType::kBool ? " != 0" : "");
    names_[&value] = name;
  }
}

std::string Tail::assign(ElementType element, const std::string& formula) {
  std::string name = text("v{}", variables_++);
  lane_ += text("const {0} {1} = CAST({0}, {2});\n", type_name(element), name, formula);
  return name;
}

std::string Tail::activate(const kernels::Activation& activation, const std::string& x) {
  return activation.is_identity() ? x : assign(ElementType::kF32, activation_formula(activation, x));
}

std::string Tail::finish_sum() {
  std::string formula = "PICK(sum, lane)";
  if (factor_ != 1) formula += text(" * {}", literal(factor_));
  for (const PreparedValue* term : terms_) formula += text(" + {}", names_.at(term));
  return activate(activation_, assign(ElementType::kF32, formula));
}

std::string Tail::compute(const PreparedStep& step) {
  std::vector<std::string> inputs;
  inputs.reserve(step.inputs.size());
  for (const PreparedValue* input : step.inputs) inputs.push_back(names_.at(input));
  const std::string result = assign(step.output()->element, step_formula(step, inputs));
  const auto* binary = step.op<ops::Binary>();
  return binary != nullptr ? activate(binary->activation, result) : result;
}

int64_t Tail::write(bool kernel_has_quads) {
  const PreparedValue& output = *steps_.back().output();
  const std::vector<const PreparedValue*> values = operands();
  const bool in_quads = kernel_has_quads && is_in_quads(output) &&
                        std::all_of(values.begin(), values.end(), [](const PreparedValue* value) {
                          return is_same_in_every_column(*value) || is_in_quads(*value);
                        });
  for (const PreparedValue* value : values) load(*value, in_quads);
  for (const PreparedStep& step : steps_)
    names_[step.output()] = is_elementwise(step) ? compute(step) : finish_sum();

  kernel_.write("result", output);
  kernel_.define("WIDTH", in_quads ? 4 : 1);
  kernel_.define("PICK(vector, lane)", in_quads ? "(vector).lane" : "(vector)");
  kernel_.define("LANE(sum, lane)", text("{{\n{}PICK(done, lane) = {}; }}", lane_, names_.at(&output)));
  const std::string arithmetic =
      in_quads ? "float4 done;\nLANE(sum, x) LANE(sum, y) LANE(sum, z) LANE(sum, w)\nSTORE4"
               : text("{} done;\nLANE(sum, x)\nSTORE", type_name(output.element));
  kernel_.define("TAIL(row, column, sum)",
                 text("{{\n{}{}(result, {}, done); }}", loads_, arithmetic, address(output)));
  return in_quads ? 4 : 1;
}

}  // namespace onnxplan::gpu
