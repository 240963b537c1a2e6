#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/graph/builder.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/reductions/reduce.h"
#include "runtime/ops/windows/conv.h"
#include "runtime/session/executor.h"

namespace onnxplan::compiler {

using kernels::BinaryFunction;
using kernels::UnaryFunction;
using Integers = std::vector<int64_t>;
using Tensors = std::vector<OwnedTensor>;

// Sizes of an input that are known only at run time. Each is the same in all inputs of an ordinary round.
inline constexpr int64_t kBatch = -1;
inline constexpr int64_t kRows = -2;
inline constexpr int64_t kColumns = -3;

// The same numbers with every standard library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed) {}

  int64_t between(int64_t low, int64_t high);  // Inclusive.
  float real(float low, float high);
  bool one_in(int64_t count) { return between(1, count) == 1; }
  template <class T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[between(0, std::ssize(items) - 1)];
  }

 private:
  uint64_t next();

  uint64_t state_;
};

struct GraphOwner {
  Graph owned;
};

// A graph with short words for building it, from seeded constants.
class TestGraph : private GraphOwner, public Builder {
 public:
  explicit TestGraph(uint64_t seed = 1) : Builder(owned), dice(seed) {}

  Value* input(const Extents& sizes, ElementType element = ElementType::kF32);
  void output(Value* value) { graph().add_output("y" + std::to_string(graph().outputs().size()), value); }

  Value* number(double value) { return scalar(ElementType::kF32, value); }
  Value* random(const Extents& extents, float low = -1, float high = 1);
  Value* weights(const Extents& extents);  // Scaled so that results stay near 1.

  Value* plus(Value* a, Value* b) { return binary(BinaryFunction::kAdd, a, b); }
  Value* minus(Value* a, Value* b) { return binary(BinaryFunction::kSub, a, b); }
  Value* times(Value* a, Value* b) { return binary(BinaryFunction::kMul, a, b); }
  Value* over(Value* a, Value* b) { return binary(BinaryFunction::kDiv, a, b); }
  Value* of(UnaryFunction function, Value* x) { return unary({function}, x); }
  Value* relu(Value* x) { return of(UnaryFunction::kRelu, x); }
  Value* reduce(ops::Reduce::Kind kind, Value* x, const Integers& axes, bool keep_dims = true);
  Value* mean(Value* x, const Integers& axes) { return reduce(ops::Reduce::Kind::kMean, x, axes); }
  Value* matmul(Value* a, Value* b);
  Value* pad(Value* x, const Integers& pads, double filling = 0);
  // Channels-first, with no bias. Odd kernels keep the image's size.
  Value* conv(Value* x, int64_t channels, int64_t kernel = 1, int64_t groups = 1);
  Value* batch_norm(Value* x);

  // The outputs for seeded inputs, whose dynamic sizes differ from one round to the next.
  static constexpr size_t kRounds = 4;
  // The rounds after those have NaN, infinities, empty axes, and axes that broadcast from one input to the
  // next.
  static constexpr size_t kAwkwardRounds = 6;
  Tensors run(Executor& executor, size_t round) const;

  // Runs the named mutators, checks that the graph is sound and that the reference kernels still give the
  // same results, and returns steps().
  std::string after(std::initializer_list<std::string_view> mutators);
  // The same for the whole list.
  std::string compiled();
  // "Transpose Conv+Relu": the nodes' labels, with what is fused into them.
  std::string steps() const;
  size_t count(std::string_view label) const;

  Dice dice;
  double tolerance = 2e-5;  // As a share of an output's largest magnitude.

 private:
  Tensors inputs_for(size_t round) const;
  std::vector<Tensors> reference_results() const;
  void check_results(const std::vector<Tensors>& expected) const;

  std::vector<Extents> input_sizes_;
};

// Empty if all agree: types exactly, and elements within `tolerance` of the largest magnitude, or of 1.
std::string first_difference(const Tensors& expected, const Tensors& actual, double tolerance);

}  // namespace onnxplan::compiler
