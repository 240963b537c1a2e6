#include "compiler/calibrate/noise.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace onnxplan::compiler {
namespace {

constexpr size_t kBlock = 1024;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Calls visit(index, exact, rough) for the finite exact elements from `first` to `end`.
void for_each_pair(const Tensor& exact, const Tensor& rough, size_t first, size_t end, auto visit) {
  std::array<float, kBlock> wanted;
  std::array<float, kBlock> got;
  for (; first < end; first += kBlock) {
    const size_t count = std::min(kBlock, end - first);
    exact.read(first, std::span(wanted).first(count));
    rough.read(first, std::span(got).first(count));
    for (size_t at = 0; at < count; ++at) {
      if (std::isfinite(wanted[at])) visit(first + at, double{wanted[at]}, double{got[at]});
    }
  }
}

Noise noise_of(double exact, double rough) { return {exact * exact, (rough - exact) * (rough - exact)}; }

Noise noise_of(const Tensor& exact, const Tensor& rough) {
  Noise sums;
  for_each_pair(exact, rough, 0, exact.size(), [&](size_t, double x, double y) { sums.add(noise_of(x, y)); });
  return sums;
}

constexpr size_t kShortestLine = 16;  // The mean of fewer values is no background.

// Whether the background is each column's mean rather than each row's. Among probabilities, one column may be
// the background class. A mean box is no background, and logits count only against their own row.
bool has_background_columns(const Tensor& tensor, size_t rows, size_t columns) {
  constexpr size_t kBoxSides = 4;
  if (rows <= columns || rows < kShortestLine || tensor.size() == 0) return false;
  double sum = 0;
  for_each_pair(tensor, tensor, 0, columns, [&](size_t, double x, double) { sum += x; });
  return std::abs(sum - 1) < 1e-4 || (columns < kShortestLine && columns != kBoxSides);
}

// In steps of a quarter of an octave.
int height_of(double distance) {
  return static_cast<int>(std::floor(std::log2(std::min(distance, 1e300)) * 4));
}

}  // namespace

void Noise::add(const Tensor& exact, const Tensor& rough) {
  if (exact.extents == rough.extents) return add(noise_of(exact, rough));
  const double energy = noise_of(exact, exact).signal;
  add({energy, energy + noise_of(rough, rough).signal});
}

void Noise::add(const Noise& other) {
  signal += other.signal;
  noise += other.noise;
}

double Noise::decibels() const {
  if (noise == 0) return kInfinity;
  return std::isnan(noise) ? -kInfinity : 10 * std::log10(signal / noise);
}

void PeakNoise::add(const Tensor& exact, const Tensor& rough) {
  const auto from_end = [&](size_t count) {
    return exact.rank() >= count ? static_cast<size_t>(exact.extents[exact.rank() - count]) : 1;
  };
  const size_t rows = from_end(2);
  const size_t columns = from_end(1);
  const bool by_column = has_background_columns(exact, rows, columns);
  const auto line_of = [&](size_t offset) { return by_column ? offset % columns : offset / columns; };
  struct Line {
    double exact_mean = 0;
    double rough_mean = 0;
    double count = 0;
  };
  std::vector<Line> lines;
  for (size_t first = 0, size = exact.size(); first < size; first += rows * columns) {
    lines.assign(by_column ? columns : rows, {});
    if (by_column || columns >= kShortestLine) {
      for_each_pair(exact, rough, first, first + rows * columns, [&](size_t index, double x, double y) {
        Line& line = lines[line_of(index - first)];
        line = {line.exact_mean + x, line.rough_mean + y, line.count + 1};
      });
      for (Line& line : lines) line = {line.exact_mean / line.count, line.rough_mean / line.count};
    }
    for_each_pair(exact, rough, first, first + rows * columns, [&](size_t index, double x, double y) {
      const Line& line = lines[line_of(index - first)];
      above_.add(x - line.exact_mean, y - line.rough_mean);
      below_.add(line.exact_mean - x, line.rough_mean - y);
    });
  }
}

double PeakNoise::decibels() const {
  // Dips count only where they are what stands out.
  return below_.furthest() > above_.furthest() ? std::min(above_.decibels(), below_.decibels())
                                               : above_.decibels();
}

void PeakNoise::Side::add(double exact, double rough) {
  furthest_ = std::max(furthest_, exact);
  const double distance = std::max(exact, rough);
  if (distance > furthest_ / 4) by_height_[height_of(distance)].add(noise_of(exact, rough));
}

double PeakNoise::Side::decibels() const {
  Noise peaks;
  if (furthest_ == 0) return kInfinity;
  for (const auto& [height, noise] : by_height_) {
    if (height >= height_of(furthest_ / 2)) peaks.add(noise);
  }
  return peaks.decibels();
}

void ChannelNoise::add(const Tensor& exact, const Tensor& rough) {
  constexpr size_t kMostChannels = 1024;
  if (exact.size() == 0) return;
  const size_t channels = axis_ < exact.rank() ? static_cast<size_t>(exact.extents[axis_]) : 0;
  if (count_ == 0 && channels <= kMostChannels) channels_.resize(channels);
  has_fixed_size_ = has_fixed_size_ && channels > 0 && channels == channels_.size();
  if (!has_fixed_size_) return;

  size_t run = 1;
  for (size_t inner = axis_ + 1; inner < exact.rank(); ++inner)
    run *= static_cast<size_t>(exact.extents[inner]);
  for_each_pair(exact, rough, 0, exact.size(), [&](size_t index, double x, double y) {
    channels_[index / run % channels].add(noise_of(x, y));
    holds_probabilities_ = holds_probabilities_ && x >= 0 && x <= 1;
  });
  count_ += exact.size() / channels;
}

std::vector<ChannelNoise::Stretch> ChannelNoise::stretches() const {
  constexpr double kUnlikeEnergies = 16 * 16;
  constexpr size_t kFewestValues = 32;  // Fewer may be small by chance.
  constexpr size_t kMostStretches = 6;
  // A class that no sample shows has small scores, and needs no more precision for that.
  if (!has_fixed_size_ || count_ < kFewestValues || holds_probabilities_) return {};

  std::vector<Stretch> stretches;
  Noise sum;
  for (size_t first = 0, end = 1; end <= channels_.size(); ++end) {
    sum.add(channels_[end - 1]);
    if (end < channels_.size()) {
      const auto [smaller, larger] = std::minmax(channels_[end - 1].signal, channels_[end].signal);
      if (smaller == 0 || larger <= smaller * kUnlikeEnergies) continue;
    }
    stretches.push_back({first, end, sum.decibels()});
    first = end;
    sum = {};
  }
  if (stretches.size() == 1 || stretches.size() > kMostStretches) stretches.clear();
  return stretches;
}

}  // namespace onnxplan::compiler
