#include <doctest/doctest.h>

#include "runtime/tensor/tensor_type.h"

namespace onnxplan {
namespace {

const Dim kBatch = Dim::symbol(1);
const Dim kLength = Dim::symbol(2);

TEST_CASE("sizes that are equal as polynomials are equal") {
  CHECK(kBatch * kLength * 384 == kLength * 12 * kBatch * 32);
  CHECK((kLength + 2 - 3) + 1 == kLength);
  CHECK((kBatch + 1) * (kBatch - 1) == kBatch * kBatch - 1);
  CHECK(divide_exactly(kBatch * kLength * 384, kLength * kBatch * 32, "x") == 12);
  CHECK(kLength - (kLength + 5) == -5);
  CHECK(ceil_divide(kLength, 2) == floor_divide(kLength + 2 - 3, 2) + 1);
}

TEST_CASE("sizes that may differ are neither equal nor different") {
  for (const Dim other :
       {kLength, kBatch + 1, kBatch * 2, floor_divide(kBatch, 2) * 2, Dim(7), Dim::unknown()}) {
    CHECK(kBatch != other);
    CHECK_FALSE(differ(kBatch, other));
  }
  CHECK(Dim::unknown() != Dim::unknown());
  CHECK(kBatch + INT64_MAX != kBatch + 3);  // They are congruent modulo the prime.
  CHECK_THROWS_AS(kBatch.number(), Unresolved);
}

TEST_CASE("numbers round and overflow as they should") {
  CHECK(floor_divide(-7, 2) == -4);
  CHECK(ceil_divide(-7, 2) == -3);
  CHECK(ceil_divide(7, 2) == 4);
  CHECK_THROWS_AS(divide_exactly(7, 2, "x"), Error);
  CHECK_THROWS_AS(floor_divide(INT64_MIN, -1), Error);
  CHECK_THROWS_AS(Dim(INT64_MAX) + 1, Error);
  CHECK_THROWS_AS(element_count(Extents{0, INT64_MAX, 2}), Error);
}

TEST_CASE("broadcasting keeps what can be proved") {
  CHECK(broadcast({kBatch, 1, 4}, {kLength, 1}) == Shape{kBatch, kLength, 4});
  CHECK(broadcast({kBatch}, {5}) == Shape{5});
  CHECK(broadcast({kBatch}, {kLength}) == broadcast({kLength}, {kBatch}));
  CHECK(broadcast({kBatch}, {kLength}) != Shape{kBatch});
  CHECK(broadcast({0}, {1}) == Shape{0});
  CHECK_THROWS_AS(broadcast({3}, {4}), Error);
}

}  // namespace
}  // namespace onnxplan
