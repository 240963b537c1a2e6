#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "compiler/compile.h"
#include "compiler/graph/dump.h"
#include "compiler/graph/evaluate.h"
#include "compiler/graph/to_program.h"
#include "compiler/plan_writer.h"
#include "compiler/quantize/insert_conversions.h"
#include "runtime/os/processor.h"
#include "runtime/plan/plan.h"
#include "tests/compiler/random_graph.h"

namespace onnxplan::compiler {
namespace {

constexpr uint64_t kGraphs = 300;

// Numbers that suit values near 1, and that differ from one tensor to the next.
class RandomChoices final : public QuantizationChoices {
 public:
  explicit RandomChoices(uint64_t seed) : dice_(seed) {}

  ByteFormat for_activation(const Value& /*value*/) override { return format({affine(0.02F)}); }

  ByteFormat for_weights(const Node& layer) override {
    std::vector<Affine> channels(dice_.one_in(2) ? 1 : layer.input(ops::kWeights)->type.extents()[0]);
    for (Affine& channel : channels) channel = affine(0.008F);
    return format(std::move(channels));
  }

  bool keeps_float(const Node& /*node*/) override { return dice_.one_in(15); }

 private:
  Affine affine(float scale) {
    return {scale * dice_.real(1, 1.5F), static_cast<int32_t>(dice_.between(-9, 9))};
  }

  ByteFormat format(std::vector<Affine> entries) {
    const bool is_signed = dice_.one_in(2);
    for (Affine& entry : entries) entry.zero_point += is_signed ? 0 : 128;
    return {is_signed ? ElementType::kI8 : ElementType::kU8, Quantization::per_channel(std::move(entries))};
  }

  Dice dice_;
};

// Nothing if the graph cannot take the first round's sizes.
std::optional<Tensors> run_plain(const TestGraph& g) {
  const Program program = to_program(g.graph());
  Executor executor(program, {.reference_kernels = true, .threads = 1});
  try {
    return g.run(executor, 0);
  } catch (const Error&) {
    return std::nullopt;
  }
}

Tensors run_plan(const TestGraph& g, const kernels::InstructionSet* isa = nullptr,
                 std::optional<os::Caches> caches = {}) {
  const OwnedTensor bytes = plan_in_memory(g.graph());
  const auto plan = Plan::from_memory({bytes.address(0), bytes.size()});
  Executor executor(plan->program(), {.isa = isa, .threads = 2, .caches = caches});
  return g.run(executor, 0);
}

// A value near a tie may round the other way once it is summed in integers, and later steps spread that. A
// wrong fusion shows in the mean.
double mean_difference(const Tensor& a, const Tensor& b) {
  double sum = 0;
  for (size_t at = 0; at < a.size(); ++at) {
    const double difference = std::abs(a.get<double>(at) - b.get<double>(at));
    if (!std::isnan(a.get<double>(at))) sum += difference / std::max(1.0, std::abs(a.get<double>(at)));
  }
  return sum / static_cast<double>(a.size() + 8);
}

TEST_CASE("random graphs give as integer steps what they give in floats between their conversions") {
  size_t compared = 0;
  for (uint64_t seed = 1; seed <= kGraphs; ++seed) {
    CAPTURE(seed);
    RandomGraph g(seed);
    std::optional<Tensors> expected;
    std::string unfused;
    const auto quantize = [&](Graph& graph) {
      RandomChoices choices(seed);
      insert_conversions(graph, choices);
      unfused = dump(graph);
      expected = run_plain(g);
    };
    compile(g.graph(),
            {.inspection = {.verify = true}, .quantizer = Mutator{.name = "random", .run = quantize}});
    if (!expected) continue;
    ++compared;
    const Tensors actual = run_plan(g);
    for (size_t output = 0; output < actual.size(); ++output) {
      REQUIRE(actual[output].type() == (*expected)[output].type());
      CHECK_MESSAGE(mean_difference((*expected)[output], actual[output]) < 0.005,
                    text("output {} of\n{}became\n{}", output, unfused, dump(g.graph())));
    }
  }
  CHECK(compared >= kGraphs * 9 / 10);
}

bool handles_bytes(const Node& node) {
  const auto holds_bytes = [](const Value* value) { return value && is_byte(value->element()); };
  return node.bodies.empty() &&
         (std::ranges::any_of(node.inputs, holds_bytes) || std::ranges::any_of(node.outputs, holds_bytes));
}

// Requires that a node's reference kernel gives the run's results from the run's own inputs, which are all
// outputs of the graph.
void check_against_reference(const Graph& graph, const Node& node, const Tensors& found) {
  const auto in_run = [&](const Value* value) -> Tensor {
    if (value->is_known()) return value->tensor();
    const Tensor& copy = found[std::ranges::find(graph.outputs(), value) - graph.outputs().begin()];
    return {copy.element, copy.extents, copy.data, &value->type.quantization};
  };
  std::vector<std::optional<Tensor>> inputs;
  for (const Value* input : node.inputs)
    inputs.push_back(input ? std::optional(in_run(input)) : std::nullopt);
  std::vector<TensorType> types;
  for (const Value* output : node.outputs) types.push_back(in_run(output).type());
  const Tensors expected = evaluate(node.op, Inputs(inputs), types);
  for (size_t index = 0; index < expected.size(); ++index) {
    const Tensor actual = in_run(node.output(index));
    CHECK_MESSAGE(
        std::equal(actual.address(0), actual.address(0) + actual.bytes(), expected[index].address(0)),
        to_string(node.op));
  }
}

TEST_CASE("in random graphs, only float steps can make instruction sets differ") {
  size_t steps_checked = 0;
  for (uint64_t seed = 1; seed <= kGraphs; ++seed) {
    CAPTURE(seed);
    RandomGraph g(seed);
    if (!run_plain(g)) continue;
    RandomChoices choices(seed);
    const auto quantize = [&](Graph& graph) { insert_conversions(graph, choices); };
    compile(g.graph(), {.quantizer = Mutator{.name = "random", .run = quantize}});
    for (Value* input : g.graph().inputs()) g.output(input);
    for (const Node& node : g.graph().nodes()) {
      for (Value* output : node.outputs) g.output(output);
    }
    for (const kernels::InstructionSet& isa : kernels::kInstructionSets) {
      if (!os::processor_features().contains(isa.needs)) continue;
      CAPTURE(isa.name);
      const Tensors found = run_plan(g, &isa, os::Caches{64, size_t{64} << seed % 12});
      for (const Node& node : g.graph().nodes()) {
        if (!handles_bytes(node)) continue;
        check_against_reference(g.graph(), node, found);
        ++steps_checked;
      }
    }
  }
  CHECK(steps_checked > 5 * kGraphs);
}

TEST_CASE("random graphs keep their outputs' types when they are made synthetic") {
  for (uint64_t seed = 1; seed <= kGraphs; ++seed) {
    CAPTURE(seed);
    RandomGraph g(seed);
    const std::optional<Tensors> floats = run_plain(g);
    compile(g.graph(),
            {.optimize = seed % 4 != 0, .inspection = {.verify = true}, .quantizer = synthetic_uint8()});
    if (!floats) continue;
    const Tensors actual = run_plan(g);
    for (size_t output = 0; output < actual.size(); ++output) {
      CHECK(actual[output].type() == (*floats)[output].type());
    }
  }
}

}  // namespace
}  // namespace onnxplan::compiler
