#pragma once

#include "runtime/cpu/layers/layer.h"

namespace onnxplan::cpu {

// A layer's images, channels-last, with a row for each pixel.
struct Images {
  Rows in;
  Rows residual;
  Rows out;
};

// One way to compute one layer, in one type.
class Method {
 public:
  Method(const Layer& layer, CpuContext& cpu) : layer_(layer), cpu_(cpu) {}
  virtual ~Method() = default;

  // Once in each run: gets ready what all the workers share, and cuts the layer into blocks.
  virtual Tasks begin(Rows in, Scratch& scratch) = 0;
  // On one worker. If the method has cuts, a block's rows are output pixels.
  virtual void compute(const Images& images, const Block& block, std::byte* memory) const = 0;
  virtual Cuts cuts() const { return {}; }

  // The whole layer, on all the workers.
  virtual void run(const Images& images, Scratch& scratch) {
    run_tasks(cpu_.pool, scratch, begin(images.in, scratch),
              [&](const Block& block, std::byte* memory) { compute(images, block, memory); });
  }

 protected:
  Layer layer_;
  CpuContext& cpu_;
};

// A row of a type's table of methods.
struct MethodRow {
  std::string_view name;
  Layer::Kind kind;
  unsigned marks;  // Those that it answers to.
  // Whether it can compute the layer, with the kernels that the processor's features allow.
  bool (*fits)(const Layer& layer, const CpuContext& cpu);
  // Its time as a share of the plain product's, which gathers each window and multiplies it.
  double (*cost)(const Layer& layer, const CpuContext& cpu);
  std::unique_ptr<Method> (*make)(const Layer& layer, CpuContext& cpu);
};

// What the compiler may mark a convolution with.
constexpr unsigned mark_bit(Hints::Method mark) { return 1U << static_cast<unsigned>(mark); }
inline constexpr unsigned kDirectMark = mark_bit(Hints::Method::kDirect);
inline constexpr unsigned kGemmMark = mark_bit(Hints::Method::kGemm);
inline constexpr unsigned kWinogradMark = mark_bit(Hints::Method::kWinograd);
inline constexpr unsigned kEveryMark = kDirectMark | kGemmMark | kWinogradMark;

inline bool fits_any(const Layer& /*layer*/, const CpuContext& /*cpu*/) { return true; }
inline bool is_depthwise(const Layer& layer, const CpuContext& /*cpu*/) { return layer.is_depthwise(); }

template <int Percent>
double costs(const Layer& /*layer*/, const CpuContext& /*cpu*/) {
  return Percent / 100.0;
}

template <class Kind>
std::unique_ptr<Method> make_method(const Layer& layer, CpuContext& cpu) {
  return std::make_unique<Kind>(layer, cpu);
}

}  // namespace onnxplan::cpu
