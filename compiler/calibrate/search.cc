#include "compiler/calibrate/search.h"

#include <algorithm>

namespace onnxplan::compiler {
namespace {

// Each trial runs all the samples, so only this many suspects get a second look.
constexpr size_t kMostReconsidered = 4;

}  // namespace

std::optional<NodeSet> few_that_suffice(const std::vector<NodeIndex>& suspects,
                                        const std::function<bool(const NodeSet&)>& suffices) {
  const auto first = [&](size_t count) { return NodeSet(suspects.data(), suspects.data() + count); };
  size_t too_few = 0;
  size_t enough = suspects.size();
  while (too_few + 1 < enough) {
    const size_t middle = (too_few + enough) / 2;
    (suffices(first(middle)) ? enough : too_few) = middle;
  }
  if (enough == suspects.size() && !suffices(first(enough))) return std::nullopt;

  // The last one was needed. Those before it may be noisy in a way that never reaches an output.
  NodeSet kept = first(enough);
  for (size_t back = 1; back <= std::min(too_few, kMostReconsidered); ++back) {
    const NodeIndex suspect = suspects[too_few - back];
    kept.erase(suspect);
    if (!suffices(kept)) kept.insert(suspect);
  }
  return kept;
}

}  // namespace onnxplan::compiler
