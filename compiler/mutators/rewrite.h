#pragma once

#include <span>

#include "compiler/graph/builder.h"
#include "compiler/mutators/match.h"

// A rewrite looks at one node, the last of its pattern, builds what should stand in its place, and returns
// the new values. It edits nothing, so the pattern's other readers keep what they had. The driver moves the
// uses and erases whatever is left unread.
//
// A rewrite may ask for ranks, sizes and elements freely: where they are not known it ends, as shape rules
// do.
namespace onnxplan::compiler {

// One value for each of the node's outputs, or none to leave it alone.
struct Replacement {
  Replacement() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  Replacement(Value* value) : values(value ? 1 : 0, value) {}
  Replacement(std::vector<Value*> values) : values(std::move(values)) {}
  // NOLINTEND(google-explicit-constructor)

  std::vector<Value*> values;
};

inline Replacement no_match() { return {}; }

// For rewrites that remember what they have seen. The others are Rules.
class Rewriter {
 public:
  virtual ~Rewriter() = default;
  // `build` adds nodes just before `node`.
  virtual Replacement rewrite(const Node& node, Builder& build) = 0;
};

using Rule = Replacement (*)(const Node& node, Builder& build);

template <class T>
Replacement apply_to(Replacement (*rewrite)(NodeView<T>, Builder&), const Node& node, Builder& build) {
  const NodeView<T> view(&node);
  return view ? rewrite(view, build) : no_match();
}

// Makes a Rule of a rewrite that takes a NodeView.
template <auto Rewrite>
Replacement rule(const Node& node, Builder& build) {
  return apply_to(Rewrite, node, build);
}

// Whether the nodes that a rewrite adds are offered to it in turn. If so, each must bring it nearer an end.
enum class Revisit : bool { kNo, kYes };

// Offers every node once, in running order, bodies included. The first rule that matches wins.
void rewrite_graph(Graph& graph, Rewriter& rewriter, Revisit revisit = Revisit::kYes);
void rewrite_graph(Graph& graph, std::initializer_list<Rule> rules, Revisit revisit = Revisit::kYes);

// Adds a changed version of `original`, under its name and with as many outputs.
Node& revise(Builder& build, const Node& original, Op op, std::vector<Value*> inputs);

// Visits every node, bodies included, for mutators that only leave marks.
void for_each_node(Graph& graph, void (*visit)(Graph& owner, Node& node));

}  // namespace onnxplan::compiler
