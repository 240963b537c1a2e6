#include "runtime/api/plan_handle.h"

#include "runtime/api/boundary.h"

using namespace onnxplan;
using namespace onnxplan::api;

namespace {

void fill_port(OwnedPort& port, std::string_view name, const TensorType& type) {
  port.owned_name = name;
  for (const Dim dim : type.shape.value_or(Shape()))
    port.owned_shape.push_back(dim.number_or(ONNXPLAN_DYNAMIC));
  port.name = port.owned_name.c_str();
  port.name_length = name.size();
  port.type = static_cast<onnxplan_type>(type.element);
  port.rank = type.shape ? static_cast<int32_t>(type.rank()) : ONNXPLAN_DYNAMIC;
  port.shape = port.owned_shape.data();
}

LoadOptions load_options(const onnxplan_plan_options* given) {
  const onnxplan_plan_options options = read_options(given, ONNXPLAN_PLAN_SKIP_WEIGHT_CHECKSUM);
  return {.verify_weights = (options.flags & ONNXPLAN_PLAN_SKIP_WEIGHT_CHECKSUM) == 0};
}

size_t find_port(const std::vector<OwnedPort>& ports, std::string_view role, std::string_view name) {
  for (size_t index = 0; index < ports.size(); ++index) {
    if (ports[index].owned_name == name) return index;
  }
  std::vector<std::string> names;
  for (const OwnedPort& port : ports) names.push_back(text("'{}'", port.owned_name));
  invalid("there is no {} '{}': the plan has [{}]", role, name, joined(names));
}

}  // namespace

onnxplan_plan::onnxplan_plan(std::shared_ptr<const Plan> opened)
    : plan(std::move(opened)),
      inputs(plan->program().inputs.size()),
      outputs(plan->program().outputs.size()) {
  const Program& program = plan->program();
  for (size_t index = 0; index < inputs.size(); ++index) {
    const PlanValue& input = program.value(program.inputs[index]);
    fill_port(inputs[index], input.name, input.type);
  }
  for (size_t index = 0; index < outputs.size(); ++index) {
    fill_port(outputs[index], program.output_names[index], program.value(program.outputs[index]).type);
  }
}

onnxplan_status onnxplan_plan_open(const char* path, const onnxplan_plan_options* options,
                                   onnxplan_plan** plan) {
  return guarded([&] {
    not_null(plan, "plan") = nullptr;
    *plan = new onnxplan_plan(Plan::open(&not_null(path, "path"), load_options(options)));
  });
}

onnxplan_status onnxplan_plan_from_memory(const void* data, size_t bytes,
                                          const onnxplan_plan_options* options, onnxplan_plan** plan) {
  return guarded([&] {
    not_null(plan, "plan") = nullptr;
    const std::byte* first = &not_null(static_cast<const std::byte*>(data), "data");
    *plan = new onnxplan_plan(Plan::from_memory({first, bytes}, load_options(options)));
  });
}

void onnxplan_plan_close(onnxplan_plan* plan) { delete plan; }

size_t onnxplan_plan_input_count(const onnxplan_plan* plan) { return plan ? plan->inputs.size() : 0; }

size_t onnxplan_plan_output_count(const onnxplan_plan* plan) { return plan ? plan->outputs.size() : 0; }

const onnxplan_port* onnxplan_plan_input(const onnxplan_plan* plan, size_t index) {
  return index < onnxplan_plan_input_count(plan) ? &plan->inputs[index] : nullptr;
}

const onnxplan_port* onnxplan_plan_output(const onnxplan_plan* plan, size_t index) {
  return index < onnxplan_plan_output_count(plan) ? &plan->outputs[index] : nullptr;
}

onnxplan_status onnxplan_plan_find_input(const onnxplan_plan* plan, const char* name, size_t* index) {
  return guarded([&] {
    not_null(index, "index") = find_port(not_null(plan, "plan").inputs, "input", &not_null(name, "name"));
  });
}

onnxplan_status onnxplan_plan_find_output(const onnxplan_plan* plan, const char* name, size_t* index) {
  return guarded([&] {
    not_null(index, "index") = find_port(not_null(plan, "plan").outputs, "output", &not_null(name, "name"));
  });
}
