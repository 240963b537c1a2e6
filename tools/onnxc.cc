// onnxc: compiles an ONNX model to a plan.
#include <filesystem>

#include "compiler/compile.h"
#include "compiler/plan_writer.h"
#include "onnx_import/import.h"
#include "runtime/os/atomic_file.h"
#include "runtime/plan/plan.h"
#include "tools/arguments.h"
#include "tools/compile/eight_bits.h"
#include "tools/compile/half.h"
#include "tools/console/console.h"

namespace onnxplan::tools {
namespace {

struct Compiled {
  compiler::OwnedTensor plan;
  size_t node_count = 0;
  std::string report;
};

Compiled compile_model(const CompileArguments& arguments) {
  const importer::ImportedModel model =
      importer::import_model(arguments.model, {.shapes = arguments.shapes, .dims = arguments.dims});
  const compiler::CompileOptions options{.optimize = arguments.optimize};
  std::string report;
  if (arguments.is_8_bit) {
    report = compile_to_8_bits(*model.graph, options, arguments.eight_bits);
  } else if (arguments.is_half) {
    compile_to_half(*model.graph, options, arguments.eight_bits);
  } else {
    compiler::compile(*model.graph, options);
  }
  return {compiler::plan_in_memory(*model.graph), model.node_count, report};
}

size_t count_steps(const Program& program) {
  size_t count = program.steps.size();
  for (const Step& step : program.steps) {
    for (const Program& body : step.bodies) count += count_steps(body);
  }
  return count;
}

// Loads and prepares the plan as a runner would, so that one that cannot run is never written.
std::string check_and_summarize(std::span<const std::byte> bytes, size_t node_count) {
  const std::shared_ptr<const Plan> plan = Plan::from_memory(bytes, {.verify_weights = false});
  Executor executor(plan->program(), {.threads = 1, .log = console_log(false)});
  const std::string arena =
      executor.prepare() ? byte_count(executor.arena_bytes()) : "depends on the input shapes";
  return text("{} nodes in, {} steps out, weights {}, arena {}", node_count, count_steps(plan->program()),
              byte_count(plan->weight_bytes()), arena);
}

void onnxc(int argc, char** argv) {
  const CompileArguments arguments = parse_compile_arguments(argc, argv);
  std::error_code either_is_missing;
  require(!std::filesystem::equivalent(arguments.model, arguments.plan, either_is_missing),
          "-o {} would overwrite the model", arguments.plan);

  const Compiled compiled = compile_model(arguments);
  const std::span<const std::byte> bytes(compiled.plan.address(0), compiled.plan.bytes());
  const std::string summary = check_and_summarize(bytes, compiled.node_count);

  os::AtomicFile file(arguments.plan);
  file.append(bytes);
  file.commit();
  print_result(text("{}{}: {}\n", compiled.report, escaped(arguments.plan), summary));
}

}  // namespace
}  // namespace onnxplan::tools

int main(int argc, char** argv) {
  return onnxplan::tools::run_command("onnxc", onnxplan::tools::onnxc, argc, argv);
}
