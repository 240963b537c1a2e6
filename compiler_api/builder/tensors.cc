// A graph's inputs, outputs and constants.
#include <cstring>

#include "compiler/graph/builder.h"
#include "compiler_api/builder/graph_handle.h"
#include "runtime/tensor/size_limit.h"

using namespace onnxplan;
using namespace onnxplan::api;

namespace {

std::optional<Quantization> read_quantization(const onnxplan_quantization* given, const TensorType& type) {
  const onnxplan_quantization read = read_options(given);
  if (read.channels == 0) {
    require(
        read.scale != 0 || (read.zero_point == 0 && read.scales == nullptr && read.zero_points == nullptr),
        "its quantization has neither a scale nor a number of channels");
    if (read.scale == 0) return std::nullopt;
    check_affine(type.element, {read.scale, read.zero_point});
    return Affine{read.scale, read.zero_point};
  }
  require(read.scale == 0, "it has both one scale and a scale for each channel");
  require(type.rank() > 0 && type.dims()[0] == static_cast<int64_t>(read.channels),
          "it is {}, but has {} scales for its first axis", type, read.channels);
  std::vector<Affine> channels;
  for (const float scale : list_of(read.scales, read.channels, "scales")) {
    channels.push_back(
        {scale, read.zero_points != nullptr ? read.zero_points[channels.size()] : read.zero_point});
    check_affine(type.element, channels.back());
  }
  return Quantization::per_channel(std::move(channels));
}

TensorType read_type(onnxplan_type element, std::span<const int64_t> sizes) {
  require(is_element_type(element), "{} is no element type", element);
  Shape shape;
  for (const int64_t size : sizes) shape.push_back(size == ONNXPLAN_DYNAMIC ? Dim::unknown() : size);
  return {static_cast<ElementType>(element), shape};
}

// Adds a port, and remembers a failure: a graph that lacks one port would number the rest wrongly.
onnxplan_value add_port(onnxplan_graph* graph, std::string_view role, const char* name, const auto& work) {
  bool is_added = false;
  const onnxplan_value value = value_or_failure(graph, [&] {
    const std::string given = &not_null(name, "name");
    const onnxplan_value added =
        with_context([&] { return text("{} '{}'", role, given); }, [&] { return work(given); });
    is_added = true;
    return added;
  });
  if (graph != nullptr && !is_added && graph->failed_port == ONNXPLAN_NO_VALUE) graph->failed_port = value;
  return value;
}

}  // namespace

onnxplan_value onnxplan_graph_input(onnxplan_graph* graph, const char* name, onnxplan_type type, size_t rank,
                                    const int64_t* shape, const onnxplan_quantization* quantization) {
  return add_port(graph, "input", name, [&](const std::string& given) {
    require(graph->input_names.insert(given).second, "another input has that name");
    TensorType declared = read_type(type, list_of(shape, rank, "shape"));
    const std::optional<Quantization> meaning = read_quantization(quantization, declared);
    require(!meaning || (is_byte(declared.element) && !meaning->is_per_channel()),
            "only a constant may be quantized per channel or in 32 bits");
    declared.quantization = meaning.value_or(Quantization());
    return graph->add({graph->graph.add_input(given, declared), meaning}, given);
  });
}

onnxplan_status onnxplan_graph_output(onnxplan_graph* graph, const char* name, onnxplan_value value) {
  const auto add_output = [&](const std::string& given) {
    const Built& built = graph->find(value);
    require(graph->output_names.insert(given).second, "another output has that name");
    compiler::Value* output = built.value;
    if (output->is_constant() && built.quantization) {
      // No conversion will give it its quantization.
      output = graph->graph.add_constant(output->element(), output->type.extents(), output->elements,
                                         *built.quantization);
    }
    if (output->name.empty()) output->name = given;
    graph->graph.add_output(given, output);
    return value;
  };
  return onnxplan_graph_check(graph, add_port(graph, "output", name, add_output));
}

onnxplan_value onnxplan_graph_constant(onnxplan_graph* graph, const onnxplan_tensor* tensor,
                                       const onnxplan_quantization* quantization) {
  const auto add_constant = [&] {
    const Tensor given = read_tensor(not_null(tensor, "tensor"));
    require(given.data != nullptr || given.size() == 0, "it has no elements to read");
    const std::optional<Quantization> meaning = read_quantization(quantization, given.type());
    check_size(given.type(), graph->graph.limits());
    const compiler::OwnedTensor copy(given.element, given.extents);
    if (given.size() != 0) std::memcpy(copy.mutable_address(), given.data, given.bytes());
    return graph->add({compiler::Builder(graph->graph).constant(copy), meaning}, "");
  };
  return value_or_failure(graph, [&] { return with_context([] { return "a constant"; }, add_constant); });
}
