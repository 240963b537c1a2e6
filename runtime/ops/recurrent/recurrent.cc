#include "runtime/ops/recurrent/recurrent.h"

#include <algorithm>
#include <cmath>

#include "runtime/ops/elementwise/elementwise.h"

namespace onnxplan::ops {
namespace {

constexpr std::string_view kCellNames[] = {"RNN", "GRU", "LSTM"};
constexpr std::string_view kFunctionNames[2][3] = {{"f", "g", "h"}, {"second_f", "second_g", "second_h"}};

void require_shape(const Operand& operand, const Shape& expected, std::string_view what) {
  if (!operand.present()) return;
  require(std::ranges::equal(operand.dims(), expected, [](Dim a, Dim b) { return !differ(a, b); }),
          "{} has the shape {}, expected {}", what, operand.dims(), expected);
}

// One direction of the reference kernel, on one sequence at a time.
class Pass {
 public:
  Pass(const Recurrent& op, Inputs in, Outputs out, Scratch& scratch)
      : op_(op),
        in_(in),
        out_(out),
        batch_(in[Recurrent::kX].extents[1]),
        size_(in[Recurrent::kR].extents[2]),
        x_(scratch.take<double>(in[Recurrent::kX].extents[2])),
        hidden_(scratch.take<double>(size_)),
        cell_(scratch.take<double>(size_)),
        next_(scratch.take<double>(size_)),
        row_(scratch.take<double>(std::max(size_, x_.size()))) {}

  void run(size_t direction, size_t item, size_t length) {
    direction_ = direction;
    const size_t state = (direction * batch_ + item) * size_;
    for (size_t unit = 0; unit < size_; ++unit) {
      hidden_[unit] = element_or_zero(Recurrent::kFirstHidden, state + unit);
      cell_[unit] = element_or_zero(Recurrent::kFirstCell, state + unit);
    }
    for (size_t count = 0; count < length; ++count) {
      const size_t time = op_.runs_backwards(direction) ? length - 1 - count : count;
      in_[Recurrent::kX].read((time * batch_ + item) * x_.size(), x_);
      step();
      out_[Recurrent::kSequence].write(time * op_.directions() * batch_ * size_ + state, hidden_);
    }
    out_[Recurrent::kLastHidden].write(state, hidden_);
    if (op_.cell == Recurrent::Cell::kLstm) out_[Recurrent::kLastCell].write(state, cell_);
  }

 private:
  void step() {
    if (op_.cell == Recurrent::Cell::kGru && !op_.linear_before_reset) {
      // A GRU has no cell state, so that memory holds the hidden state after the reset gate.
      for (size_t unit = 0; unit < size_; ++unit) cell_[unit] = gate(0, sum(1, unit)) * hidden_[unit];
    }
    for (size_t unit = 0; unit < size_; ++unit) {
      switch (op_.cell) {
        case Recurrent::Cell::kRnn: next_[unit] = gate(0, sum(0, unit)); break;
        case Recurrent::Cell::kGru: next_[unit] = gru(unit); break;
        case Recurrent::Cell::kLstm: next_[unit] = lstm(unit); break;
      }
    }
    std::swap(hidden_, next_);
  }

  double gru(size_t unit) const {
    const double update = gate(0, sum(0, unit));
    const double recalled = op_.linear_before_reset
                                ? gate(0, sum(1, unit)) * product(Recurrent::kR, 2, unit, hidden_)
                                : product(Recurrent::kR, 2, unit, cell_);
    return (1 - update) * gate(1, product(Recurrent::kW, 2, unit, x_) + recalled) + update * hidden_[unit];
  }

  double lstm(size_t unit) {
    const auto peeping_gate = [&](size_t index) {
      const double weight = element_or_zero(Recurrent::kPeepholes, (direction_ * 3 + index) * size_ + unit);
      return gate(0, sum(index, unit) + weight * cell_[unit]);
    };
    const double input = peeping_gate(0);
    const double forget = op_.input_forget ? 1 - input : peeping_gate(2);
    cell_[unit] = forget * cell_[unit] + input * gate(1, sum(3, unit));
    return peeping_gate(1) * function(2, cell_[unit]);
  }

  // One row of W or R times a vector, plus that row's bias.
  double product(Recurrent::Input weights, size_t gate, size_t unit, std::span<const double> vector) const {
    const size_t rows = op_.gates() * size_;
    const size_t row = gate * size_ + unit;
    in_[weights].read((direction_ * rows + row) * vector.size(), row_.first(vector.size()));
    const size_t half = weights == Recurrent::kW ? 0 : 1;
    double total = element_or_zero(Recurrent::kBias, (direction_ * 2 + half) * rows + row);
    for (size_t index = 0; index < vector.size(); ++index) total += row_[index] * vector[index];
    return total;
  }

  double sum(size_t gate, size_t unit) const {
    return product(Recurrent::kW, gate, unit, x_) + product(Recurrent::kR, gate, unit, hidden_);
  }

  double function(size_t index, double x) const {
    const Activation& activation = op_.functions[direction_][index];
    const bool is_scaled_tanh = activation.function == UnaryFunction::kTanh && activation.alpha != 0;
    return is_scaled_tanh ? activation.alpha * std::tanh(activation.beta * x) : apply(activation, x);
  }

  double gate(size_t index, double x) const {
    return function(index, op_.clip > 0 ? std::clamp<double>(x, -op_.clip, op_.clip) : x);
  }

  double element_or_zero(Recurrent::Input input, size_t index) const {
    return in_.optional(input) ? in_[input].get<double>(index) : 0;
  }

  const Recurrent& op_;
  Inputs in_;
  Outputs out_;
  size_t batch_;
  size_t size_;
  size_t direction_ = 0;
  std::span<double> x_, hidden_, cell_, next_, row_;
};

}  // namespace

void Recurrent::attributes(Fields& field) {
  field.choice("cell", cell, kCellNames);
  field.choice("direction", direction, {"forward", "reverse", "bidirectional"});
  for (size_t pass = 0; pass < functions.size(); ++pass) {
    for (size_t index = 0; index < functions[pass].size(); ++index) {
      field.activation(kFunctionNames[pass][index], functions[pass][index]);
    }
  }
  field.real("clip", clip);
  field.flag("input_forget", input_forget);
  field.flag("linear_before_reset", linear_before_reset);
}

std::string_view Recurrent::label() const { return kCellNames[static_cast<size_t>(cell)]; }

void Recurrent::infer(Operands in, Results out) const {
  const bool is_lstm = cell == Cell::kLstm;
  require(out.size() == (is_lstm ? 3 : 2), "it has {} outputs, expected {}", out.size(), is_lstm ? 3 : 2);
  require(is_lstm || in.size() <= kFirstCell, "only an LSTM has a cell state or peepholes");
  require_float(in[kX], "X");
  for (const Input input : {kW, kR, kBias, kFirstHidden, kFirstCell, kPeepholes}) {
    if (in[input].present()) require_element(in[input], in[kX].element(), "a weight or a state");
  }
  if (in[kLengths].present()) require_integer(in[kLengths], "sequence_lens");

  require_rank(in[kR], 3, "R");
  const auto passes = static_cast<int64_t>(directions());
  const Dim size = in[kR].dims()[2];
  const Dim rows = size * static_cast<int64_t>(gates());
  const Shape x = in[kX].type().shape.value_or(Shape(3, Dim::unknown()));
  require(x.size() == 3, "X has rank {}, expected 3", x.size());
  const Shape state{passes, x[1], size};
  out[kSequence].shape = Shape{x[0], passes, x[1], size};
  for (TensorType& last : out.subspan(kLastHidden)) last.shape = state;

  require_shape(in[kW], {passes, rows, x[2]}, "W");
  require_shape(in[kR], {passes, rows, size}, "R");
  require_shape(in[kBias], {passes, rows * 2}, "B");
  require_shape(in[kLengths], {x[1]}, "sequence_lens");
  require_shape(in[kFirstHidden], state, "initial_h");
  require_shape(in[kFirstCell], state, "initial_c");
  require_shape(in[kPeepholes], {passes, size * 3}, "P");
}

std::span<const size_t> Recurrent::checked_lengths(const Tensor* lengths, const Extents& x,
                                                   Scratch& scratch) {
  const std::span<size_t> checked = scratch.take<size_t>(x[1]);
  for (size_t item = 0; item < checked.size(); ++item) {
    const int64_t length = lengths ? lengths->get<int64_t>(item) : x[0];
    require(length >= 0 && length <= x[0], "a sequence length is {}, expected 0 to {}", length, x[0]);
    checked[item] = static_cast<size_t>(length);
  }
  return checked;
}

void Recurrent::run(Inputs in, Outputs out, Scratch& scratch) const {
  const std::span<const size_t> lengths = checked_lengths(in.optional(kLengths), in[kX].extents, scratch);
  // Steps past a sequence's end are zero. So are the last states of an empty one, as in ONNX Runtime.
  for (const MutableTensor& output : out) std::fill_n(output.mutable_address(), output.bytes(), std::byte{0});
  Pass pass(*this, in, out, scratch);
  for (size_t index = 0; index < directions(); ++index) {
    for (size_t item = 0; item < lengths.size(); ++item) {
      if (lengths[item] > 0) pass.run(index, item, lengths[item]);
    }
  }
}

}  // namespace onnxplan::ops
