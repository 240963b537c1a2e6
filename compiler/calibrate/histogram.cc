#include "compiler/calibrate/histogram.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace onnxplan::compiler {
namespace {

constexpr int kSideBits = 12;
constexpr int kSideBins = 1 << kSideBits;
constexpr int kCandidates = 128;  // For each end of a range.
constexpr double kSteps = UINT8_MAX;

}  // namespace

void Range::widen_to(std::span<const float> numbers) {
  Range range = *this;
  bool has_nan = false;
  for (const float number : numbers) {
    range.low = std::min(range.low, number);
    range.high = std::max(range.high, number);
    has_nan |= std::isnan(number);
  }
  *this = {range.low, has_nan ? std::numeric_limits<float>::infinity() : range.high};
}

Affine Range::in_bytes() const {
  if (is_zero() || is_boundless()) return {};
  // The floor leaves room for products of scales.
  const auto scale = static_cast<float>(std::max((double{high} - low) / kSteps, 1e-18));
  return {scale, static_cast<int32_t>(std::lrint(-low / scale))};
}

void Histogram::add(std::span<const float> numbers) {
  is_empty_ = false;
  extremes_.widen_to(numbers);
  if (extremes_.is_zero() || extremes_.is_boundless()) return;
  counts_.resize(size_t{2} * kSideBins);
  const int exponent = std::ilogb(std::max(-extremes_.low, extremes_.high)) + 1;
  if (exponent > exponent_) grow_to(exponent);

  const float bins_per_unit = std::ldexp(1.0F, kSideBits - exponent_);
  uint64_t* const middle = &counts_[kSideBins];
  for (const float number : numbers) {
    // The cast rounds towards 0, so negative bins mirror the positive ones.
    const int bin = static_cast<int>(number * bins_per_unit) - static_cast<int>(number < 0);
    middle[bin] += static_cast<uint64_t>(number != 0);
  }
}

void Histogram::grow_to(int exponent) {
  const int shift = std::min(exponent - exponent_, kSideBits);
  std::vector<uint64_t> merged(counts_.size());
  for (int bin = -kSideBins; bin < kSideBins; ++bin)
    merged[kSideBins + (bin >> shift)] += counts_[kSideBins + bin];
  counts_ = std::move(merged);
  exponent_ = exponent;
}

// From the extreme inwards, so that a tie clips less.
std::vector<Histogram::End> Histogram::ends_within(float extreme) const {
  std::vector<End> ends{{extreme, 0}};
  if (extreme == 0) return ends;
  const double width = std::ldexp(1.0, exponent_ - kSideBits);
  const auto last = static_cast<int>(std::abs(extreme) / width);
  for (int share = kCandidates - 1; share >= 0; --share) {
    End& end = ends.emplace_back(End{extreme * static_cast<float>(share) / kCandidates});
    const double reach = std::abs(end.limit);
    for (auto bin = static_cast<int>(reach / width); bin <= last; ++bin) {
      const double excess = std::max((bin + 0.5) * width - reach, 0.0);
      const uint64_t count = counts_[extreme > 0 ? kSideBins + bin : kSideBins - 1 - bin];
      end.clipping_error += static_cast<double>(count) * excess * excess;
    }
  }
  return ends;
}

Range Histogram::least_error_range() const {
  if (extremes_.is_zero() || extremes_.is_boundless()) return extremes_;
  const auto count = static_cast<double>(std::reduce(counts_.begin(), counts_.end()));
  const std::vector<End> highs = ends_within(extremes_.high);
  Range best = extremes_;
  double least = std::numeric_limits<double>::infinity();
  for (const End& low : ends_within(extremes_.low)) {
    for (const End& high : highs) {
      const double step = (double{high.limit} - low.limit) / kSteps;
      const double error = count * step * step / 12 + low.clipping_error + high.clipping_error;
      if (step == 0 || error >= least) continue;
      least = error;
      best = {low.limit, high.limit};
    }
  }
  return best;
}

}  // namespace onnxplan::compiler
