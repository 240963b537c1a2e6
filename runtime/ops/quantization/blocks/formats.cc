// Each decoder gives element `at` of a block. Its comment lists the block's fields in order. A scale or an
// offset with no size given is an f16.
#include "runtime/ops/quantization/blocks/formats.h"

#include <cmath>

#include "runtime/ops/quantization/blocks/lattices.h"

namespace onnxplan::ops {
namespace {

float real(int number) { return static_cast<float>(number); }

// The 32 nibbles from `offset` on.
int nibble(PackedBlock block, int offset, int at) { return block.field(offset, 4, at, 16); }

float nonlinear_level(int code) {
  constexpr int kLevels[] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
  return real(kLevels[code]);
}

// Twice the value of a 4-bit float. It has no negative zero.
float doubled_fp4(int code) {
  constexpr int kSizes[] = {0, 1, 2, 3, 4, 6, 8, 12};
  return real(code < 8 ? kSizes[code] : -kSizes[code - 8]);
}

// Scale, signs.
float q1_0(PackedBlock block, int at) { return block.field(2, 1, at) != 0 ? block.half(0) : -block.half(0); }

// Scale, codes.
float q2_0(PackedBlock block, int at) { return block.half(0) * real(block.field(2, 2, at) - 1); }
float q4_0(PackedBlock block, int at) { return block.half(0) * real(nibble(block, 2, at) - 8); }
float q8_0(PackedBlock block, int at) { return block.half(0) * real(block.read<int8_t>(2 + at)); }
float iq4_nl(PackedBlock block, int at) { return block.half(0) * nonlinear_level(nibble(block, 2, at)); }

// Scale, offset, codes.
float q4_1(PackedBlock block, int at) { return block.half(0) * real(nibble(block, 4, at)) + block.half(2); }

// Scale, high bits, nibbles.
float q5_0(PackedBlock block, int at) {
  return block.half(0) * real(block.field(2, 1, at) * 16 + nibble(block, 6, at) - 16);
}

// Scale, offset, high bits, nibbles.
float q5_1(PackedBlock block, int at) {
  return block.half(0) * real(block.field(4, 1, at) * 16 + nibble(block, 8, at)) + block.half(2);
}

// Scale, sum, codes.
float q8_1(PackedBlock block, int at) { return block.half(0) * real(block.read<int8_t>(4 + at)); }

// An f32 scale, codes, sums.
float q8_k(PackedBlock block, int at) { return block.read<float>(0) * real(block.read<int8_t>(4 + at)); }

// 16 pairs of a 4-bit scale and minimum, codes, and what multiplies those scales and minimums.
float q2_k(PackedBlock block, int at) {
  const int pair = block.bytes[at / 16];
  return block.half(80) * real(pair & 15) * real(block.field(16, 2, at, 32)) -
         block.half(82) * real(pair >> 4);
}

// High bits, low bits, the low and then the high bits of 16 6-bit scales, scale.
float q3_k(PackedBlock block, int at) {
  const int scale = block.field(104, 2, at / 16, 4) * 16 + block.field(96, 4, at / 16, 8) - 32;
  return block.half(108) * real(scale) * real(block.field(0, 1, at, 32) * 4 + block.field(32, 2, at, 32) - 4);
}

// Two factors, and then twelve bytes with a 6-bit scale and minimum for each 32 elements. The first four of
// each have a byte, whose top two bits complete the nibbles of the last four.
float scaled_by_part(PackedBlock block, int at, int code) {
  const int part = at / 32;
  const auto six_bits = [&](int kind) {
    const int byte = block.bytes[4 + 4 * kind + part % 4];
    return real(part < 4 ? byte & 63 : (byte >> 6) * 16 + block.field(12, 4, 4 * kind + part % 4, 4));
  };
  return block.half(0) * six_bits(0) * real(code) - block.half(2) * six_bits(1);
}

// Those scales, nibbles.
float q4_k(PackedBlock block, int at) { return scaled_by_part(block, at, block.field(16, 4, at, 32)); }

// Those scales, high bits, nibbles.
float q5_k(PackedBlock block, int at) {
  return scaled_by_part(block, at, block.field(16, 1, at, 32) * 16 + block.field(48, 4, at, 32));
}

// Nibbles, high bits, 16 i8 scales, scale.
float q6_k(PackedBlock block, int at) {
  const int code = block.field(128, 2, at, 32) * 16 + block.field(0, 4, at, 64) - 32;
  return block.half(208) * real(block.read<int8_t>(192 + at / 16)) * real(code);
}

// Scale, the high and then the low bits of eight 6-bit scales, codes.
float iq4_xs(PackedBlock block, int at) {
  const int scale = block.field(2, 2, at / 32) * 16 + block.field(4, 4, at / 32) - 32;
  return block.half(0) * real(scale) * nonlinear_level(nibble(block, 8, at));
}

// Runs of 32, 16 and 4 bytes, scale. A byte is a fraction of 256 whose first ternary digits are codes: five
// of them, or four in the last run.
float tq1_0(PackedBlock block, int at) {
  constexpr int kPowers[] = {1, 3, 9, 27, 81};
  const int start = at < 160 ? 0 : at < 240 ? 32 : 48;
  const int run = at < 160 ? 32 : at < 240 ? 16 : 4;
  const int index = at - 5 * start;
  const int fraction = block.bytes[start + index % run] * kPowers[index / run] % 256;
  return block.half(52) * real((fraction * 3 >> 8) - 1);
}

// Codes, scale.
float tq2_0(PackedBlock block, int at) { return block.half(64) * real(block.field(0, 2, at, 32) - 1); }

// A biased exponent, 4-bit floats.
float mxfp4(PackedBlock block, int at) {
  return std::ldexp(doubled_fp4(nibble(block, 1, at)), block.bytes[0] - 128);
}

// Four unsigned E4M3 scales, of which NaN counts as zero, and 4-bit floats.
float nvfp4(PackedBlock block, int at) {
  const int scale = block.bytes[at / 16];
  const int exponent = scale >> 3 & 15;
  const int significand = scale == 127 ? 0 : (scale & 7) + (exponent > 0 ? 8 : 0);
  return std::ldexp(real(significand), std::max(exponent, 1) - 11) * doubled_fp4(block.field(4, 4, at, 8));
}

// clang-format off
constexpr BlockFormat kFormats[] = {
    {"gguf:q4_0", 32, 18, q4_0},
    {"gguf:q4_1", 32, 20, q4_1},
    {"gguf:q5_0", 32, 22, q5_0},
    {"gguf:q5_1", 32, 24, q5_1},
    {"gguf:q8_0", 32, 34, q8_0},
    {"gguf:q8_1", 32, 36, q8_1},
    {"gguf:q1_0", 128, 18, q1_0},
    {"gguf:q2_0", 64, 18, q2_0},
    {"gguf:q2_k", 256, 84, q2_k},
    {"gguf:q3_k", 256, 110, q3_k},
    {"gguf:q4_k", 256, 144, q4_k},
    {"gguf:q5_k", 256, 176, q5_k},
    {"gguf:q6_k", 256, 210, q6_k},
    {"gguf:q8_k", 256, 292, q8_k},
    {"gguf:iq1_s", 256, 50, decode_iq1_s},
    {"gguf:iq1_m", 256, 56, decode_iq1_m},
    {"gguf:iq2_xxs", 256, 66, decode_iq2_xxs},
    {"gguf:iq2_xs", 256, 74, decode_iq2_xs},
    {"gguf:iq2_s", 256, 82, decode_iq2_s},
    {"gguf:iq3_xxs", 256, 98, decode_iq3_xxs},
    {"gguf:iq3_s", 256, 110, decode_iq3_s},
    {"gguf:iq4_nl", 32, 18, iq4_nl},
    {"gguf:iq4_xs", 256, 136, iq4_xs},
    {"gguf:tq1_0", 256, 54, tq1_0},
    {"gguf:tq2_0", 256, 66, tq2_0},
    {"gguf:mxfp4", 32, 17, mxfp4},
    {"gguf:nvfp4", 64, 36, nvfp4},
};
// clang-format on

}  // namespace

std::span<const BlockFormat, kBlockFormatCount> block_formats() { return kFormats; }

}  // namespace onnxplan::ops
