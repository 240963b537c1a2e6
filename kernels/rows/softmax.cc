#include "kernels/entry_points.h"
#include "kernels/simd/math.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

// The largest number need not see a NaN: the sum will.
void softmax_row(size_t count, const float* in, float* out) {
  const size_t whole = count / kLanes * kLanes;
  const size_t rest = count - whole;
  const Lanes tail = first_lanes(rest);

  Vector most = rest != 0 ? fill_after(load(in + whole, tail), rest, -kInfinity) : splat(-kInfinity);
  for (size_t index = 0; index < whole; index += kLanes) most = at_least(most, load(in + index));
  most = across_lanes(most, at_least);

  Vector sum{};
  for (size_t index = 0; index < whole; index += kLanes) {
    const Vector weight = exp_of_normal_range(load(in + index) - most);
    store(out + index, weight);
    sum += weight;
  }
  if (rest != 0) {
    const Vector weight = exp_of_normal_range(load(in + whole, tail) - most);
    store(out + whole, weight, tail);
    sum += fill_after(weight, rest, 0);
  }

  const Vector scale = 1.0F / across_lanes(sum, [](Vector a, Vector b) { return a + b; });
  for_each_vector(
      count, [&](size_t index, auto lanes) { store(out + index, load(out + index, lanes) * scale, lanes); });
}

}  // namespace

void softmax_rows(Extent extent, Source in, Destination out) {
  for (size_t row = 0; row < extent.rows; ++row) {
    softmax_row(extent.columns, in.data + row * in.pitch, out.data + row * out.pitch);
  }
}

void softmax_columns(Extent extent, Source in, Destination out) {
  for_each_vector(extent.columns, [&](size_t column, auto lanes) {
    const auto input = [&](size_t row) { return load(in.data + row * in.pitch + column, lanes); };
    const auto output = [&](size_t row) { return out.data + row * out.pitch + column; };
    Vector most = splat(-kInfinity);
    for (size_t row = 0; row < extent.rows; ++row) most = at_least(most, input(row));
    Vector sum{};
    for (size_t row = 0; row < extent.rows; ++row) {
      const Vector weight = exp_of_normal_range(input(row) - most);
      store(output(row), weight, lanes);
      sum += weight;
    }
    const Vector scale = 1.0F / sum;
    for (size_t row = 0; row < extent.rows; ++row)
      store(output(row), load(output(row), lanes) * scale, lanes);
  });
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
