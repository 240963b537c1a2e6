#include "tests/api/internals/allocations.h"

#include <atomic>
#include <cerrno>

namespace {
std::atomic<size_t> allocations;
}

size_t allocations_so_far() { return allocations; }

// NOLINTBEGIN(readability-identifier-naming)
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)

// A sanitizer owns the allocator, and calls this for each allocation.
extern "C" [[gnu::visibility("default")]] void __sanitizer_malloc_hook(const volatile void*, size_t) {
  ++allocations;
}

#else

// These stand in front of glibc's allocator, for shared libraries too. Every operator new ends in one of
// them.
#pragma GCC visibility push(default)
extern "C" {
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* memory, size_t size);
void* __libc_memalign(size_t alignment, size_t size);

void* malloc(size_t size) noexcept { return ++allocations, __libc_malloc(size); }
void* calloc(size_t count, size_t size) noexcept { return ++allocations, __libc_calloc(count, size); }
void* realloc(void* memory, size_t size) noexcept { return ++allocations, __libc_realloc(memory, size); }
void* memalign(size_t alignment, size_t size) noexcept {
  return ++allocations, __libc_memalign(alignment, size);
}
void* aligned_alloc(size_t alignment, size_t size) noexcept { return memalign(alignment, size); }
int posix_memalign(void** memory, size_t alignment, size_t size) noexcept {
  *memory = memalign(alignment, size);
  return *memory != nullptr ? 0 : ENOMEM;
}
}
#pragma GCC visibility pop

#endif
// NOLINTEND(readability-identifier-naming)
