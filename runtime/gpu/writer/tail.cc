#include "runtime/gpu/writer/tail.h"

#include <algorithm>

#include "runtime/gpu/writer/formulas.h"
#include "runtime/gpu/writer/integer_formulas.h"
#include "runtime/ops/windows/conv.h"

namespace onnxplan::gpu {
namespace {

// These keep a kernel's buffers within the 256 bytes of arguments that every OpenCL device takes.
constexpr size_t kLongestChain = 12;
constexpr size_t kMostInputs = 28;

size_t readings(Steps steps, const PreparedValue* value) {
  size_t count = 0;
  for (const PreparedStep& step : steps)
    count += static_cast<size_t>(std::count(step.inputs.begin(), step.inputs.end(), value));
  return count;
}

// A lane has only its own element of what it computed, so that must not be a list or a table.
bool continues(Steps chain, const PreparedStep& next) {
  if (!is_elementwise(next) || next.output()->extents != chain.front().output()->extents) return false;
  size_t inputs = next.inputs.size();
  bool follows = false;
  for (const PreparedStep& step : chain) {
    const size_t count = readings({&next, 1}, step.output());
    if (!is_plain_formula(next) && !is_integer_binary(next) &&
        count != (next.input(0) == step.output() ? 1U : 0U))
      return false;
    follows = follows || count > 0;
    inputs += step.inputs.size();
  }
  return follows && inputs <= kMostInputs;
}

bool stores_only_its_end(Steps chain) {
  return std::all_of(chain.begin(), chain.end() - 1, [&](const PreparedStep& step) {
    return !step.output()->escapes && readings(chain, step.output()) == step.output()->readers;
  });
}

}  // namespace

bool is_elementwise(const PreparedStep& step) {
  return is_plain_formula(step) || is_batch_norm(step) || is_integer_formula(step);
}

Steps with_chain(Steps upcoming) {
  size_t length = 1;
  while (length < std::min(upcoming.size(), kLongestChain) &&
         continues(upcoming.first(length), upcoming[length]))
    ++length;
  while (!stores_only_its_end(upcoming.first(length))) --length;
  return upcoming.first(length);
}

std::string layer_result(Lane& lane, const PreparedStep& step, const kernels::Activation& activation) {
  std::string sum(Lane::kSum);
  if (const PreparedValue* bias = step.input(ops::kBias))
    sum += " + " + lane.along(lane.column_axis(), *bias);
  if (const PreparedValue* residual = step.input(ops::kResidual)) sum += " + " + lane.operand(*residual);
  return activation_formula(activation, lane.assign(ElementType::kF32, sum));
}

int64_t write_tail(Lane& lane, Steps steps, std::string_view first, bool template_has_quads) {
  for (const PreparedStep& step : steps) {
    const std::string formula = &step == steps.data() && !first.empty() ? std::string(first)
                                : is_integer_formula(step)              ? integer_formula(lane, step)
                                                                        : step_formula(lane, step);
    lane.computes(*step.output(), lane.assign(step.output()->element, formula));
  }
  return lane.finish(template_has_quads);
}

}  // namespace onnxplan::gpu
