#include "tools/runner/runner.h"

#include "tools/console/console.h"

namespace onnxplan::tools {
namespace {

void print_log(void* /*user*/, onnxplan_log_level level, const char* message) {
  (level == ONNXPLAN_LOG_DEBUG      ? print_debug
   : level == ONNXPLAN_LOG_PROGRESS ? print_note
                                    : print_warning)(message);
}

}  // namespace

Runner::Runner(const Model& model, const RunnerOptions& options)
    : model_(model), is_set_(model.inputs.size()) {
  const auto flag = [](bool is_wanted, uint64_t value) { return is_wanted ? value : 0; };
  const onnxplan_executor_options given{
      .flags = ONNXPLAN_EXECUTOR_PROGRESS | flag(options.refuses_fallback, ONNXPLAN_EXECUTOR_NO_FALLBACK) |
               flag(options.is_verbose, ONNXPLAN_EXECUTOR_VERBOSE) |
               flag(options.emulates_halves, ONNXPLAN_EXECUTOR_EMULATE_F16),
      .target = options.target,
      .isa = options.isa,
      .threads = options.threads,
      .log = print_log,
      .device = options.device,
      .tuning = options.tuning,
      .tuner_file = options.tuner_file.empty() ? nullptr : options.tuner_file.c_str(),
      .kernel_folder = options.kernel_folder.empty() ? nullptr : options.kernel_folder.c_str()};
  onnxplan_executor* executor = nullptr;
  check(onnxplan_executor_create(model.handle.get(), &given, &executor));
  handle_.reset(executor);
}

void Runner::set_input(size_t index, const Tensor& tensor) {
  const onnxplan_tensor given{static_cast<onnxplan_type>(tensor.element), static_cast<int32_t>(tensor.rank()),
                              tensor.extents.data(), tensor.data, tensor.bytes()};
  check(onnxplan_executor_set_input(handle(), index, &given));
  is_set_[index] = true;
}

bool Runner::prepare() {
  for (size_t index = 0; index < is_set_.size(); ++index) {
    const TensorType& type = model_.inputs[index].type;
    if (!is_set_[index] && !(model_.is_state(index) ? type.shape.has_value() : type.is_static()))
      return false;
  }
  check(onnxplan_executor_prepare(handle()));
  return true;
}

std::vector<Tensor> Runner::outputs() const {
  std::vector<Tensor> outputs;
  for (const Port& port : model_.outputs) {
    onnxplan_tensor output{};
    check(onnxplan_executor_output(handle(), outputs.size(), &output));
    outputs.push_back({static_cast<ElementType>(output.type),
                       Extents::from(std::span(output.shape, output.rank)), output.data,
                       &port.type.quantization});
  }
  return outputs;
}

void Runner::list_steps(const std::function<void(const onnxplan_listed_step&)>& visit) const {
  for_each_item<onnxplan_listed_step>(std::bind_front(onnxplan_executor_list_steps, handle()),
                                      std::cref(visit));
}

void Runner::profile(const std::function<void(const onnxplan_timing&)>& visit) {
  for_each_item<onnxplan_timing>(std::bind_front(onnxplan_executor_profile, handle()), std::cref(visit));
}

void Runner::watch(const std::function<void(const onnxplan_sighting&)>& visit) {
  for_each_item<onnxplan_sighting>(std::bind_front(onnxplan_executor_watch, handle()), std::cref(visit));
}

}  // namespace onnxplan::tools
