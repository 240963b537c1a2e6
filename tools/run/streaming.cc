#include "tools/run/streaming.h"

#include <algorithm>

#include "tools/console/progress.h"
#include "tools/files/whole_file.h"
#include "tools/run/output_sound.h"
#include "tools/run/outputs.h"

namespace onnxplan::tools {
namespace {

// One output's chunks, one after another.
class Stack {
 public:
  void add(const Tensor& chunk) {
    if (count_ == 0) first_ = chunk;
    require(chunk.extents == first_.extents, "it was {} and is now {}, so its chunks make no one array",
            first_.type(), chunk.type());
    bytes_.insert(bytes_.end(), chunk.address(0), chunk.address(chunk.size()));
    ++count_;
  }

  Tensor whole() const {
    Tensor tensor{first_.element, first_.extents, bytes_.data()};
    tensor.extents.insert(0, count_);
    return tensor;
  }

 private:
  Tensor first_;
  std::vector<std::byte> bytes_;
  int64_t count_ = 0;
};

}  // namespace

StreamReport run_stream(const Model& model, Runner& runner, const InputData& inputs,
                        const OutputArguments& files, bool summarizes) {
  const SoundStream& stream = *inputs.stream;
  SoundInput& sound = *stream.sound;
  StreamReport report{.rate = sound.rate(), .chunk = stream.chunk, .context = stream.context};
  std::optional<SoundOutput> wav;
  if (has_wav_extension(files.path)) wav.emplace(model, inputs);
  const bool writes_arrays = !files.path.empty() && !wav;
  std::vector<Stack> stacks(model.outputs.size());
  std::vector<Tensor> outputs;
  ProgressBar progress("streaming", static_cast<size_t>((sound.expected_frames() - 1) / stream.chunk + 1));
  const auto advance = [&] { return sound.advance(*inputs.arrays[stream.input], stream.chunk); };
  for (int64_t recorded = stream.first_frames; recorded > 0; recorded = while_reading(stream.path, advance)) {
    runner.run();
    outputs = runner.outputs();
    if (wav) wav->add_chunk(outputs, recorded);
    OutputsReport summary = summarizes ? summarize_outputs(model, outputs) : OutputsReport();
    for (size_t index = outputs.size(); index-- > 0;) {
      if (model.feeds_a_state(index)) {
        if (summarizes) summary.outputs.erase(summary.outputs.begin() + static_cast<ptrdiff_t>(index));
      } else if (writes_arrays) {
        with_context([&] { return text("output '{}'", model.outputs[index].name); },
                     [&] { stacks[index].add(outputs[index]); });
      }
    }
    if (summarizes) report.chunks.push_back(std::move(summary));
    progress.advance();
  }
  ProgressBar::clear_line();
  if (wav) wav->write(files.path);
  if (!writes_arrays) return report;
  for (size_t index = 0; index < outputs.size(); ++index) {
    if (!model.feeds_a_state(index)) outputs[index] = stacks[index].whole();
  }
  write_outputs(model, inputs, outputs, files);
  return report;
}

}  // namespace onnxplan::tools
