#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <random>

namespace onnxplan::fuzz {

// Seeded choices that favour the numbers at which code goes wrong.
class Dice {
 public:
  explicit Dice(uint32_t seed) : engine_(seed) { engine_.discard(2); }

  size_t below(size_t count) { return engine_() % count; }
  bool one_in(size_t count) { return below(count) == 0; }
  // The list must not be empty.
  auto& pick(auto& list) {
    return *std::next(std::begin(list), static_cast<ptrdiff_t>(below(std::size(list))));
  }

  int64_t small_integer() { return static_cast<int64_t>(below(9)) - 3; }

  int64_t integer(int64_t old) {
    static constexpr int64_t kEdges[] = {7,
                                         8,
                                         15,
                                         16,
                                         17,
                                         31,
                                         32,
                                         33,
                                         64,
                                         65,
                                         127,
                                         128,
                                         255,
                                         256,
                                         1024,
                                         65536,
                                         INT32_MAX,
                                         INT32_MIN,
                                         int64_t{1} << 31,
                                         int64_t{1} << 32,
                                         int64_t{1} << 40,
                                         int64_t{1} << 62,
                                         INT64_MAX,
                                         INT64_MIN,
                                         INT64_MIN + 1};
    switch (below(6)) {
      case 0: return pick(kEdges);
      case 1: return static_cast<int64_t>(below(40));
      case 2: return static_cast<int64_t>(static_cast<uint64_t>(old) + (one_in(2) ? 1 : UINT64_MAX));
      case 3: return static_cast<int64_t>(static_cast<uint64_t>(old) * (one_in(2) ? 2 : UINT64_MAX));
      default: return small_integer();
    }
  }

  float real() {
    static constexpr float kEdges[] = {NAN,          INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, FLT_MIN,
                                       FLT_TRUE_MIN, -0.0F,    1e-20F,    1e-3F,   1e9F,     1e19F};
    return one_in(3) ? pick(kEdges) : static_cast<float>(small_integer()) / (one_in(2) ? 1.0F : 4.0F);
  }

 private:
  std::minstd_rand engine_;
};

}  // namespace onnxplan::fuzz
