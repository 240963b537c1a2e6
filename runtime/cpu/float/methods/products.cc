// Convolutions as matrix products.
#include "kernels/selection.h"
#include "runtime/cpu/float/methods/merged_groups.h"
#include "runtime/cpu/float/methods/methods.h"
#include "runtime/cpu/float/methods/staging.h"
#include "runtime/cpu/layers/row_tables.h"

namespace onnxplan::cpu {
namespace {

// Tasks start on a multiple of the tile heights in common use.
constexpr size_t kRowStep = 24;

// A pointwise layer multiplies its input as it is, and any other through row tables.
class Products : public FloatMethod {
 public:
  Products(const Layer& layer, CpuContext& cpu, bool stages = false)
      : FloatMethod(layer, cpu),
        planned_(layer),
        planned_panels_(panels_),
        merged_(kHasGroups ? MergedGroups::of(layer, panels_, cpu) : std::nullopt),
        stages_(stages) {
    if (stages) layer_ = staged_form(layer);
  }

  Tasks begin(Rows in, Scratch& scratch) override {
    take_weights(scratch);
    if (stages_) staged_ = stage(planned_, in.as<Source>(), cpu_, scratch);
    if (kHasGroups && merged_) {
      const bool is_safe = merged_->is_safe_for(in.as<Source>(), cpu_, scratch);
      layer_ = is_safe ? merged_->layer : planned_;
      panels_ = is_safe ? merged_->panels : planned_panels_;
    }
    // With row tables, a task takes in all the groups, which share those.
    const size_t matrices = is_plain_ ? layer_.groups : 1;
    if (!is_plain_) zeros_ = filled(scratch, layer_.groups * layer_.inputs, 0.0F);
    const Grid grid = product_grid(cpu_.pool, matrices, {layer_.pixels(), layer_.columns},
                                   layer_.groups / matrices * layer_.inputs * layer_.taps(),
                                   layer_.pixels() < 16 * kRowStep ? 2 : kRowStep, kernels_.tile_columns);
    return {grid, layer_.multiply_adds(), is_plain_ ? 0 : table_bytes(layer_)};
  }

  void compute(const Images& images, const Block& block, std::byte* memory) const override {
    const Source in = stages_ ? staged_ : images.in.as<Source>();
    if (is_plain_) {
      kernels::Gemm job = product(images, block);
      job.lhs = from(in, block.rows.first, block.matrix * layer_.inputs);
      return kernels_.gemm(job);
    }
    for_each_table(layer_, in, zeros_, block.rows, memory, [&](Range pixels, const float* const* table) {
      for (size_t group = 0; group < layer_.groups; ++group) {
        kernels::Gemm job = product(images, {group, pixels, block.columns});
        job.row_table = table;
        multiply(job);
      }
    });
  }

  Cuts cuts() const override {
    return {.by_rows = true,
            .channel_step = is_plain_ && planned_.groups == 1 ? kPanelWidth : 0,
            .must_lead = stages_ || merged_};
  }

 protected:
  virtual void multiply(kernels::Gemm& job) const { kernels_.gemm(job); }

  bool is_plain_ = layer_.is_pointwise();

 private:
  static constexpr bool kHasGroups = kernels::is_kept("groups");

  Layer planned_;
  const float* planned_panels_;
  std::optional<MergedGroups> merged_;
  bool stages_;
  Source staged_;
  const float* zeros_ = nullptr;
};

class Staged final : public Products {
 public:
  Staged(const Layer& layer, CpuContext& cpu) : Products(layer, cpu, true) {}
};

// Layers with a few outputs, such as a network's last, would leave most of a vector of columns idle. Here the
// lanes run along the sum.
class Narrow final : public Products {
 public:
  Narrow(const Layer& layer, CpuContext& cpu) : Products(layer, cpu, wants_staging(layer, cpu)) {
    is_plain_ = false;
  }

  static bool fits(const Layer& layer, const CpuContext& cpu) {
    constexpr size_t kFewestPixels = 32;  // Fewer would not pay for rearranging the weights.
    return layer.groups == 1 && layer.columns <= std::min(cpu.floats.lanes, kPanelWidth / 2) &&
           layer.pixels() >= kFewestPixels;
  }

  // Counted for one pixel, in vector multiply-adds. The usual tile of one vector loads as much as it
  // multiplies.
  static double cost(const Layer& layer, const CpuContext& cpu) {
    constexpr size_t kJoinCost = 12;
    const size_t joined = wants_staging(layer, cpu) ? layer.window.width.taps : 1;
    const size_t vectors = layer.taps() / joined * (divide_up(layer.inputs * joined, cpu.floats.lanes) + 1);
    const size_t usual = layer.taps() * layer.inputs * 5 / 4;
    const double share =
        static_cast<double>(layer.columns * (vectors + kJoinCost)) / static_cast<double>(usual);
    return has_few_channels(layer) ? share * kDirectMethod.cost(layer, cpu) : share;
  }

  Tasks begin(Rows in, Scratch& scratch) override {
    Tasks tasks = Products::begin(in, scratch);
    const size_t depth = layer_.taps() * layer_.inputs;
    const size_t pitch = align_up(depth, kernels_.lanes);
    weights_ = {scratch.take<float>(layer_.columns * pitch).data(), pitch};
    kernels_.transpose({depth, layer_.columns}, {panels_, kPanelWidth}, weights_);
    tasks.grid = row_grid(cpu_.pool, tasks.grid.extent, 1, 2 * tasks.cost);
    return tasks;
  }

 private:
  // Short runs of channels waste lanes too.
  static bool wants_staging(const Layer& layer, const CpuContext& cpu) {
    return layer.inputs < 4 * cpu.floats.lanes && can_stage(layer);
  }

  void multiply(kernels::Gemm& job) const override {
    job.panels = weights_.data;
    job.panel_pitch = weights_.pitch;
    kernels_.narrow_gemm(job);
  }

  Destination weights_;
};

bool is_pointwise(const Layer& layer, const CpuContext& /*cpu*/) { return layer.is_pointwise(); }
bool suits_staging(const Layer& layer, const CpuContext& /*cpu*/) { return has_few_channels(layer); }

}  // namespace

const MethodRow kPointwiseMethod{"gemm",     Layer::Kind::kProduct, kDirectMark | kGemmMark, is_pointwise,
                                 costs<100>, make_method<Products>};
const MethodRow kIndirectMethod{"indirect", Layer::Kind::kProduct, kDirectMark | kGemmMark, fits_any,
                                costs<100>, make_method<Products>};
const MethodRow kStagedMethod{"staged",  Layer::Kind::kProduct, kGemmMark, suits_staging,
                              costs<61>, make_method<Staged>};
const MethodRow kNarrowMethod{"narrow",     Layer::Kind::kProduct, 0,
                              Narrow::fits, Narrow::cost,          make_method<Narrow>};

}  // namespace onnxplan::cpu
