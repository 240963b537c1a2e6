#include "runtime/ops/generators/random.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <numbers>
#include <random>

#include "runtime/ops/movement/lists.h"
#include "runtime/ops/reductions/fold.h"

namespace onnxplan::ops {
namespace {

// SplitMix64. Unlike the standard library's distributions, it gives the same numbers everywhere.
class Generator {
 public:
  explicit Generator(uint64_t state) : state_(state) {}

  uint64_t bits() {
    uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
  }

  // In [0, 1), with that many binary digits.
  double uniform(int digits = 53) {
    return static_cast<double>(bits() >> (64 - digits)) / static_cast<double>(uint64_t{1} << digits);
  }

 private:
  uint64_t state_;
};

// With more digits than its type holds, a number could round up to 1.
int digits_of(ElementType element) {
  using enum ElementType;
  return element == kF64 ? 53 : element == kF32 ? 24 : element == kF16 ? 11 : 8;
}

// The Box-Muller transform, which gives two at a time.
void draw_normal(Generator& generator, std::span<double> values) {
  for (size_t at = 0; at < values.size(); at += 2) {
    const double radius = std::sqrt(-2 * std::log(1 - generator.uniform()));
    const double angle = 2 * std::numbers::pi * generator.uniform();
    values[at] = radius * std::cos(angle);
    if (at + 1 < values.size()) values[at + 1] = radius * std::sin(angle);
  }
}

}  // namespace

void RandomSource::attributes(Fields& field) {
  field.flag("seeded", seeded);
  field.real("seed", seed);
}

uint64_t RandomSource::next_stream() const {
  if (!seeded) {
    static std::atomic<uint64_t> streams = uint64_t{std::random_device()()} << 32;
    return Generator(streams++).bits();
  }
  const uint64_t run = std::atomic_ref(runs)++;
  return Generator((uint64_t{std::bit_cast<uint32_t>(seed)} << 32) + run).bits();
}

void Random::attributes(Fields& field) {
  field.choice("distribution", distribution, {"uniform", "normal"});
  field.element("dtype", element);
  field.real("offset", offset);
  field.real("scale", scale);
  source.attributes(field);
}

std::string_view Random::label() const {
  return distribution == Distribution::kUniform ? "RandomUniform" : "RandomNormal";
}

void Random::infer(Operands in, Results out) const {
  require(is_float(element), "dtype is {}, expected a float type", element);
  out[0].element = element;
  out[0].shape = listed_shape(in[0], "the shape");
}

void Random::run(Inputs, Outputs out, Scratch& scratch) const {
  Generator generator(source.next_stream());
  const std::span<double> values = scratch.take<double>(out[0].size());
  if (distribution == Distribution::kNormal) {
    draw_normal(generator, values);
  } else {
    for (double& value : values) value = generator.uniform(digits_of(element));
  }
  for (double& value : values) value = offset + scale * value;
  out[0].write(0, values);
}

void Multinomial::attributes(Fields& field) {
  field.element("dtype", element);
  field.integer("sample_size", samples);
  source.attributes(field);
}

void Multinomial::infer(Operands in, Results out) const {
  require(is_integer(element), "dtype is {}, expected an integer type", element);
  require(samples >= 1, "sample_size is {}, expected 1 or more", samples);
  require_float(in[0], "the logits");
  out[0] = {element, Shape{Dim::unknown(), samples}};
  require_rank(in[0], 2, "the logits");
  require(in[0].dims()[1] != 0, "there is no class to draw");
  out[0].shape = Shape{in[0].dims()[0], samples};
}

void Multinomial::run(Inputs in, Outputs out, Scratch& scratch) const {
  Generator generator(source.next_stream());
  const std::span<double> totals = scratch.take<double>(in[0].extents[1]);
  for (int64_t row = 0; row < in[0].extents[0]; ++row) {
    in[0].read(row * totals.size(), totals);
    const double top = reduce_reals(Reduce::Kind::kMax, totals);
    require(std::isfinite(top), "the largest logit of row {} is {}, expected a finite one", row, top);
    double total = 0;
    for (double& logit : totals) {
      total += std::exp(logit - top);
      logit = total;
    }
    for (int64_t sample = 0; sample < samples; ++sample) {
      const auto drawn = std::upper_bound(totals.begin(), totals.end() - 1, generator.uniform() * total);
      out[0].set<int64_t>(row * samples + sample, drawn - totals.begin());
    }
  }
}

}  // namespace onnxplan::ops
