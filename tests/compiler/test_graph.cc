#include "tests/compiler/test_graph.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "compiler/compile.h"
#include "compiler/graph/to_program.h"
#include "compiler/mutators/layer.h"
#include "runtime/ops/movement/pad.h"
#include "runtime/ops/normalization/batch_norm.h"
#include "runtime/ops/products/matmul.h"

namespace onnxplan::compiler {
namespace {

struct Round {
  int64_t sizes[3];         // Batch, rows and columns.
  float oddity = 0;         // Takes the place of a few elements of each input, with either sign.
  bool broadcasts = false;  // The second input's dynamic sizes are all 1.
};

// The sizes grow, shrink and come back, so an executor both prepares anew and reuses.
constexpr Round kAllRounds[TestGraph::kRounds + TestGraph::kAwkwardRounds] = {
    {{2, 6, 4}},           {{3, 9, 7}}, {{1, 4, 8}}, {{2, 6, 4}}, {{2, 9, 7}, NAN},
    {{2, 9, 7}, INFINITY}, {{0, 6, 4}}, {{2, 0, 4}}, {{1, 1, 1}}, {{2, 6, 4}, 0, true}};

std::string label_of(const Node& node) {
  std::string label(node.op.label());
  kernels::Activation activation;
  if (const std::optional<Layer> layer = Layer::of(&node)) {
    if (layer->residual) label += "+Add";
    activation = layer->activation;
  } else if (const auto* binary = node.op.as<ops::Binary>()) {
    activation = binary->activation;
  }
  return activation.is_identity() ? label : text("{}+{}", label, name_of(activation.function));
}

}  // namespace

// SplitMix64.
uint64_t Dice::next() {
  uint64_t bits = state_ += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

int64_t Dice::between(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(next() % (high - low + 1));
}

float Dice::real(float low, float high) {
  return low + (high - low) * static_cast<float>(next() >> 40) / (1 << 24);
}

Value* TestGraph::input(const Extents& sizes, ElementType element) {
  input_sizes_.push_back(sizes);
  Shape shape;
  for (const int64_t size : sizes) shape.push_back(size < 0 ? Dim::unknown() : size);
  return graph().add_input("x" + std::to_string(graph().inputs().size()), {element, shape});
}

Value* TestGraph::random(const Extents& extents, float low, float high) {
  const OwnedTensor tensor(ElementType::kF32, extents);
  for (float& element : tensor.mutable_view<float>()) element = dice.real(low, high);
  return constant(tensor);
}

Value* TestGraph::weights(const Extents& extents) {
  const float bound = 1.5F / std::sqrt(static_cast<float>(element_count(extents.slice(1, extents.size()))));
  return random(extents, -bound, bound);
}

Value* TestGraph::reduce(ops::Reduce::Kind kind, Value* x, const Integers& axes, bool keep_dims) {
  return add(ops::Reduce{.kind = kind, .keep_dims = keep_dims}, {x, integers(axes)});
}

Value* TestGraph::matmul(Value* a, Value* b) { return add(ops::MatMul{}, {a, b}); }

Value* TestGraph::pad(Value* x, const Integers& pads, double filling) {
  return add(ops::Pad{}, {x, integers(pads), number(filling)});
}

Value* TestGraph::conv(Value* x, int64_t channels, int64_t kernel, int64_t groups) {
  Extents extents(x->type.rank(), kernel);
  extents[0] = channels;
  extents[1] = x->type.dims()[1].number() / groups;
  const ops::Window window{.pads = Integers(2 * (extents.size() - 2), (kernel - 1) / 2)};
  return add(ops::Conv{.window = window, .groups = groups}, {x, weights(extents)});
}

Value* TestGraph::batch_norm(Value* x) {
  const Extents each{x->type.dims()[1].number()};
  return add(ops::BatchNorm{.epsilon = 0.1F},
             {x, random(each), random(each), random(each), random(each, 0.5F, 2)});
}

Tensors TestGraph::inputs_for(size_t round) const {
  const auto& [dynamic_sizes, oddity, broadcasts] = kAllRounds[round];
  Dice values(round);
  Tensors inputs;
  for (Extents sizes : input_sizes_) {
    const bool is_narrow = broadcasts && inputs.size() == 1;
    for (int64_t& size : sizes) size = size >= 0 ? size : is_narrow ? 1 : dynamic_sizes[-size - 1];
    const OwnedTensor& tensor = inputs.emplace_back(graph().inputs()[inputs.size()]->element(), sizes);
    for (size_t index = 0; index < tensor.size(); ++index) {
      tensor.set(index, tensor.element == ElementType::kBool ? static_cast<float>((index + round) % 2)
                                                             : values.real(-2, 2));
    }
    for (const float sign : {1.0F, -1.0F}) {
      if (oddity != 0 && tensor.size() != 0)
        tensor.set(values.between(0, static_cast<int64_t>(tensor.size()) - 1), sign * oddity);
    }
  }
  return inputs;
}

std::vector<Tensors> TestGraph::reference_results() const {
  const Program program = to_program(graph());
  Executor executor(program, {.reference_kernels = true, .threads = 1});
  return {run(executor, 0), run(executor, 1), run(executor, 2)};
}

void TestGraph::check_results(const std::vector<Tensors>& expected) const {
  const std::vector<Tensors> actual = reference_results();
  for (size_t round = 0; round < expected.size(); ++round) {
    CHECK_EQ(first_difference(expected[round], actual[round], tolerance), "");
  }
}

std::string TestGraph::after(std::initializer_list<std::string_view> mutators) {
  const std::vector<Tensors> expected = reference_results();
  const std::vector<Mutator> all = passes_for({}).mutators();
  for (const std::string_view name : mutators) {
    const auto found = std::ranges::find(all, name, &Mutator::name);
    require(found != all.end(), "there is no mutator '{}'", name);
    PassManager({*found}, {.verify = true}).run_all(graph());
  }
  check_results(expected);
  return steps();
}

std::string TestGraph::compiled() {
  const std::vector<Tensors> expected = reference_results();
  compile(graph(), {.inspection = {.verify = true}});
  check_results(expected);
  return steps();
}

std::string TestGraph::steps() const {
  std::vector<std::string> labels;
  for (const Node& node : graph().nodes()) labels.push_back(label_of(node));
  return joined(labels, " ");
}

size_t TestGraph::count(std::string_view label) const {
  return std::count_if(graph().nodes().begin(), graph().nodes().end(),
                       [&](const Node& node) { return node.op.label() == label; });
}

Tensors TestGraph::run(Executor& executor, size_t round) const {
  const Tensors inputs = inputs_for(round);
  for (size_t index = 0; index < inputs.size(); ++index) executor.set_input(index, inputs[index]);
  executor.run();
  Tensors outputs;
  for (size_t index = 0; index < graph().outputs().size(); ++index) {
    const Tensor result = executor.output(index);
    const OwnedTensor& copy = outputs.emplace_back(result.element, result.extents);
    convert(result.element, result.data, copy.element, copy.mutable_address(), result.size());
  }
  return outputs;
}

std::string first_difference(const Tensors& expected, const Tensors& actual, double tolerance) {
  for (size_t output = 0; output < expected.size(); ++output) {
    const Tensor& want = expected[output];
    const Tensor& got = actual[output];
    if (want.type() != got.type())
      return text("output {} is {}, expected {}", output, got.type(), want.type());
    std::vector<double> wanted(want.size());
    std::vector<double> found(got.size());
    want.read(0, std::span(wanted));
    got.read(0, std::span(found));
    double largest = 1;
    for (const double element : wanted)
      largest = std::max(largest, std::isfinite(element) ? std::abs(element) : 0);
    for (size_t at = 0; at < wanted.size(); ++at) {
      if (std::isnan(wanted[at]) && std::isnan(found[at])) continue;  // The mean of an empty axis.
      if (wanted[at] == found[at] || std::abs(wanted[at] - found[at]) <= tolerance * largest) continue;
      return text("element {} of output {} is {}, expected {}", at, output, found[at], wanted[at]);
    }
  }
  return "";
}

}  // namespace onnxplan::compiler
