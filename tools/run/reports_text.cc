#include "tools/console/console.h"
#include "tools/console/table.h"
#include "tools/run/reports.h"

namespace onnxplan::tools {
namespace {

constexpr Table::Align kRight = Table::Align::kRight;

std::string describe(const Placement& placement) {
  return text("{} ({}), {} thread{}", placement.target, placement.isa, placement.threads,
              placement.threads == 1 ? "" : "s");
}

std::string describe(const OutputsReport::Output& output) {
  const auto number = [&](double value) {
    return is_float(output.type.element) ? text("{:.6g}", value) : text("{:.0f}", value);
  };
  std::vector<std::string> values;
  for (const double value : output.first_values) values.push_back(number(value));
  if (output.count > values.size()) values.emplace_back("...");

  std::string result = text("{}: {}\n  [{}]\n", escaped(output.name), output.type, joined(values));
  if (output.count > 1 && output.count > output.nan_count) {
    result += text("  min {}, mean {:.6g}, max {} at index {}\n", number(output.min), output.mean,
                   number(output.max), output.argmax);
  }
  if (output.nan_count > 0) result += text("  {} of {} are NaN\n", output.nan_count, output.count);
  return result;
}

std::string port_table(std::string title, const std::vector<NamedType>& ports) {
  Table table(std::move(title), {{"#", kRight}, {"type"}, {"name"}});
  for (size_t index = 0; index < ports.size(); ++index) {
    table.add_row({text("{}", index), to_string(ports[index].type), std::string(ports[index].name)});
  }
  return table.render();
}

std::string step_table(const std::vector<InfoReport::Step>& steps) {
  Table table("Steps", {{"#", kRight}, {"operator"}, {"target"}, {"output"}, {"name"}});
  for (size_t index = 0; index < steps.size(); ++index) {
    const InfoReport::Step& step = steps[index];
    const std::string indent = step.depth == 0 ? "" : text("{:{}}body {}: ", "", 2 * step.depth, step.body);
    table.add_row({text("{}", index), text("{}{}", indent, step.op), std::string(step.target),
                   to_string(step.type) + (step.is_widened ? " as f32" : ""), std::string(step.name)});
  }
  return table.render();
}

std::string describe_arena(const InfoReport& report) {
  if (!report.arena_bytes) return "depends on the input shapes";
  if (report.arena_inputs.empty()) return byte_count(*report.arena_bytes);
  return text("{} for {}", byte_count(*report.arena_bytes), escaped(report.arena_inputs));
}

std::vector<Table::Column> cost_columns() {
  return {{"ms", kRight},    {"share", kRight}, {"GFLOP/s", kRight},
          {"calls", kRight}, {"operator"},      {"kernel"}};
}

std::vector<std::string> cost_cells(const ProfileReport& report, const ProfileReport::Cost& cost) {
  return {text("{:.4f}", cost.ms),
          text("{:.1f}%", 100 * report.share(cost.ms)),
          cost.operations > 0 ? text("{:.1f}", cost.gflops()) : "",
          text("{:g}", cost.calls),
          cost.op,
          cost.kernel};
}

// "1x56x56x64 64x64x3x3 -> 1x56x56x64".
std::string describe_shapes(const ProfileReport::Step& step) {
  const auto brief = [](const std::vector<TensorType>& types) {
    std::vector<std::string> shapes;
    for (const TensorType& type : types) shapes.push_back(type.rank() ? joined(type.dims(), "x") : "scalar");
    return joined(shapes, " ");
  };
  return text("{} -> {}", brief(step.inputs), brief(step.outputs));
}

}  // namespace

std::string to_text(const OutputsReport& report) {
  std::string result;
  for (const OutputsReport::Output& output : report.outputs) result += describe(output);
  return result;
}

std::string to_text(const InfoReport& report) {
  return text("{}\n{}\n{}\nMemory\n  weights  {}\n  arena    {}\n\nRuns on {}\n",
              port_table("Inputs", report.inputs), port_table("Outputs", report.outputs),
              step_table(report.steps), byte_count(report.weight_bytes), describe_arena(report),
              describe(report.placement));
}

std::string to_text(const BenchReport& report) {
  std::string result = text("{} runs on {}, arena {}\n", report.runs, describe(report.placement),
                            byte_count(report.arena_bytes));
  const auto add = [&](std::string_view name, double ms) { result += text("  {:8}{:10.3f} ms\n", name, ms); };
  add("load", report.load_ms);
  add("first", report.first_ms);
  add("min", report.min_ms);
  add("median", report.median_ms);
  add("p99", report.p99_ms);
  return result;
}

std::string to_text(const ProfileReport& report) {
  std::vector<Table::Column> columns = cost_columns();
  columns.insert(columns.end(), {{"shapes"}, {"name"}});
  Table steps("By step", std::move(columns));
  for (const ProfileReport::Step& step : report.steps) {
    std::vector<std::string> cells = cost_cells(report, step);
    cells.insert(cells.end(), {describe_shapes(step), std::string(step.name)});
    steps.add_row(std::move(cells));
  }
  Table operators("By operator", cost_columns());
  for (const ProfileReport::Cost& cost : report.operators) operators.add_row(cost_cells(report, cost));

  return text("{}\n{}\n{:.3f} ms in all, {:.1f}% in reference kernels; medians of {} runs on {}\n",
              steps.render(), operators.render(), report.total_ms, 100 * report.share(report.reference_ms),
              report.runs, describe(report.placement));
}

}  // namespace onnxplan::tools
