#include "compiler/calibrate/trials.h"

#include "compiler/calibrate/float_layers.h"
#include "compiler/calibrate/search.h"
#include "compiler/calibrate/suspects.h"

namespace onnxplan::compiler {
namespace {

// A plan that was mended until it just passed on the samples would fail on other data.
constexpr double kCheaplyMendedDecibels = 20;
// A model that needs more than a little work in float amplifies noise, and has lost most of the speed anyway.
constexpr double kLittleWork = 0.125;
constexpr double kDearlyMendedDecibels = 25;

// A histogram cannot tell an outlier from a rare object, but the outputs can.
bool clipping_pays(const Trial& clipped, const Trial& whole) {
  constexpr double kClearly = 2;
  const auto holds_up = [](const auto& one, const auto& other) {
    return one.worst() >= other.worst() - kClearly;
  };
  if (!std::ranges::equal(clipped.parts, whole.parts, holds_up)) return false;
  // Amid much noise, what clipping does to the peaks hardly shows.
  return clipped.worst() >= std::clamp(whole.worst(), kSoundDecibels / 2, kSoundDecibels);
}

}  // namespace

Trial Trials::with_best_ranges(const Recipe& recipe, RangeRule rule) const {
  Trial given{recipe, meter_.measure(recipe, "checking the outputs")};
  if (rule == RangeRule::kMinMax) return given;
  Trial whole{{choose_ranges(model_, statistics_, RangeRule::kMinMax), recipe.in_float}};
  whole.parts = meter_.measure(whole.recipe, "checking the outputs");
  return clipping_pays(given, whole) ? given : whole;
}

Trial Trials::with_culprits_in_float(const Recipe& recipe, const std::vector<LayerNoise>& layers,
                                     std::optional<double> asked) const {
  const auto try_keeping = [&](const NodeSet& kept) {
    Trial trial{keeping(recipe, kept)};
    trial.parts = meter_.measure(trial.recipe, "trying layers in float");
    return trial;
  };
  std::vector<NodeIndex> suspects = rank_suspects(model_, statistics_, recipe, layers, meter_);
  double goal = asked.value_or(kDearlyMendedDecibels);
  if (const size_t cheap = asked ? 0 : count_cheap(recipe, suspects); cheap > 0) {
    const double reached = try_keeping({suspects.data(), suspects.data() + cheap}).worst();
    if (reached >= kSoundDecibels) {
      goal = std::min(reached, kCheaplyMendedDecibels);
      suspects.resize(cheap);
    }
  }

  Trial mended;
  const auto suffices = [&](const NodeSet& kept) {
    Trial trial = try_keeping(kept);
    if (trial.worst() < goal) return false;
    mended = std::move(trial);
    return true;
  };
  require(few_that_suffice(suspects, suffices).has_value(),
          "the outputs stay below {} dB even in float: they differ from run to run", goal);
  return mended;
}

double Trials::share_in_bytes(const Recipe& recipe) const {
  const ByteRegion region(model_, recipe.in_float);
  double all = 0;
  double in_bytes = 0;
  for (const auto& [layer, count] : statistics_.multiply_adds) {
    all += count;
    if (region.holds(layer)) in_bytes += count;
  }
  return all > 0 ? in_bytes / all : 0;
}

Recipe Trials::keeping(Recipe recipe, const NodeSet& layers) const {
  for (const NodeIndex layer : layers) keep_in_float(model_, layer, recipe.in_float);
  return recipe;
}

// How many of the first suspects are together little of the work.
size_t Trials::count_cheap(const Recipe& recipe, const std::vector<NodeIndex>& suspects) const {
  const double least_share = share_in_bytes(recipe) - kLittleWork;
  const auto is_cheap_up_to = [&](const NodeIndex& last) {
    return share_in_bytes(keeping(recipe, {suspects.data(), &last + 1})) >= least_share;
  };
  return static_cast<size_t>(std::ranges::partition_point(suspects, is_cheap_up_to) - suspects.begin());
}

}  // namespace onnxplan::compiler
