#include "runtime/ops/quantization/blocks/lattices.h"

#include "runtime/ops/quantization/blocks/codebooks.h"

namespace onnxplan::ops {
namespace {

// A codebook's entry holds a digit for each of its elements, lowest first.
float two_bit_level(uint16_t entry, int at) {
  constexpr float kLevels[] = {8, 25, 43, 0};
  return kLevels[entry >> (at % 8 * 2) & 3];
}

int three_bit_digit(uint16_t entry, int at) { return entry >> (at % 4 * 3) & 7; }

float ternary_level(int index, int at, bool is_lowered) {
  const int digit = kIq1Codebook[index] >> (at % 8 * 2) & 3;
  return static_cast<float>(digit - 1) + (is_lowered ? -0.125F : 0.125F);
}

// Seven bits give the signs of eight elements, since an even number of them are negative.
float with_even_signs(float size, uint32_t signs, int at) {
  signs &= 127;
  const bool is_negative = (at % 8 < 7 ? signs >> at % 8 : std::popcount(signs)) & 1;
  return is_negative ? -size : size;
}

float odd(int number) { return static_cast<float>(2 * number + 1); }

}  // namespace

// Scale, 32 low index bytes, and a word for each 32 elements: 4 x 3 high index bits, a scale and a shift.
float decode_iq1_s(PackedBlock block, int at) {
  const int word = block.read<uint16_t>(34 + at / 32 * 2);
  const int index = block.bytes[2 + at / 8] | (word >> (at / 8 % 4 * 3) & 7) << 8;
  return block.half(0) * odd(word >> 12 & 7) * ternary_level(index, at, word >> 15 != 0);
}

// 32 low index bytes, 32 nibbles of high bits and shifts, and four words. Each word has four 3-bit scales and
// a quarter of the block's scale.
float decode_iq1_m(PackedBlock block, int at) {
  uint16_t scale_bits = 0;
  for (int word = 0; word < 4; ++word) scale_bits |= block.read<uint16_t>(48 + 2 * word) >> 12 << (4 * word);
  const auto scale = static_cast<float>(std::bit_cast<Float16>(scale_bits));
  const int part_scale = block.read<uint16_t>(48 + at / 64 * 2) >> (at / 16 % 4 * 3) & 7;
  const int nibble = block.field(32, 4, at / 8);
  return scale * odd(part_scale) * ternary_level(block.bytes[at / 8] | (nibble & 7) << 8, at, nibble >= 8);
}

// Scale, and for each 32 elements four index bytes and a word of 4 x 7 signs and a scale.
float decode_iq2_xxs(PackedBlock block, int at) {
  const int part = 2 + at / 32 * 8;
  const auto word = block.read<uint32_t>(part + 4);
  const float level = two_bit_level(kIq2XxsCodebook[block.bytes[part + at / 8 % 4]], at);
  const float scale = block.half(0) * odd(static_cast<int>(word >> 28)) / 8;
  return with_even_signs(scale * level, word >> (at / 8 % 4 * 7), at);
}

// Scale, 32 words of a 9-bit index and 7 signs, and 16 scales.
float decode_iq2_xs(PackedBlock block, int at) {
  const auto word = block.read<uint16_t>(2 + at / 8 * 2);
  const float scale = block.half(0) * odd(block.field(66, 4, at / 16)) / 8;
  return with_even_signs(scale * two_bit_level(kIq2XsCodebook[word & 511], at), word >> 9, at);
}

// Scale, 32 low index bytes, 256 signs, 32 x 2 high index bits and 16 scales.
float decode_iq2_s(PackedBlock block, int at) {
  const int index = block.bytes[2 + at / 8] | block.field(66, 2, at / 8) << 8;
  const float scale = block.half(0) * odd(block.field(74, 4, at / 16)) / 8;
  const float size = scale * two_bit_level(kIq2SCodebook[index], at);
  return block.field(34, 1, at) != 0 ? -size : size;
}

// Scale, 64 index bytes, and for each 32 elements a word of 4 x 7 signs and a scale.
float decode_iq3_xxs(PackedBlock block, int at) {
  constexpr float kLevels[] = {4, 12, 20, 28, 36, 44, 52, 62};
  const auto word = block.read<uint32_t>(66 + at / 32 * 4);
  const float level = kLevels[three_bit_digit(kIq3XxsCodebook[block.bytes[2 + at / 4]], at)];
  const float scale = block.half(0) * odd(static_cast<int>(word >> 28)) / 4;
  return with_even_signs(scale * level, word >> (at / 8 % 4 * 7), at);
}

// Scale, 64 low index bytes, 64 high index bits, 256 signs and 8 scales.
float decode_iq3_s(PackedBlock block, int at) {
  const int index = block.bytes[2 + at / 4] | block.field(66, 1, at / 4) << 8;
  const float scale = block.half(0) * odd(block.field(106, 4, at / 32));
  const float size = scale * odd(three_bit_digit(kIq3SCodebook[index], at));
  return block.field(74, 1, at) != 0 ? -size : size;
}

}  // namespace onnxplan::ops
