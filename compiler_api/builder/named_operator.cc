// Any operator by its ONNX name, through the importer's lowerings, which know nothing of ONNX's files.
#include <algorithm>
#include <map>

#include "compiler_api/builder/operation.h"
#include "onnx_import/operator_table.h"
#include "onnx_import/subgraph.h"

using namespace onnxplan;
using namespace onnxplan::api;

namespace {

constexpr int64_t kDefaultOpset = 23;

// A node whose attributes come from the caller.
class GivenNode final : public importer::OnnxNode {
 public:
  GivenNode(const compiler::Builder& builder, int64_t opset, std::vector<Value*> inputs, size_t output_count,
            std::span<const onnxplan_attribute> attributes)
      : OnnxNode(builder, static_cast<int>(opset), std::move(inputs), output_count) {
    for (const onnxplan_attribute& attribute : attributes) {
      const std::string_view name = &not_null(attribute.name, "name");
      require(attributes_.emplace(name, &attribute).second, "the attribute '{}' is given twice", name);
      unread_.insert(name);
    }
  }

  bool has_attribute(std::string_view name) const override { return attributes_.contains(name); }
  std::optional<int64_t> integer(std::string_view name) override { return only(name, integers(name)); }
  std::optional<float> real(std::string_view name) override { return only(name, reals(name)); }
  std::optional<std::string> word(std::string_view name) override { return only(name, words(name)); }

  std::optional<std::vector<int64_t>> integers(std::string_view name) override {
    const onnxplan_attribute* found = find(name);
    if (found == nullptr) return std::nullopt;
    require(found->integers != nullptr || found->count == 0, "the attribute '{}' must be integers", name);
    return copy_of(found->integers, found->count, "integers");
  }

  std::optional<std::vector<float>> reals(std::string_view name) override {
    const onnxplan_attribute* found = find(name);
    if (found == nullptr) return std::nullopt;
    if (found->integers != nullptr)
      return std::vector<float>(found->integers, found->integers + found->count);
    require(found->reals != nullptr || found->count == 0, "the attribute '{}' must be numbers", name);
    return copy_of(found->reals, found->count, "reals");
  }

  std::optional<std::vector<std::string>> words(std::string_view name) override {
    const onnxplan_attribute* found = find(name);
    if (found == nullptr) return std::nullopt;
    require(found->words != nullptr || found->count == 0, "the attribute '{}' must be words", name);
    std::vector<std::string> result;
    for (const char* word : list_of(found->words, found->count, "words"))
      result.emplace_back(&not_null(word, "words"));
    return result;
  }

  // Numbers stand for a list of i64 or f32.
  Value* tensor(std::string_view name) override {
    const onnxplan_attribute* found = find(name);
    if (found == nullptr) return nullptr;
    return found->integers != nullptr ? build.integers(*integers(name)) : build.reals(*reals(name));
  }

  void ignore(std::string_view name) override { unread_.erase(name); }

  std::unique_ptr<importer::Subgraph> subgraph(std::string_view /*name*/) override {
    unsupported("the builder cannot give an operator a body");
  }

  void require_all_read() const {
    if (!unread_.empty()) unsupported("the attribute '{}' is not supported", joined(unread_, "' or '"));
  }

 private:
  const onnxplan_attribute* find(std::string_view name) {
    unread_.erase(name);
    const auto found = attributes_.find(name);
    return found != attributes_.end() ? found->second : nullptr;
  }

  template <class T>
  static std::optional<T> only(std::string_view name, const std::optional<std::vector<T>>& values) {
    if (!values) return std::nullopt;
    require(values->size() == 1, "the attribute '{}' has {} values, expected 1", name, values->size());
    return values->front();
  }

  std::map<std::string_view, const onnxplan_attribute*> attributes_;
  std::set<std::string_view> unread_;
};

importer::Lowered lower(Operation& operation, const onnxplan_operator& op, size_t output_count) {
  const std::string_view domain = op.domain != nullptr ? op.domain : "";
  const importer::OnnxOperator* row =
      importer::find_operator(domain == "ai.onnx" ? "" : domain, &not_null(op.type, "type"));
  if (row == nullptr) unsupported("there is no such operator");
  const int64_t opset = op.opset != 0 ? op.opset : kDefaultOpset;
  if (opset < row->since || opset > importer::kLatestOpset)
    unsupported("it is supported in opsets {} to {}, not {}", row->since, importer::kLatestOpset, opset);

  std::vector<Value*> inputs;
  for (const onnxplan_value input : list_of(op.inputs, op.input_count, "inputs"))
    inputs.push_back(operation.read_optional(input));
  while (!inputs.empty() && inputs.back() == nullptr) inputs.pop_back();
  GivenNode node(operation.build, opset, inputs, output_count,
                 list_of(op.attributes, op.attribute_count, "attributes"));
  importer::Lowered results = row->lower(node);
  node.require_all_read();
  for (size_t index = 0; index < output_count; ++index)
    require(index < results.size() && results[index] != nullptr, "it has no output {}", index);
  return results;
}

void note_known_range(Operation& operation, std::string_view type) {
  if (type == "Softmax" || type == "Sigmoid") operation.span(kUnitRange);
  if (type == "Tanh") operation.span(kSignedUnitRange);
  if (type == "LogSoftmax") operation.span(kLogarithmRange);
}

}  // namespace

onnxplan_status onnxplan_graph_operator(onnxplan_graph* graph, const onnxplan_operator* op,
                                        const onnxplan_result* result, size_t output_count,
                                        onnxplan_value* outputs) {
  const auto add = [&](Operation& operation) {
    require(output_count > 0 && outputs != nullptr, "it has no outputs to fill");
    const onnxplan_operator given = read_options(&not_null(op, "op"));
    const importer::Lowered results = lower(operation, given, output_count);
    note_known_range(operation, given.type);
    outputs[0] = operation.finish(results[0]);
    for (size_t index = 1; index < output_count; ++index)
      outputs[index] = operation.finish_further_output(results[index]);
    return outputs[0];
  };
  const bool has_type =
      op != nullptr && op->struct_size > offsetof(onnxplan_operator, type) && op->type != nullptr;
  const onnxplan_value first = add_finished(graph, has_type ? op->type : "operator", result, std::cref(add));
  const onnxplan_status status = onnxplan_graph_check(graph, first);
  if (status != ONNXPLAN_OK && outputs != nullptr) std::fill_n(outputs, output_count, first);
  return status;
}
