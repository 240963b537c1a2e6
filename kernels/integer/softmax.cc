#include "kernels/integer/entry_points.h"
#include "kernels/integer/simd/rounder.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

// Powers are kept for this many bytes of a row. A longer row looks them up twice.
constexpr size_t kPiece = 2048;

Bytes larger_bytes(Bytes a, Bytes b) { return a > b ? a : b; }

// As an unsigned byte.
uint8_t largest_of(const uint8_t* in, size_t count, uint8_t flip) {
  uint8_t largest = 0;
  if (count < kByteLanes) {
    for (size_t index = 0; index < count; ++index)
      largest = static_cast<uint8_t>(larger(largest, in[index] ^ flip));
    return largest;
  }
  // The last vector overlaps its neighbour.
  Bytes x = read<Bytes>(in + count - kByteLanes) ^ flip;
  for (size_t index = 0; index + kByteLanes < count; index += kByteLanes)
    x = larger_bytes(x, read<Bytes>(in + index) ^ flip);
  ONNXPLAN_UNROLL
  for (size_t width = 16; width > 1; width /= 2) x = larger_bytes(zip<0>(x, x), zip<1>(x, x));
  ONNXPLAN_UNROLL
  for (size_t lane = 0; lane < kByteLanes; lane += 16)
    largest = static_cast<uint8_t>(larger(largest, x[lane]));
  return largest;
}

// Returns their sum. `top` is the power of the byte 0, from which the table runs backwards.
template <uint8_t Flip>
uint64_t find_powers(const uint8_t* in, size_t count, const int32_t* top, uint32_t* powers) {
  uint64_t total = 0;
#pragma GCC unroll 8
  for (size_t index = 0; index < count; ++index) {
    const auto power = static_cast<uint32_t>(*(top - (in[index] ^ Flip)));
    powers[index] = power;
    total += power;
  }
  return total;
}

}  // namespace

void byte_softmax(const ByteSoftmax& job) {
  const size_t count = job.extent.columns;
  const Rounder round_to_bytes(job.rounding);
  const auto find = job.in.is_signed ? find_powers<kTopBit> : find_powers<0>;
  uint32_t powers[kPiece];
  if (count < kPiece) write(powers + count / kByteLanes * kByteLanes, Woven<Ints>{});
  for (size_t row = 0; row < job.extent.rows; ++row) {
    const uint8_t* in = job.in.rows.data + row * job.in.rows.pitch;
    uint8_t* out = job.out.data + row * job.out.pitch;
    const int32_t* top = job.powers + largest_of(in, count, job.in.is_signed ? kTopBit : 0);
    uint64_t total = 0;
    for (size_t first = 0; first < count; first += kPiece)
      total += find(in + first, smaller(kPiece, count - first), top, powers);
    const float quotient = 1 / static_cast<float>(static_cast<int64_t>(total)) / job.output_scale;
    const float scale = quotient < __FLT_MAX__ ? quotient : __FLT_MAX__;

    for (size_t first = 0; first < count; first += kPiece) {
      const size_t length = smaller(kPiece, count - first);
      if (count > kPiece) find(in + first, length, top, powers);
      for_each_byte_vector(length, [&](size_t index, auto lanes) ONNXPLAN_INLINE {
        const Woven<Ints> parts =
            by_part([&](size_t part) ONNXPLAN_INLINE { return read<Ints>(powers + index + part * kLanes); });
        store(out + first + index, in_order(requantize(parts, scale, round_to_bytes)), lanes);
      });
    }
  }
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
