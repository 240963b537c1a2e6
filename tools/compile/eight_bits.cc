#include "tools/compile/eight_bits.h"

#include <map>

#include "compiler/calibrate/calibrate.h"
#include "compiler/quantize/insert_conversions.h"
#include "tools/compile/sample_files.h"
#include "tools/console/console.h"
#include "tools/console/table.h"
#include "tools/measure/difference.h"

namespace onnxplan::tools {
namespace {

constexpr size_t kMostNames = 4;

void name_float_steps(const compiler::Graph& graph) {
  std::map<std::string_view, std::vector<std::string>> by_operator;
  for (const compiler::Node* node : compiler::float_steps(graph))
    by_operator[node->op.label()].push_back(text("'{}'", compiler::name_of(*node)));
  for (auto& [label, names] : by_operator) {
    if (names.size() > kMostNames + 1) {
      names[kMostNames] = text("and {} more", names.size() - kMostNames);
      names.resize(kMostNames + 1);
    }
    print_note(text("{} stays float: {}", label, joined(names)));
  }
}

std::string render(const compiler::CalibrationReport& report) {
  const Table::Column decibels{"dB", Table::Align::kRight};
  Table layers("Signal-to-noise ratio (SNR) of each layer alone in 8 bits, worst first",
               {decibels, {"type"}, {"operator"}, {"layer"}});
  for (const compiler::CalibrationReport::Layer& layer : report.layers)
    layers.add_row({decibel_cell(layer.decibels), layer.is_kept_float ? "f32" : "u8", layer.op, layer.name});
  Table outputs("Signal-to-noise ratio of the plan's outputs", {decibels, {"output"}});
  for (const compiler::CalibrationReport::Output& output : report.outputs)
    outputs.add_row({decibel_cell(output.decibels), output.name});
  return layers.render() + "\n" + outputs.render() + "\n";
}

}  // namespace

std::string compile_to_8_bits(compiler::Graph& graph, compiler::CompileOptions options,
                              const CalibrationArguments& arguments) {
  std::string report;
  if (!arguments.samples.empty()) {
    SampleFiles samples(arguments.samples, graph);
    compiler::CalibrationOptions calibration = arguments.options;
    calibration.log = console_log(false);
    report = render(compiler::compile_calibrated(graph, options, samples, calibration));
  } else {
    options.quantizer = compiler::synthetic_uint8();
    compiler::compile(graph, options);
  }
  name_float_steps(graph);
  return report;
}

}  // namespace onnxplan::tools
