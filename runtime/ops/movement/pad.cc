#include "runtime/ops/movement/pad.h"

#include <algorithm>
#include <cstring>

#include "runtime/ops/movement/lists.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::ops {
namespace {

enum PadInput : uint8_t { kX, kPads, kValue, kAxes };

Dim padded_length(Pad::Mode mode, Dim length, Dim before, Dim after) {
  const Dim padded = length + before + after;
  require(!below(padded, 0), "pads of {} and {} crop more than an axis of {} has", before, after, length);
  if (mode != Pad::Mode::kConstant && below(0, padded)) {
    require(!below(length + min(before, 0) + min(after, 0), 1), "only a constant can pad an empty axis");
  }
  return padded;
}

// Where an output position reads along one axis, or nothing for the constant. Cropping comes first, so the
// other modes repeat only what it leaves.
std::optional<int64_t> source_of(Pad::Mode mode, int64_t position, int64_t length, Pad::Margin margin) {
  if (position >= margin.before && position < length + margin.before) return position - margin.before;
  if (mode == Pad::Mode::kConstant) return std::nullopt;

  const int64_t first = -std::min<int64_t>(margin.before, 0);
  const int64_t kept = length - first + std::min<int64_t>(margin.after, 0);
  const int64_t at = position - std::max<int64_t>(margin.before, 0);
  if (mode == Pad::Mode::kEdge || kept == 1) return first + std::clamp<int64_t>(at, 0, kept - 1);
  const int64_t period = mode == Pad::Mode::kWrap ? kept : 2 * (kept - 1);
  const int64_t phase = (at % period + period) % period;
  return first + (phase < kept ? phase : period - phase);
}

}  // namespace

void Pad::attributes(Fields& field) { field.choice("mode", mode, {"constant", "reflect", "edge", "wrap"}); }

void Pad::infer(Operands in, Results out) const {
  keep_quantization(in[kX], out[0]);
  if (in[kValue].present()) require_element(in[kValue], in[kX].element(), "the constant");
  Shape shape = in[kX].dims();
  out[0].shape = unknown_sizes(shape.size());

  std::optional<Tensor> listed;
  if (in[kAxes].present() && !(listed = known_list(in[kAxes], "the axes"))) return;
  const size_t count = listed ? listed->size() : shape.size();
  const PerAxis<size_t> axes = listed_axes(listed ? &*listed : nullptr, count, shape.size());
  const size_t given = list_length(in[kPads], "the pads");
  require(given == 2 * count, "{} pads are given for {} axes, expected two for each", given, count);
  for (size_t at = 0; at < count; ++at) {
    shape[axes[at]] = padded_length(mode, shape[axes[at]], in[kPads].entry(at), in[kPads].entry(count + at));
  }
  out[0].shape = shape;
  // Some exporters write an empty tensor for "no constant".
  if (in[kValue].present()) {
    require(in[kValue].size() <= 1, "the constant is {}, expected a scalar", in[kValue].type());
  }
}

PerAxis<Pad::Margin> Pad::margins(size_t rank, const Tensor& pads, const Tensor* axes) {
  const size_t count = pads.size() / 2;
  const PerAxis<size_t> listed = listed_axes(axes, count, rank);
  PerAxis<Margin> result(rank);
  for (size_t at = 0; at < count; ++at) {
    result[listed[at]] = {pads.get<int64_t>(at), pads.get<int64_t>(count + at)};
  }
  return result;
}

void Pad::run(Inputs in, Outputs out, Scratch&) const {
  static constexpr uint64_t kZero = 0;
  const Tensor& x = in[kX];
  const void* constant = in.optional(kValue) && in[kValue].size() == 1 ? in[kValue].data : &kZero;
  const PerAxis<Margin> margin = margins(x.rank(), in[kPads], in.optional(kAxes));
  const auto element_for = [&](const Index& index) -> const void* {
    if (x.size() == 0) return constant;
    int64_t offset = 0;
    for (size_t axis = 0; axis < x.rank(); ++axis) {
      const std::optional<int64_t> at = source_of(mode, index[axis], x.extents[axis], margin[axis]);
      if (!at) return constant;
      offset = offset * x.extents[axis] + *at;
    }
    return x.address(offset);
  };
  size_t next = 0;
  for_each_index(out[0].extents, [&](const Index& index) {
    std::memcpy(out[0].mutable_address(next++), element_for(index), size_of(x.element));
  });
}

AxisMap Pad::map_axes(Operands in) const { return along_listed_axes(in, kAxes, in[kPads].size() / 2); }

}  // namespace onnxplan::ops
