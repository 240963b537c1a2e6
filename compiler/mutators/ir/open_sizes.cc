// Finds the number that a Reshape's -1 stands for, among dynamic sizes that move to other axes.
//
// If such a size is 0 in a run, it copies another one, and the -1 becomes 0. Inference therefore leaves the
// size unknown, which would cost the layers after it their fusions. But those layers have weights for one
// size, and so refuse that run. Before them, the sizes may as well be taken as they stand.

#include <algorithm>

#include "compiler/graph/proven_sizes.h"
#include "compiler/mutators/mutators.h"
#include "compiler/mutators/readers.h"
#include "compiler/mutators/rewrite.h"
#include "runtime/ops/movement/reshape.h"

namespace onnxplan::compiler {
namespace {

Replacement take_sizes_as_they_stand(NodeView<ops::Reshape> reshape, Builder& build) {
  const std::vector<Dim>& target = reshape.input(1)->entries;
  const auto open = std::find(target.begin(), target.end(), -1);
  if (reshape->allow_zero || open == target.end() || std::count(target.begin(), target.end(), 0) != 0)
    return no_match();
  if (reshape.output()->type.dims()[open - target.begin()].is_number()) return no_match();
  Dim others = 1;
  for (const Dim size : target) others = size == -1 ? others : others * size;
  const Dim remaining = divide_exactly(element_count(reshape.input()->type.dims()), others, "the elements");
  if (!remaining.is_number() || has_unchecked_target(reshape.node()) ||
      !feeds_weights_of_unknown_size(reshape.output()))
    return no_match();
  return build.add(ops::Reshape{.allow_zero = true}, reshape.node().inputs);
}

}  // namespace

void resolve_open_sizes(Graph& graph) { rewrite_graph(graph, {rule<take_sizes_as_they_stand>}); }

}  // namespace onnxplan::compiler
