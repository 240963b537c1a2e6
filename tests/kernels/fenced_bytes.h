#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <new>

namespace onnxplan::kernels::test {

// Memory between two unmapped pages, right up against one of them. Every bit starts set, which as a float is
// NaN.
class FencedBytes {
 public:
  enum class Edge : uint8_t { kStart, kEnd };

  explicit FencedBytes(size_t size, Edge edge = Edge::kEnd) {
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const size_t usable = (size / page + 1) * page;
    mapped_bytes_ = usable + 2 * page;
    mapping_ = mmap(nullptr, mapped_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping_ == MAP_FAILED) throw std::bad_alloc();
    uint8_t* start = static_cast<uint8_t*>(mapping_) + page;
    if (mprotect(start, usable, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
    std::memset(start, 0xff, usable);
    data_ = edge == Edge::kStart ? start : start + usable - size;
  }
  FencedBytes(const FencedBytes&) = delete;
  FencedBytes& operator=(const FencedBytes&) = delete;
  ~FencedBytes() { munmap(mapping_, mapped_bytes_); }

  uint8_t* data() const { return data_; }

 private:
  size_t mapped_bytes_;
  void* mapping_;
  uint8_t* data_;
};

}  // namespace onnxplan::kernels::test
