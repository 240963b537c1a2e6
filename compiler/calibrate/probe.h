#pragma once

#include "compiler/calibrate/inventory.h"
#include "compiler/calibrate/samples.h"
#include "compiler/graph/builder.h"

namespace onnxplan {
class Executor;
}

namespace onnxplan::compiler {

// A copy of a float graph whose tensors can be watched as it runs on the fast kernels. A tensor is shown
// while it lives in the arena, so a run needs little more memory than the model does.
class Probe {
 public:
  using Watcher = std::function<void(const Tensor& watched, const Tensor* beside)>;

  explicit Probe(const Graph& graph);

  const Inventory& inventory() const { return inventory_; }

  // Shows a value each time it is computed, unless it is empty or nothing reads it. Nodes that
  // `compute_beside` adds run just before, and their result is shown with it.
  void watch(ValueIndex value, Watcher watcher, const std::function<Value*(Builder&)>& compute_beside = {});

  // Returns the number of samples.
  size_t run(Samples& samples, std::string_view purpose) const;

 private:
  std::unique_ptr<Graph> graph_;
  Inventory inventory_;
};

void run_sample(Executor& executor, std::span<const Tensor> inputs);

}  // namespace onnxplan::compiler
