#pragma once

#include <cstddef>
#include <span>

namespace onnxplan {

// Memory that is in use from one call to another, both included.
struct Block {
  size_t bytes = 0;
  size_t first_call = 0;
  size_t last_call = 0;
  size_t offset = 0;  // The result.
};

// Gives the blocks aligned offsets such that those in use together never overlap, and returns the total.
size_t lay_out_arena(std::span<Block> blocks);

}  // namespace onnxplan
