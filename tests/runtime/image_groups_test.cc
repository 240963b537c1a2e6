#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/transpose.h"
#include "runtime/ops/reductions/reduce.h"
#include "runtime/ops/windows/conv.h"
#include "runtime/ops/windows/pool.h"
#include "tests/runtime/program_sketch.h"

namespace onnxplan::test {
namespace {

// Two images fill a group, so the last group is short. The batch equals the height, so that an axis cannot be
// told by its length.
constexpr int64_t kBatch = 5;
constexpr int64_t kChannels = 4;
const Extents kImages = {kBatch, kBatch, 5001, kChannels};
constexpr ops::Layout kLayout = ops::Layout::kChannelsLast;

std::vector<float> noise(const Extents& extents) {
  std::mt19937 random(1);
  std::vector<float> numbers(static_cast<size_t>(element_count(extents)));
  for (float& number : numbers) number = std::uniform_real_distribution<float>(-1, 1)(random);
  return numbers;
}

struct Network : ProgramSketch {
  ValueId noisy(const Extents& extents) { return reals(extents, noise(extents)); }
  ValueId conv(ValueId x, ValueId residual = kNoValue) {
    return step(ops::Conv{.layout = kLayout}, {x, noisy({kChannels, kChannels, 1, 1}), kNoValue, residual});
  }
  ValueId stem() { return conv(conv(input(ElementType::kF32))); }
};

class Smallest final : public Observer {
 public:
  void before(const Call& /*call*/) override {}
  void after(const Call& call) override {
    if (call.step().op<ops::Conv>() != nullptr) batch = std::min(batch, call.step().input(0)->extents[0]);
  }

  int64_t batch = kBatch;
};

// Holds every output against the reference kernels, which take the batch whole.
void check_in_groups(const Program& program) {
  const std::vector<float> x = noise(kImages);
  Smallest smallest;
  Executor fast(program, {.threads = 2, .caches = os::Caches{.second = 1 << 20}});
  fast.set_observer(&smallest);
  Executor reference(program, {.reference_kernels = true});
  for (Executor* executor : {&fast, &reference}) {
    executor->set_input(0, tensor_of(kImages, x));
    executor->run();
  }
  CHECK(smallest.batch == 1);
  for (size_t index = 0; index < program.outputs.size(); ++index) {
    REQUIRE(fast.output(index).extents == reference.output(index).extents);
    if (fast.output(index).element != ElementType::kF32) {
      CHECK(std::memcmp(fast.output(index).data, reference.output(index).data, fast.output(index).bytes()) ==
            0);
      continue;
    }
    CHECK(std::ranges::equal(numbers_in(fast.output(index)), numbers_in(reference.output(index)),
                             [](float a, float b) { return std::abs(a - b) <= 1e-4F; }));
  }
}

TEST_CASE("a batch runs in groups through residuals, gates and concatenations") {
  Network net;
  const ValueId stem = net.stem();
  const ValueId block = net.conv(net.conv(stem), stem);
  const ValueId gate = net.step(ops::Reduce{.kind = ops::Reduce::Kind::kMean}, {block, net.integers({1, 2})});
  const ValueId gated = net.step(kAdd, {net.step(kAdd, {block, gate}), net.noisy({1, kBatch, 1, kChannels})});
  const ValueId halves = net.step(ops::Split{3}, {gated}, 2)[1];
  const ValueId last = net.conv(net.step(ops::Concat{3}, {halves, halves}));
  check_in_groups(net.finish({last, stem, gate}));
}

TEST_CASE("a step that mixes images sees the whole batch") {
  const auto between_layers = [](const auto& mix) {
    Network net;
    const ValueId mixed = mix(net, net.stem());
    check_in_groups(net.finish({net.conv(mixed)}));
  };
  between_layers([](Network& net, ValueId x) { return net.step(ops::Transpose{{1, 0, 2, 3}}, {x}); });
  between_layers([](Network& net, ValueId x) { return net.step(kAdd, {x, net.noisy({kBatch, 1, 1, 1})}); });
  between_layers([](Network& net, ValueId x) { return net.step(ops::Concat{0}, {x, x}); });
  for (const bool keep_dims : {false, true}) {
    between_layers([&](Network& net, ValueId x) {
      return net.step(kAdd, {x, net.step(ops::Reduce{.keep_dims = keep_dims}, {x, net.integers({0})})});
    });
  }
}

TEST_CASE("the indices of a pool count through the whole batch") {
  Network net;
  const auto pooled = net.step(ops::Pool{.kernel = {1, 1}, .layout = kLayout}, {net.stem()}, 2);
  check_in_groups(net.finish({net.conv(pooled[0]), pooled[1]}));
}

}  // namespace
}  // namespace onnxplan::test
