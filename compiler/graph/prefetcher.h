#pragma once

#include <algorithm>
#include <array>

#include "compiler/graph/graph.h"

namespace onnxplan::compiler {

// Fetches nodes ahead of a walk that changes none of them before it arrives. A long graph is not in the
// cache, and each node would cost three misses in a row: itself, its list of outputs, and the output.
class Prefetcher {
 public:
  explicit Prefetcher(std::list<Node>& nodes) : end_(nodes.end()) {
    ahead_.fill(nodes.begin());
    for (size_t step = 1; step < ahead_.size(); ++step) advance();
  }

  // `next` is about to be visited. The walk may go back, over nodes that it has added.
  void keep_ahead_of(Graph::Position next) {
    if (next == ahead_.front()) advance();
  }

 private:
  void advance() {
    std::copy(ahead_.begin() + 1, ahead_.end(), ahead_.begin());
    Graph::Position& far = ahead_.back();
    if (far == end_ || ++far == end_) return;
    const Node& middle = *ahead_[4];
    const Node& near = *ahead_[2];
    for (size_t at = 0; at < sizeof(Node); at += kAlignment)
      __builtin_prefetch(reinterpret_cast<const char*>(&*far) + at);
    __builtin_prefetch(middle.inputs.data());
    __builtin_prefetch(middle.outputs.data());
    for (const Value* output : near.outputs) {
      __builtin_prefetch(&output->type);
      __builtin_prefetch(&output->uses);
    }
  }

  Graph::Position end_;
  std::array<Graph::Position, 7> ahead_;
};

}  // namespace onnxplan::compiler
