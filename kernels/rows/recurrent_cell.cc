#include "kernels/float/recurrent_cell.h"

#include "kernels/float/entry_points.h"
#include "kernels/simd/math.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

[[gnu::noinline]] Vector apply_unusual(const Activation& function, Vector x) {
  if (function.function == UnaryFunction::kTanh) return function.alpha * tanh(x * function.beta);
  float numbers[kLanes];
  store(numbers, x);
  unary(function, {1, kLanes}, {numbers, kLanes}, {numbers, kLanes});
  return load(numbers);
}

ONNXPLAN_INLINE inline Vector apply(const Activation& function, Vector x) {
  if (function.function == UnaryFunction::kSigmoid) return 1.0F / (exp_of_normal_range(-x) + 1.0F);
  if (function.function == UnaryFunction::kTanh && function.alpha == 0) return tanh(x);
  return apply_unusual(function, x);
}

// One vector of hidden units of one sequence.
class Units {
 public:
  Units(const RecurrentCell& job, size_t row, size_t first)
      : job_(job),
        row_(row),
        first_(first),
        lanes_(first_lanes(smaller(kLanes, job.extent.columns - first))) {}

  ONNXPLAN_INLINE void step() const {
    using enum RecurrentCell::Kind;
    Vector next{};
    switch (job_.kind) {
      case kRnn: next = gate(0, sum(0)); break;
      case kLstm: next = lstm(); break;
      case kGruResetGate: next = gate(0, sum(1)) * read(job_.hidden); break;
      case kGru:
      case kGruAfterReset: next = gru(); break;
    }
    write(job_.out, next);
  }

 private:
  ONNXPLAN_INLINE Vector gru() const {
    const Vector update = gate(0, sum(0));
    Vector recalled = read(job_.from_hidden, 2);
    if (job_.kind == RecurrentCell::Kind::kGru) recalled *= gate(0, sum(1));
    const Vector candidate = gate(1, read(job_.from_input, 2) + recalled);
    return mul_add(1.0F - update, candidate, update * read(job_.hidden));
  }

  ONNXPLAN_INLINE Vector lstm() const {
    Vector cell = read({job_.cell.data, job_.cell.pitch});
    const Vector input = peeping_gate(0, cell);
    const Vector forget = job_.input_forget ? 1.0F - input : peeping_gate(2, cell);
    cell = mul_add(forget, cell, input * gate(1, sum(3)));
    write(job_.cell, cell);
    return peeping_gate(1, cell) * apply(job_.functions[2], cell);
  }

  ONNXPLAN_INLINE Vector peeping_gate(size_t index, Vector cell) const {
    return gate(0, job_.peepholes != nullptr ? mul_add(read({job_.peepholes, 0}, index), cell, sum(index))
                                             : sum(index));
  }

  ONNXPLAN_INLINE Vector gate(size_t function, Vector x) const {
    return apply(job_.functions[function], clamp(x, -job_.clip, job_.clip));
  }

  Vector sum(size_t gate) const { return read(job_.from_input, gate) + read(job_.from_hidden, gate); }

  Vector read(Source source, size_t gate = 0) const {
    const float* from = source.data + row_ * source.pitch + gate * job_.extent.columns + first_;
    return is_whole() ? load(from) : load(from, lanes_);
  }

  void write(Destination destination, Vector value) const {
    float* to = destination.data + row_ * destination.pitch + first_;
    is_whole() ? store(to, value) : store(to, value, lanes_);
  }

  bool is_whole() const { return first_ + kLanes <= job_.extent.columns; }

  const RecurrentCell& job_;
  size_t row_;
  size_t first_;
  Lanes lanes_;
};

}  // namespace

void recurrent_cell(const RecurrentCell& job) {
  for (size_t row = 0; row < job.extent.rows; ++row) {
    for (size_t first = 0; first < job.extent.columns; first += kLanes) Units(job, row, first).step();
  }
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
