#include <nlohmann/json.hpp>

#include "tools/run/reports.h"

namespace onnxplan::tools {
namespace {

using Json = nlohmann::ordered_json;

// Bytes that are not UTF-8 become U+FFFD, and NaN and the infinities null.
std::string dump(const Json& json) { return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n"; }

Json list_of(const auto& items, const auto& encode) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(encode(item));
  return list;
}

Json merged(Json object, const Json& more) {
  object.update(more);
  return object;
}

// A size or a rank that only a run can tell is null.
Json encode_type(const TensorType& type) {
  const auto encode_dim = [](Dim dim) { return dim.is_number() ? Json(dim.number()) : Json(); };
  Json json = {{"type", to_string(type.element)},
               {"shape", type.shape ? list_of(*type.shape, encode_dim) : Json()}};
  if (!type.quantization.is_plain()) {
    json["quantization"] = {{"scale", type.quantization.scale()},
                            {"zero_point", type.quantization.zero_point()}};
  }
  return json;
}

Json encode_port(const NamedType& port) { return merged({{"name", port.name}}, encode_type(port.type)); }

Json encode_placement(const Placement& placement) {
  return {{"target", placement.target}, {"isa", placement.isa}, {"threads", placement.threads}};
}

}  // namespace

std::string to_json_text(const OutputsReport& report) {
  const auto encode_output = [](const OutputsReport::Output& output) {
    const auto if_any = [&](const Json& figure) { return output.count > output.nan_count ? figure : Json(); };
    return merged(encode_port({output.name, output.type}), {{"first_values", output.first_values},
                                                            {"min", if_any(output.min)},
                                                            {"mean", if_any(output.mean)},
                                                            {"max", if_any(output.max)},
                                                            {"argmax", if_any(output.argmax)},
                                                            {"nan_count", output.nan_count}});
  };
  return dump({{"outputs", list_of(report.outputs, encode_output)}});
}

std::string to_json_text(const InfoReport& report) {
  const auto encode_step = [](const InfoReport::Step& step) {
    return merged(merged({{"op", step.op}}, encode_port({step.name, step.type})),
                  {{"target", step.target},
                   {"widened", step.is_widened},
                   {"definition", step.definition},
                   {"depth", step.depth},
                   {"body", step.depth > 0 ? Json(step.body) : Json()}});
  };
  return dump(merged(encode_placement(report.placement),
                     {{"inputs", list_of(report.inputs, encode_port)},
                      {"outputs", list_of(report.outputs, encode_port)},
                      {"weight_bytes", report.weight_bytes},
                      {"arena_bytes", report.arena_bytes ? Json(*report.arena_bytes) : Json()},
                      {"arena_inputs", report.arena_inputs.empty() ? Json() : Json(report.arena_inputs)},
                      {"steps", list_of(report.steps, encode_step)}}));
}

std::string to_json_text(const BenchReport& report) {
  return dump(merged(encode_placement(report.placement), {{"runs", report.runs},
                                                          {"load_ms", report.load_ms},
                                                          {"first_ms", report.first_ms},
                                                          {"min_ms", report.min_ms},
                                                          {"median_ms", report.median_ms},
                                                          {"p99_ms", report.p99_ms},
                                                          {"arena_bytes", report.arena_bytes}}));
}

std::string to_json_text(const ProfileReport& report) {
  const auto encode_cost = [&](const ProfileReport::Cost& cost) -> Json {
    return {{"op", cost.op}, {"kernel", cost.kernel},          {"calls", cost.calls},
            {"ms", cost.ms}, {"share", report.share(cost.ms)}, {"gflops", cost.gflops()}};
  };
  const auto encode_step = [&](const ProfileReport::Step& step) {
    return merged(encode_cost(step), {{"name", step.name},
                                      {"inputs", list_of(step.inputs, encode_type)},
                                      {"outputs", list_of(step.outputs, encode_type)}});
  };
  return dump(
      merged(encode_placement(report.placement), {{"runs", report.runs},
                                                  {"total_ms", report.total_ms},
                                                  {"reference_share", report.share(report.reference_ms)},
                                                  {"operators", list_of(report.operators, encode_cost)},
                                                  {"steps", list_of(report.steps, encode_step)}}));
}

}  // namespace onnxplan::tools
