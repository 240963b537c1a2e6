#pragma once

#include <cstddef>
#include <cstdint>

namespace onnxplan {

inline constexpr size_t kMaxRank = 12;

// Well above real models. Past one comes a quick refusal that names it.
struct Limits {
  size_t nodes = 2'000'000;
  size_t subgraph_depth = 64;
  size_t tensor_bytes = size_t{32} << 30;
  size_t arena_bytes = size_t{64} << 30;
  size_t folded_bytes = size_t{256} << 20;  // How much larger than its inputs a folded constant may be.
  int64_t loop_trips = 100'000'000;
};

}  // namespace onnxplan
