// Removes work that nobody needs, or that was done before.

#include <memory_resource>
#include <unordered_map>

#include "compiler/mutators/mutators.h"
#include "compiler/mutators/rewrite.h"

namespace onnxplan::compiler {
namespace {

// Exporters repeat small constants at every use. Larger ones count as equal only if they share their
// elements.
constexpr size_t kMostBytesCompared = 1024;
// The earliest and the latest. A bound keeps the pass linear.
constexpr size_t kMostSizesCompared = 64;

std::string_view bytes_as_text(const void* bytes, size_t count) {
  return {static_cast<const char*>(bytes), count};
}

std::string identity_of(const Value* value) {
  if (!value || !value->is_constant()) return text("{};", static_cast<const void*>(value));
  const Tensor tensor = value->tensor();
  // A type's text gives only the range of its channels' scales.
  const std::span<const std::byte> scales = std::as_bytes(value->type.quantization.entries());
  const std::string type = text("{} {}", value->type, bytes_as_text(scales.data(), scales.size()));
  if (tensor.bytes() > kMostBytesCompared) return text("{}@{};", type, tensor.data);
  return text("{}={};", type, bytes_as_text(tensor.data, tensor.bytes()));
}

std::string identity_of(const Node& node) {
  std::string identity = text("{} {} ", node.op, node.outputs.size());
  for (const Value* input : node.inputs) identity += identity_of(input);
  return identity + std::to_string(static_cast<int>(node.hints.method));
}

// Twins have the same digest. It costs far less than an identity.
size_t digest_of(const Node& node) {
  size_t digest = std::hash<std::string_view>()(node.op.label());
  for (const Value* input : node.inputs) {
    if (input && !input->is_constant()) digest = digest * 1'000'003 + input->serial;
  }
  return digest;
}

// A node that was remembered may have lost its readers since, and been erased.
bool still_exists(const Value* value) { return value->producer != nullptr; }

class CommonNodes : public Rewriter {
 public:
  Replacement rewrite(const Node& node, Builder& build) override {
    const Role role = node.op.traits().role;
    if (role == Role::kRandom || role == Role::kControlFlow) return no_match();
    Seen& seen = seen_[&build.graph()];
    if (Value* sizes = same_sizes_as(node, seen.sizes)) return sizes;

    const auto [alike, is_alone] = seen.waiting.try_emplace(digest_of(node), node.output());
    if (is_alone) return no_match();
    if (const Value* earlier = std::exchange(alike->second, nullptr); earlier && still_exists(earlier))
      seen.outputs.try_emplace(identity_of(*earlier->producer), earlier->producer->outputs);

    std::vector<Value*>& first = seen.outputs[identity_of(node)];
    if (!first.empty() && still_exists(first[0])) return first;
    first = node.outputs;
    return no_match();
  }

 private:
  struct Seen {
    // By digest, an output of the first node that had it, until a second comes and both need identities.
    std::pmr::monotonic_buffer_resource memory;
    std::pmr::unordered_map<size_t, const Value*> waiting{&memory};
    std::unordered_map<std::string, std::vector<Value*>> outputs;  // By identity.
    std::vector<Value*> sizes;
  };

  // Every layer of a dynamic model works out the same sizes again, each from its own tensors. Taking the
  // first result also frees those tensors of a reader, which would keep them from being fused.
  static Value* same_sizes_as(const Node& node, std::vector<Value*>& known) {
    Value* value = node.output();
    if (node.outputs.size() != 1 || value->entries.empty()) return nullptr;
    for (Value* earlier : known) {
      if (still_exists(earlier) && earlier->entries == value->entries && same_type(earlier, value))
        return earlier;
    }
    if (known.size() == kMostSizesCompared) known.erase(known.begin() + kMostSizesCompared / 2);
    known.push_back(value);
    return nullptr;
  }

  std::unordered_map<const Graph*, Seen> seen_;
};

}  // namespace

void remove_dead_nodes(Graph& graph) {
  graph.refresh();
  graph.sweep();
  for (const Node& node : graph.nodes()) {
    for (const auto& body : node.bodies) remove_dead_nodes(*body);
  }
}

void share_common_nodes(Graph& graph) {
  CommonNodes common;
  rewrite_graph(graph, common, Revisit::kNo);
}

}  // namespace onnxplan::compiler
