#include "tools/compile/eight_bits.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "compiler/calibrate/calibrate.h"
#include "compiler/quantize/insert_conversions.h"
#include "tools/compile/sample_files.h"
#include "tools/console/console.h"
#include "tools/console/table.h"
#include "tools/measure/difference.h"

namespace onnxplan::tools {
namespace {

using Report = compiler::CalibrationReport;

constexpr size_t kMostNames = 4;
constexpr size_t kMostParts = 12;
constexpr size_t kMostLayers = 5;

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

std::string parts_table(std::vector<Report::Part> parts, bool is_whole) {
  const size_t count = parts.size();
  const bool is_cut = !is_whole && count > kMostParts;
  if (is_cut) {
    std::ranges::stable_sort(parts, {}, &Report::Part::worst);
    parts.resize(kMostParts);
  }
  const std::string cut = is_cut ? text(": the worst {} of {} parts", kMostParts, count) : "";
  Table table(text("Signal-to-noise ratio (SNR) of the plan's outputs{}", cut),
              {{"dB", Table::Align::kRight}, {"peaks", Table::Align::kRight}, {"output"}, {"part"}});
  for (const Report::Part& part : parts) {
    table.add_row({decibel_cell(part.decibels), part.peak_decibels ? decibel_cell(*part.peak_decibels) : "-",
                   part.whole, part.name.empty() ? "all" : part.name});
  }
  return table.render();
}

std::string layers_table(std::span<const Report::Layer> layers, bool is_whole) {
  const bool is_cut = !is_whole && layers.size() > kMostLayers;
  const std::string order =
      is_cut ? text("the worst {} of {} (-v lists all)", kMostLayers, layers.size()) : "worst first";
  Table table(text("SNR of each layer alone in 8 bits, {}", order),
              {{"dB", Table::Align::kRight}, {"type"}, {"operator"}, {"layer"}});
  for (const Report::Layer& layer : is_cut ? layers.first(kMostLayers) : layers)
    table.add_row({decibel_cell(layer.decibels), layer.is_kept_float ? "f32" : "u8", layer.op, layer.name});
  return table.render();
}

std::string verdict(const Report& report) {
  const std::string share =
      text("{:.0f}% of the layers' multiply-adds are 8-bit.", std::floor(report.share_in_bytes * 100));
  const Report::Part* worst = report.worst_part();
  if (!worst) return text("Verdict: rounding reaches no output. {}", share);
  const std::string_view word = worst->worst() >= compiler::kSoundDecibels ? "sound" : "too noisy";
  if (worst->worst() == INFINITY) return text("Verdict: {}. The outputs are exact. {}", word, share);
  return text("Verdict: {}. The noisiest is {}, at {:.1f} dB. {}", word, escaped(worst->description()),
              worst->worst(), share);
}

std::string render(const Report& report, bool is_whole) {
  return text("{}\n{}\n{}\n", parts_table(report.parts, is_whole), layers_table(report.layers, is_whole),
              verdict(report));
}

}  // namespace

std::string compile_to_8_bits(compiler::Graph& graph, compiler::CompileOptions options,
                              const CalibrationArguments& arguments) {
  std::string report;
  if (!arguments.samples.empty()) {
    SampleFiles samples(arguments.samples, graph);
    compiler::CalibrationOptions calibration = arguments.options;
    calibration.log = console_log(false);
    report = render(compiler::compile_calibrated(graph, options, samples, calibration), arguments.is_verbose);
  } else {
    options.quantizer = compiler::synthetic_uint8();
    compiler::compile(graph, options);
  }
  name_float_steps(graph);
  return report;
}

}  // namespace onnxplan::tools
