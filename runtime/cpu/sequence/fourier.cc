#include "runtime/ops/signal/fourier.h"

#include <bit>

#include "kernels/fourier/fft.h"
#include "runtime/cpu/calls/kernel_call.h"
#include "runtime/cpu/sequence/lowerings.h"

namespace onnxplan::cpu {
namespace {

using kernels::ComplexLanes;
using kernels::kFftLanes;

class FourierCall final : public Call {
 public:
  FourierCall(const PreparedStep& step, const ops::FourierGeometry& geometry, const PreparedValue* window,
              CpuContext& cpu)
      : Call(step, "fft"),
        pool_(cpu.pool),
        geometry_(geometry),
        window_(window),
        fft_(geometry.length),
        table_(fft_.table_size()) {
    fft_.fill_table(table_.data(), std::vector<ComplexLanes>(fft_.work_size()).data());
    for (size_t index = 0; index < geometry.input.count; ++index)
      weights_.push_back(static_cast<float>(geometry.weight(index)));
  }

  void run(Scratch& scratch) override {
    const PerWorker<ComplexLanes> work(scratch, pool_, fft_.work_size());
    const size_t signals = geometry_.signals();
    for_each_range(pool_, divide_up(signals, kFftLanes), operations() * kElementCost,
                   [&](Range groups, size_t worker) {
                     for (size_t first = groups.first * kFftLanes; first < groups.end() * kFftLanes;
                          first += kFftLanes) {
                       gather(first, work[worker]);
                       scatter(fft_.run(table_.data(), work[worker]), first);
                     }
                   });
  }

  double operations() const override {
    return 5 * static_cast<double>(geometry_.signals() * geometry_.length * std::bit_width(geometry_.length));
  }

 private:
  // Spare lanes repeat the last signal.
  template <class T>
  std::array<T*, kFftLanes> starts(T* data, const ops::FourierGeometry::Side& side, size_t first) const {
    std::array<T*, kFftLanes> lanes{};
    for (size_t lane = 0; lane < kFftLanes; ++lane) {
      lanes[lane] = data + geometry_.start(side, std::min(first + lane, geometry_.signals() - 1));
    }
    return lanes;
  }

  ComplexLanes oriented(ComplexLanes x) const {
    return geometry_.inverse ? ComplexLanes{x.imaginary, x.real} : x;
  }

  void gather(size_t first, ComplexLanes* work) const {
    const auto& side = geometry_.input;
    const auto lanes = starts(step().input(0)->data<const float>(), side, first);
    const auto read = [&](size_t at) {
      return kernels::FftVector{lanes[0][at], lanes[1][at], lanes[2][at], lanes[3][at]};
    };
    const float* weights = window_ ? window_->data<float>() : weights_.data();
    for (size_t index = 0; index < side.count; ++index) {
      ComplexLanes sample{read(index * side.step) * weights[index]};
      if (side.is_complex) sample.imaginary = read(index * side.step + 1) * weights[index];
      work[index] = oriented(sample);
    }
    std::fill(work + side.count, work + geometry_.length, ComplexLanes{});
  }

  void scatter(const ComplexLanes* spectrum, size_t first) const {
    const auto& side = geometry_.output;
    const auto lanes = starts(step().output()->data<float>(), side, first);
    for (size_t index = 0; index < side.count; ++index) {
      const ComplexLanes bin = oriented(spectrum[index]);
      for (size_t lane = 0; lane < kFftLanes; ++lane) {
        lanes[lane][index * side.step] = bin.real[lane];
        if (side.is_complex) lanes[lane][index * side.step + 1] = bin.imaginary[lane];
      }
    }
  }

  ThreadPool& pool_;
  ops::FourierGeometry geometry_;
  const PreparedValue* window_;  // If there is one, it takes the place of the weights, which are then all 1.
  kernels::Fft fft_;
  std::vector<kernels::Twiddle> table_;
  std::vector<float> weights_;
};

// An optional input that decides a shape, and is therefore known.
class Known {
 public:
  explicit Known(const PreparedValue* value) : tensor_(value ? value->known_tensor() : Tensor{}) {}
  const Tensor* get() const { return tensor_.data ? &tensor_ : nullptr; }

 private:
  Tensor tensor_;
};

}  // namespace

CallPtr lower_fourier(const PreparedStep& step, CpuContext& cpu) {
  if (const auto* dft = step.op<ops::Dft>(); dft && is_float(*step.input(0))) {
    const auto geometry =
        dft->geometry(step.input(0)->extents, Known(step.input(1)).get(), Known(step.input(2)).get());
    return std::make_unique<FourierCall>(step, geometry, nullptr, cpu);
  }
  if (const auto* stft = step.op<ops::Stft>(); stft && is_float(*step.input(0))) {
    const PreparedValue* window = step.input(ops::Stft::kWindow);
    const auto geometry =
        stft->geometry(step.input(0)->extents, step.input(ops::Stft::kStep)->known_tensor(),
                       window ? &window->extents : nullptr, Known(step.input(ops::Stft::kLength)).get());
    return std::make_unique<FourierCall>(step, geometry, window, cpu);
  }
  return nullptr;
}

}  // namespace onnxplan::cpu
