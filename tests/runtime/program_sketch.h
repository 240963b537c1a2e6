#pragma once

#include <deque>
#include <vector>

#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/session/executor.h"

namespace onnxplan::test {

inline constexpr ops::Unary kNegate{{ops::UnaryFunction::kNeg}};
inline constexpr ops::Unary kRelu{{ops::UnaryFunction::kRelu}};
inline constexpr ops::Binary kAdd{ops::BinaryFunction::kAdd};

// Builds a program by hand, so that the executor is tested without the compiler, and so on AArch64 too.
// Every step carries every hint: the executor must prove or drop them.
class ProgramSketch {
 public:
  ValueId input(ElementType element, std::optional<Shape> shape = std::nullopt);
  ValueId integers(std::vector<int64_t> numbers);
  ValueId reals(const Extents& extents, std::vector<float> numbers);
  ValueId step(const Op& op, std::vector<ValueId> inputs) { return step(op, std::move(inputs), 1)[0]; }
  std::vector<ValueId> step(const Op& op, std::vector<ValueId> inputs, size_t outputs,
                            std::vector<Program> bodies = {});

  // The program points into the sketch.
  Program finish(const std::vector<ValueId>& outputs);

 private:
  ValueId add(const PlanValue& value);

  Program program_;
  std::deque<std::vector<int64_t>> integers_;
  std::deque<std::vector<float>> reals_;
};

inline Tensor tensor_of(const Extents& extents, const std::vector<float>& numbers) {
  return {ElementType::kF32, extents, numbers.data()};
}

std::vector<float> numbers_in(const Tensor& tensor);

// Counts what an executor does.
class Tally final : public Observer {
 public:
  ExecutorOptions options();  // Counts each call that is prepared, through the log.

  void before(const Call& /*call*/) override {}
  void after(const Call& /*call*/) override { ++ran; }

  size_t prepared = 0;
  size_t ran = 0;
};

}  // namespace onnxplan::test
