#include "tools/run/output_sound.h"

#include <algorithm>

#include "tools/console/console.h"
#include "tools/files/whole_file.h"
#include "tools/run/sample_rate.h"

namespace onnxplan::tools {
namespace {

constexpr int64_t kMostChannels = 8;

struct Layout {
  int64_t frames = 0;
  int64_t channels = 1;
  bool is_interleaved = true;
};

std::optional<Layout> layout_of(const Tensor& tensor) {
  if ((!is_float(tensor.element) && tensor.element != ElementType::kI16) || tensor.rank() == 0)
    return std::nullopt;
  std::vector<int64_t> sizes(tensor.extents.begin(), tensor.extents.end());
  std::erase(sizes, 1);
  if (sizes.size() <= 1) return Layout{static_cast<int64_t>(tensor.size())};
  const auto [channels, frames] = std::minmax(sizes[0], sizes[1]);
  if (sizes.size() > 2 || channels == 0 || channels > kMostChannels) return std::nullopt;
  return Layout{frames, channels, sizes[0] > sizes[1]};
}

size_t longest_sound(const Model& model, const std::vector<Tensor>& outputs) {
  std::optional<size_t> best;
  int64_t most_frames = 1;
  std::vector<std::string> types;
  for (size_t index = 0; index < outputs.size(); ++index) {
    types.push_back(text("'{}' {}", model.outputs[index].name, outputs[index].type()));
    const std::optional<Layout> layout = layout_of(outputs[index]);
    if (!layout || layout->frames <= most_frames || model.feeds_a_state(index)) continue;
    best = index;
    most_frames = layout->frames;
  }
  require(best.has_value(), "no output is sound, a row of floats or i16 for each channel: the plan gives {}",
          joined(types));
  return *best;
}

}  // namespace

int64_t output_rate(const Model& model, const InputData& inputs) {
  std::optional<int64_t> rate = model.annotations.output_sample_rate;
  if (!rate && !inputs.is_random) rate = model_rate(model, inputs.arrays);
  if (!rate) rate = inputs.sound_rate ? inputs.sound_rate : model.annotations.sample_rate;
  require(rate.has_value(),
          "a WAV file needs a sample rate, and the plan has none; onnxc --sample-rate N stores it");
  return *rate;
}

bool has_wav_extension(std::string_view path) { return has_extension(path, {"wav"}); }

SoundOutput::SoundOutput(const Model& model, const InputData& inputs)
    : model_(model), inputs_(inputs), rate_(output_rate(model, inputs)) {}

Sound SoundOutput::sound_in(const std::vector<Tensor>& outputs) {
  const bool is_first = !output_;
  if (is_first) output_ = longest_sound(model_, outputs);
  const Tensor& tensor = outputs[*output_];
  const std::optional<Layout> layout = layout_of(tensor);
  require(layout && (is_first || layout->channels == sound_.channels), "output '{}' has changed to {}",
          model_.outputs[*output_].name, tensor.type());
  sound_.channels = layout->channels;

  const Array floats = converted(tensor, ElementType::kF32);
  const std::span<const float> levels = floats.view<float>();
  const float full_scale = is_float(tensor.element) ? 1 : -INT16_MIN;
  Sound sound{layout->channels};
  sound.samples.reserve(levels.size());
  for (int64_t frame = 0; frame < layout->frames; ++frame) {
    for (int64_t channel = 0; channel < layout->channels; ++channel) {
      const int64_t at =
          layout->is_interleaved ? frame * layout->channels + channel : channel * layout->frames + frame;
      sound.samples.push_back(levels[static_cast<size_t>(at)] / full_scale);
    }
  }
  return sound;
}

void SoundOutput::add_run(const std::vector<Tensor>& outputs) { sound_ = sound_in(outputs); }

void SoundOutput::add_chunk(const std::vector<Tensor>& outputs, int64_t recorded) {
  const Sound sound = sound_in(outputs);
  const SoundStream& stream = *inputs_.stream;
  const int64_t input_rate = stream.sound->rate();
  const auto lasts = [&](int64_t input_frames) {
    return sound.frames() * input_rate == input_frames * rate_;
  };
  require(
      lasts(stream.chunk) || lasts(stream.context + stream.chunk),
      "output '{}' has {} samples for a chunk of {}, so it is no sound at {} Hz; onnxc --sample-rate IN,OUT "
      "stores two rates",
      model_.outputs[*output_].name, sound.frames(), stream.chunk, rate_);
  // What answers the context was given before, and what answers the padding is not wanted.
  const int64_t first = sound.frames() - stream.chunk * rate_ / input_rate;
  const auto samples = sound.samples.begin() + first * sound.channels;
  sound_.samples.insert(sound_.samples.end(), samples,
                        samples + recorded * rate_ / input_rate * sound.channels);
}

void SoundOutput::write(const std::string& path) const {
  write_wav(sound_, rate_, path);
  print_note(text("{} has {:.2f} s at {} Hz, from output '{}'", path,
                  static_cast<double>(sound_.frames()) / static_cast<double>(rate_), rate_,
                  model_.outputs[*output_].name));
}

}  // namespace onnxplan::tools
