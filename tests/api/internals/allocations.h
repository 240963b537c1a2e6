#pragma once

#include <cstddef>

// How often any thread of this process has called malloc, operator new or their kin.
size_t allocations_so_far();

size_t count_allocations(const auto& work) {
  const size_t before = allocations_so_far();
  work();
  return allocations_so_far() - before;
}
