#include "kernels/byte_panels.h"

#include <doctest/doctest.h>

#include <numeric>
#include <vector>

#include "tests/kernels/fenced_bytes.h"

namespace onnxplan::kernels::test {
namespace {

TEST_CASE("byte panels have the layout that plans hold") {
  // Two columns of three inputs and two taps.
  const uint8_t plain[] = {129, 130, 131, 132, 133, 134, 0, 255, 128, 128, 127, 128};
  const PanelShape shape{1, 2, 3, 2};
  std::vector<int8_t> packed(byte_panels_size(shape), 77);
  pack_byte_panels(shape, false, plain, packed.data());

  std::vector<int8_t> expected(3 * kQuadBytes);
  const int32_t sums[] = {21, -2};
  const int8_t first_quads[] = {1, 3, 5, 2, -128, 0, -1, 127};
  const int8_t second_quads[] = {4, 6};
  std::memcpy(expected.data(), sums, sizeof sums);
  std::memcpy(&expected[kQuadBytes], first_quads, sizeof first_quads);
  std::memcpy(&expected[2 * kQuadBytes], second_quads, sizeof second_quads);
  CHECK(packed == expected);
}

TEST_CASE("unpacking byte panels undoes packing") {
  for (const PanelShape& shape :
       {PanelShape{3, 21, 5, 3}, PanelShape{1, 33, 1, 9}, PanelShape{2, 16, 8, 1}}) {
    for (const bool is_signed : {false, true}) {
      std::vector<uint8_t> plain(shape.groups * shape.columns * shape.inputs * shape.taps);
      std::iota(plain.begin(), plain.end(), 0);
      const FencedBytes packed(byte_panels_size(shape));
      std::vector<uint8_t> again(plain.size());
      pack_byte_panels(shape, is_signed, plain.data(), packed.data());
      unpack_byte_panels(shape, is_signed, packed.data(), again.data());
      CHECK(again == plain);
    }
  }
}

}  // namespace
}  // namespace onnxplan::kernels::test
