// Networks widen an image, filter each channel or pool it, and narrow it again. The wide images are a model's
// largest, and little arithmetic is done on each of their numbers, so such steps run together in bands.

#include "runtime/cpu/float/band_walk.h"
#include "runtime/cpu/float/layer.h"
#include "runtime/cpu/float/lowerings.h"

namespace onnxplan::cpu {
namespace {

// A wide image below this stays in the second-level cache anyway.
constexpr size_t kLeastImageFloats = size_t{128} * 1024;

// The steps of a BandChain.
struct Links {
  bool planar = false;  // The first step moves the channels last, and the producer can do without it.
  std::optional<Layer> producer;
  std::optional<Layer> depthwise;
  std::optional<Pooling> pooling;
  std::optional<Layer> consumer;
  size_t steps = 0;
};

class BandedCall final : public FloatCall {
 public:
  BandedCall(std::span<const PreparedStep> upcoming, Links links, CpuContext& cpu)
      : FloatCall(upcoming.first(links.steps), "bands", cpu), links_(std::move(links)) {
    operations_ = links_.pooling ? links_.pooling->operations() : 0;
    for (std::optional<Layer>* layer : {&links_.producer, &links_.depthwise, &links_.consumer}) {
      if (!*layer) continue;
      (*layer)->prepare(cpu);
      operations_ += (*layer)->operations();
    }
  }

  void run(Scratch& scratch) override {
    BandChain chain{.in = source_of(step().input(0)), .out = destination_of(steps().back().output())};
    if (links_.producer) {
      Convolution conv = links_.producer->with_weights(scratch);
      conv.in = chain.in;
      if (DirectConvolution::suits(conv, false)) chain.direct.emplace(conv, links_.planar, machine_, scratch);
      chain.producer =
          !chain.direct && suits_staging(conv) ? stage(conv, links_.planar, machine_, scratch) : conv;
    }
    if (links_.depthwise) chain.depthwise = links_.depthwise->with_weights(scratch);
    if (links_.pooling) chain.pooling = &*links_.pooling;
    if (links_.consumer) {
      chain.consumer = links_.consumer->with_weights(scratch);
      chain.consumer->epilogue.residual = source_of(links_.consumer->residual());
    }
    run_in_bands(chain, operations_ / 2, machine_, scratch);
  }

  bool accepts_pitch(const PreparedValue& value) const override {
    const auto accepts = [&](const std::optional<Layer>& layer) {
      return !layer || layer->accepts_pitch(value);
    };
    return accepts(links_.producer) && accepts(links_.depthwise) && accepts(links_.consumer) &&
           !(links_.planar && &value == step().input(0));
  }
  double operations() const override { return operations_; }

 private:
  Links links_;
  double operations_;
};

// Each of these three takes the next steps if they fit.

void link_producer(std::span<const PreparedStep> upcoming, const CpuContext& cpu, Links& links) {
  const bool planar = moves_channels_last(upcoming[0]);
  const std::optional<Layer> layer = Layer::in_chain(upcoming, planar ? 1 : 0, cpu);
  if (!layer || layer->residual() != nullptr) return;
  if (suits_staging(layer->shape()) || (!planar && layer->shape().is_plain_product())) {
    links = {.planar = planar, .producer = layer, .steps = planar ? 2U : 1U};
  }
}

bool link_filter(std::span<const PreparedStep> upcoming, const CpuContext& cpu, Links& links) {
  const size_t index = links.steps++;
  if (index == upcoming.size() || (index != 0 && !only_feeds(*upcoming[index - 1].output(), upcoming[index])))
    return false;
  if (upcoming[index].input(0) == nullptr || upcoming[index].input(0)->size() < kLeastImageFloats)
    return false;

  links.pooling = Pooling::of(upcoming[index]);
  if (links.pooling) {
    const kernels::Window& window = links.pooling->window;
    return links.pooling->layout == ops::Layout::kChannelsLast && is_flat(window) &&
           window.height.dilation == 1;
  }
  links.depthwise = Layer::in_chain(upcoming, index, cpu);
  if (!links.depthwise || links.depthwise->residual() != nullptr) return false;
  return links.depthwise->shape().is_depthwise_by_rows(kernels::float_kernels(cpu.isa));
}

void link_consumer(std::span<const PreparedStep> upcoming, const CpuContext& cpu, Links& links) {
  const std::optional<Layer> layer = Layer::in_chain(upcoming, links.steps, cpu);
  if (!layer || !layer->shape().is_plain_product()) return;
  links.consumer = layer;
  ++links.steps;
}

// Each thread produces the rows that it shares with its neighbours again, which must stay a small part.
bool repeats_much(const Links& links, size_t threads) {
  if (!links.producer) return false;
  const kernels::WindowAxis& height =
      links.pooling ? links.pooling->window.height : links.depthwise->shape().window.height;
  const size_t shared_rows = height.taps - std::min(height.taps, height.stride);
  return (threads - 1) * shared_rows * 6 > links.producer->shape().batch * height.input;
}

}  // namespace

CallPtr fuse_bands(std::span<const PreparedStep> upcoming, CpuContext& cpu) {
  Links links;
  link_producer(upcoming, cpu, links);
  if (!link_filter(upcoming, cpu, links) || repeats_much(links, cpu.pool.size())) return nullptr;
  link_consumer(upcoming, cpu, links);
  if (links.steps == 1) return nullptr;
  return std::make_unique<BandedCall>(upcoming, std::move(links), cpu);
}

}  // namespace onnxplan::cpu
