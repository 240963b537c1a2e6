#pragma once

#include <cstddef>
#include <cstdint>

// This program's operator new, which the library uses too, keeps count and can be made to fail.
namespace onnxplan::test {

int64_t heap_blocks();
int64_t heap_bytes();

// While one lives, `count` allocations fail after the first `successes`.
class Shortage {
 public:
  Shortage(int64_t successes, int64_t count);
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;
  ~Shortage();

  bool has_struck() const;

 private:
  int64_t start_;
};

}  // namespace onnxplan::test
