#include "compiler_api/builder/graph_handle.h"

#include <atomic>

#include "compiler/graph/copy.h"
#include "compiler_api/make_plan.h"

using namespace onnxplan;
using namespace onnxplan::api;

namespace {

constexpr int kTagShift = 32;

uint64_t next_tag() {
  static std::atomic<uint32_t> graphs = 0;
  return (uint64_t{graphs++ % (UINT32_MAX - 1)} + 1) << kTagShift;
}

}  // namespace

void api::check_affine(ElementType element, Affine affine) {
  require(is_byte(element) || element == ElementType::kI32, "{} cannot be quantized", element);
  const bool fits = !is_byte(element) || padding_byte(element, affine.zero_point) == affine.zero_point;
  require(fits && is_valid(element, affine), "{} cannot have the scale {} and the zero point {}", element,
          affine.scale, affine.zero_point);
}

onnxplan_graph::onnxplan_graph(const onnxplan_graph_options& options)
    : graph(read_limits(options.limits)), channels_last(options.layout == ONNXPLAN_NHWC), tag_(next_tag()) {
  if (!channels_last && options.layout != ONNXPLAN_NCHW)
    unsupported("this release does not know the layout {}", options.layout);
}

onnxplan_value onnxplan_graph::add(const Built& built, std::string_view name) {
  entries_.emplace_back(Entry{.built = built}).port.describe(name, built.type());
  return tag_ | (entries_.size() - 1);
}

onnxplan_value onnxplan_graph::add_failure() noexcept {
  onnxplan_status status = ONNXPLAN_OK;
  try {
    throw;
  } catch (const Failed& failed) {
    report(failed.value);
    return failed.value;
  } catch (...) {
    status = status_of_current_exception();
  }
  try {
    entries_.push_back({.status = status, .reason = onnxplan_last_error()});
    return tag_ | (entries_.size() - 1);
  } catch (const std::bad_alloc&) {
    return kLostValue;
  }
}

const onnxplan_graph::Entry& onnxplan_graph::entry(onnxplan_value value) const {
  if (value == kLostValue) fail(Fault::kSystem, "the value was made with no graph, or with no memory left");
  require(value != ONNXPLAN_NO_VALUE, "a value is missing");
  require((value ^ tag_) < entries_.size(), "a value is not one of this graph's");
  return entries_[value ^ tag_];
}

const Built& onnxplan_graph::find(onnxplan_value value) const {
  if (entry(value).status != ONNXPLAN_OK) throw Failed{value};
  return entry(value).built;
}

onnxplan_status onnxplan_graph::report(onnxplan_value value) const noexcept {
  const Entry* found = nullptr;
  if (const onnxplan_status status = guarded([&] { found = &entry(value); })) return status;
  return found->status == ONNXPLAN_OK ? found->status : onnxplan_fail(found->status, found->reason.c_str());
}

onnxplan_status onnxplan_graph_create(const onnxplan_graph_options* options, onnxplan_graph** graph) {
  return guarded([&] {
    not_null(graph, "graph") = nullptr;
    *graph = new onnxplan_graph(read_options(options));
  });
}

void onnxplan_graph_destroy(onnxplan_graph* graph) { delete graph; }

onnxplan_status onnxplan_graph_check(const onnxplan_graph* graph, onnxplan_value value) {
  return graph != nullptr ? graph->report(value) : guarded([&] { not_null(graph, "graph"); });
}

const onnxplan_port* onnxplan_graph_describe(const onnxplan_graph* graph, onnxplan_value value) {
  return onnxplan_graph_check(graph, value) == ONNXPLAN_OK ? &graph->port(value) : nullptr;
}

onnxplan_status onnxplan_graph_validate(const onnxplan_graph* graph) {
  if (graph != nullptr && graph->failed_port != ONNXPLAN_NO_VALUE) return graph->report(graph->failed_port);
  return guarded(
      [&] { require(!not_null(graph, "graph").graph.outputs().empty(), "the graph has no outputs"); });
}

onnxplan_status onnxplan_graph_compile(const onnxplan_graph* graph, const onnxplan_compile_options* options,
                                       onnxplan_plan** plan) {
  if (plan != nullptr) *plan = nullptr;
  if (const onnxplan_status status = onnxplan_graph_validate(graph)) return status;
  return make_plan([&] { return compiler::copy_graph(graph->graph); }, options, plan);
}
