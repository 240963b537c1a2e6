#include "tests/safety/heap.h"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace onnxplan::test {
namespace {

// Counting must not order the threads, or it would hide their races from ThreadSanitizer.
constexpr auto kUnordered = std::memory_order_relaxed;

std::atomic<int64_t> requests, blocks, bytes;
std::atomic<int64_t> first_refused, last_refused = -1;

void* allocate(size_t size, std::align_val_t alignment = {}) {
  const int64_t request = requests.fetch_add(1, kUnordered);
  if (request >= first_refused.load(kUnordered) && request <= last_refused.load(kUnordered)) return nullptr;
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max(static_cast<size_t>(alignment), alignof(std::max_align_t)), size) != 0)
    return nullptr;
  blocks.fetch_add(1, kUnordered);
  bytes.fetch_add(static_cast<int64_t>(malloc_usable_size(memory)), kUnordered);
  return memory;
}

void* or_throw(void* memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }

void release(void* memory) {
  if (memory == nullptr) return;
  blocks.fetch_sub(1, kUnordered);
  bytes.fetch_sub(static_cast<int64_t>(malloc_usable_size(memory)), kUnordered);
  std::free(memory);
}

}  // namespace

int64_t heap_blocks() { return blocks; }
int64_t heap_bytes() { return bytes; }

Shortage::Shortage(int64_t successes, int64_t count) : start_(requests + successes) {
  first_refused = start_;
  last_refused = start_ + count - 1;
}

Shortage::~Shortage() { last_refused = -1; }

bool Shortage::has_struck() const { return requests > start_; }

}  // namespace onnxplan::test

using namespace onnxplan::test;
using std::align_val_t, std::nothrow_t;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* operator new(size_t size) { return or_throw(allocate(size)); }
void* operator new(size_t size, align_val_t alignment) { return or_throw(allocate(size, alignment)); }
void* operator new(size_t size, const nothrow_t& /*tag*/) noexcept { return allocate(size); }
void* operator new(size_t size, align_val_t alignment, const nothrow_t& /*tag*/) noexcept {
  return allocate(size, alignment);
}
void operator delete(void* memory) noexcept { release(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { release(memory); }
void operator delete(void* memory, align_val_t /*alignment*/) noexcept { release(memory); }
void operator delete(void* memory, size_t /*size*/, align_val_t /*alignment*/) noexcept { release(memory); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
