#pragma once

#include <functional>

#include "runtime/tensor/tensor.h"
#include "tools/runner/model.h"
#include "tools/runner/options.h"

namespace onnxplan::tools {

// An executor of the C API. Failures throw.
class Runner {
 public:
  // The model must outlive it.
  Runner(const Model& model, const RunnerOptions& options);

  onnxplan_executor* handle() const { return handle_.get(); }
  bool is_on_gpu() const { return is_gpu(onnxplan_executor_target(handle())); }

  void set_input(size_t index, const Tensor& tensor);
  // Returns false, having done nothing, while a shape that it needs is open.
  bool prepare();
  void run() { check(onnxplan_executor_run(handle())); }
  // Those of the last run, with their quantization.
  std::vector<Tensor> outputs() const;

  void list_steps(const std::function<void(const onnxplan_listed_step&)>& visit) const;
  // Each of these is a run.
  void profile(const std::function<void(const onnxplan_timing&)>& visit);
  void watch(const std::function<void(const onnxplan_sighting&)>& visit);

 private:
  const Model& model_;
  std::unique_ptr<onnxplan_executor, void (*)(onnxplan_executor*)> handle_{nullptr,
                                                                           onnxplan_executor_destroy};
  std::vector<bool> is_set_;
};

}  // namespace onnxplan::tools
