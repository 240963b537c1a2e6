#pragma once

#include <map>

#include "kernels/unary_function.h"
#include "runtime/gpu/writer/kernel.h"

namespace onnxplan::gpu {

bool is_elementwise(const PreparedStep& step);
// The first step, and as many element-wise steps after it as can run with nothing stored in between.
std::span<const PreparedStep> with_chain(std::span<const PreparedStep> upcoming);

// Writes what a kernel does with each of its results, as the macro TAIL(row, column, sum). A row is a run
// along the output's last axis. `sum` holds WIDTH columns, and is ignored by a chain that stands alone.
class Tail {
 public:
  // `steps` come from with_chain(). The first makes the sum, unless it is element-wise itself.
  Tail(Kernel& kernel, std::span<const PreparedStep> steps) : kernel_(kernel), steps_(steps) {}

  // The first step's own finish, in this order.
  void scale(float factor) { factor_ = factor; }
  void add_layer_terms(const kernels::Activation& activation);

  // Defines TAIL and WIDTH, and returns the width: 4 if the kernel and every operand allow it, or else 1.
  int64_t write(bool kernel_has_quads);

 private:
  std::vector<const PreparedValue*> operands() const;
  std::string address(const PreparedValue& value);
  void load(const PreparedValue& value, bool in_quads);
  std::string assign(ElementType element, const std::string& formula);
  std::string activate(const kernels::Activation& activation, const std::string& x);
  std::string finish_sum();
  std::string compute(const PreparedStep& step);

  Kernel& kernel_;
  std::span<const PreparedStep> steps_;
  float factor_ = 1;
  std::vector<const PreparedValue*> terms_;
  kernels::Activation activation_;

  std::map<const PreparedValue*, std::string> names_;
  std::string loads_;
  std::string lane_;  // The arithmetic of one column.
  size_t variables_ = 0;
};

}  // namespace onnxplan::gpu
