#include <doctest/doctest.h>

#include "runtime/cpu/float/lowerings.h"
#include "runtime/cpu/movement/lowerings.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/elementwise/split_gate.h"
#include "runtime/ops/movement/transpose.h"
#include "runtime/ops/normalization/batch_norm.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/reductions/reduce.h"
#include "runtime/ops/windows/pool.h"
#include "tests/cpu/trial.h"

namespace onnxplan::cpu::test {
namespace {

using kernels::BinaryFunction;
using kernels::UnaryFunction;

constexpr ops::Layout kFirst = ops::Layout::kChannelsFirst;

void check_one(const Op& op, const Extents& x, Lowering lowering, std::string_view method) {
  Trial trial;
  trial.step(op, {trial.input(x)});
  trial.check(lowering, method);
}

TEST_CASE("unary functions") {
  for (const Extents& x : {Extents{}, Extents{7, 1}, Extents{30001}, Extents{3, 500, 21}}) {
    check_one(ops::Unary{{UnaryFunction::kGelu}}, x, lower_unary, "unary");
  }
}

TEST_CASE("binary functions broadcast every way") {
  const Extents shapes[] = {{}, {5}, {4, 1}, {3, 1, 5}, {3, 4, 1}, {2, 1, 4, 5}, {2, 3, 1, 1}};
  for (const Extents& a : shapes) {
    for (const Extents& b : shapes) {
      Trial trial;
      trial.step(ops::Binary{BinaryFunction::kSub}, {trial.input(a), trial.input(b)});
      trial.check(lower_binary, "binary");
    }
  }
  for (const Extents& gate : {Extents{2, 1, 1, 70}, Extents{2, 15, 15, 70}}) {
    Trial trial;
    trial.step(ops::Binary{BinaryFunction::kMul, {UnaryFunction::kTanh}},
               {trial.input({2, 15, 15, 70}), trial.input(gate)});
    trial.check(lower_binary, "binary");
  }
}

TEST_CASE("batchnorm in either layout") {
  for (const ops::Layout layout : {kFirst, kLast}) {
    Trial trial;
    trial.step(ops::BatchNorm{1e-3F, layout},
               {trial.input({2, 19, 90, 19}), trial.constant({19}), trial.constant({19}),
                trial.constant({19}), trial.input({19}, 0.1F)});
    trial.check(lower_batch_norm, "affine");
  }
}

TEST_CASE("softmax along any axis") {
  for (const int64_t axis : {0, 1, -1}) {
    for (const bool through_last_axis : {false, true}) {
      check_one(ops::Softmax{.axis = axis, .through_last_axis = through_last_axis}, {5, 37, 90},
                lower_softmax, "softmax");
    }
  }
}

TEST_CASE("sums and means over neighbouring axes") {
  using Axes = std::vector<int64_t>;
  for (const Axes& axes : {Axes{0}, Axes{1, 2}, Axes{2, 3}, Axes{-1}, Axes{0, 1, 2, 3}}) {
    Trial trial;
    const auto kind = axes.size() == 2 ? ops::Reduce::Kind::kMean : ops::Reduce::Kind::kSum;
    trial.step(ops::Reduce{kind}, {trial.input({2, 19, 20, 150}, 0), trial.integers(axes)});
    trial.check(lower_sum, "sum");
  }
  Trial large;
  large.step(ops::Reduce{ops::Reduce::Kind::kMean},
             {large.input({2, 31, 33, 35}, 0), large.integers({1, 2})});
  large.check(lower_sum, "sum");
}

TEST_CASE("pooling, with pads and an overhang") {
  using Kind = ops::Pool::Kind;
  const ops::Window window{{2, 2}, {}, {1, 0, 1, 1}};
  for (const ops::Layout layout : {kFirst, kLast}) {
    const Extents x{2, 20, 38, 21};
    check_one(ops::Pool{.kernel = {3, 3}, .window = window, .ceil_mode = true, .layout = layout}, x,
              lower_pool, "pool");
    for (const bool counts_pads : {false, true}) {
      check_one(ops::Pool{.kind = Kind::kAverage,
                          .kernel = {3, 3},
                          .window = window,
                          .ceil_mode = true,
                          .count_include_pad = counts_pads,
                          .layout = layout},
                x, lower_pool, "pool");
    }
  }
  check_one(ops::Pool{.kernel = {2, 2, 2}, .window = {.dilations = {1, 2, 1}}}, {1, 2, 3, 5, 4}, lower_pool,
            "pool");
}

TEST_CASE("transposes") {
  using Permutation = std::vector<int64_t>;
  for (const Permutation& perm :
       {Permutation{0, 1, 2, 3}, Permutation{0, 2, 3, 1}, Permutation{0, 3, 1, 2}, Permutation{0, 2, 1, 3},
        Permutation{3, 2, 1, 0}, Permutation{2, 0, 3, 1}}) {
    check_one(ops::Transpose{perm}, {2, 3, 130, 70}, lower_transpose, "transpose");
    check_one(ops::Transpose{perm}, {1, 4, 1, 1}, lower_transpose, "transpose");
  }
  check_one(ops::Transpose{}, {}, lower_transpose, "transpose");
}

TEST_CASE("a split gate") {
  for (const Extents& x : {Extents{2, 301, 38}, Extents{3, 9000}, Extents{2}}) {
    Trial trial;
    trial.step(ops::SplitGate{{kernels::UnaryFunction::kGelu}}, {trial.input(x), trial.input({x.back()})});
    trial.check(lower_split_gate, "split gate");
  }
}

}  // namespace
}  // namespace onnxplan::cpu::test
