#include "tools/run/inputs.h"

#include <algorithm>

#include "runtime/os/folders.h"
#include "runtime/tensor/picture_axes.h"
#include "tools/arrays/input_array.h"
#include "tools/arrays/plain_data.h"
#include "tools/console/console.h"
#include "tools/data_sets/data_item.h"
#include "tools/files/whole_file.h"
#include "tools/run/input_sources.h"
#include "tools/run/random_data.h"

namespace onnxplan::tools {
namespace {

enum class Format : uint8_t { kNpy, kPicture, kWav, kRaw };

// Files that would pass for raw bytes wherever the input is dynamic.
bool is_foreign(std::string_view path) {
  return has_extension(path, {"gif", "webp", "heic", "heif", "avif", "tif", "tiff", "pbm", "svg", "pdf"}) ||
         has_extension(path, {"mp3", "mp4", "m4a", "aac", "flac", "ogg", "opus", "aiff", "mov", "webm"}) ||
         has_extension(path,
                       {"txt", "csv", "tsv", "json", "pb", "pt", "pth", "pkl", "h5", "mat", "zip", "gz"}) ||
         has_extension(path, {"onnx", "plan"});
}

// Raw bytes may start with anything, and a damaged file with nothing, so the name counts too.
Format format_of(const std::string& path, std::string_view bytes, const TensorType& type) {
  if (has_extension(path, {"raw"})) return Format::kRaw;
  if (is_npy(bytes)) return Format::kNpy;
  if (is_wav(bytes)) return Format::kWav;
  if (has_extension(path, {"npy", "npz"})) return is_picture(bytes) ? Format::kPicture : Format::kNpy;
  if (has_picture_extension(path)) return Format::kPicture;
  const bool has_raw_size = type.is_static() && bytes.size() == byte_size(type.element, type.extents());
  if (is_picture(bytes) && !has_raw_size && !has_extension(path, {"bin"})) return Format::kPicture;
  if (has_extension(path, {"wav"})) return Format::kWav;
  if (is_foreign(path)) {
    unsupported("cannot read {}: an input is a .npy, PNG, JPEG, BMP, PPM or WAV file, or raw bytes", path);
  }
  return Format::kRaw;
}

class InputReader {
 public:
  InputReader(const Program& program, const InputArguments& arguments)
      : program_(program), arguments_(arguments) {
    data_.arrays.resize(program.inputs.size());
    for (const auto& entry : arguments.shapes) {
      const auto is_named = [&](ValueId id) { return program.value(id).name == entry.first; };
      require(std::ranges::any_of(program.inputs, is_named), "there is no input '{}': {}", entry.first,
              list_inputs(program));
    }
  }

  void make_up(const Limits& limits) {
    std::mt19937 random;
    for (size_t index = 0; index < data_.arrays.size(); ++index) {
      const PlanValue input = input_at(index);
      if (is_state(program_, index) && !arguments_.shapes.contains(std::string(input.name))) continue;
      data_.arrays[index] = random_array(input, limits, random);
      data_.is_random = true;
    }
  }

  void read(const Sources& sources, std::optional<size_t> open = {}) {
    for (size_t index = 0; index < sources.size(); ++index) {
      require(sources[index] || index == open || is_state(program_, index), "input '{}' is missing: {}",
              input_at(index).name, list_inputs(program_));
    }
    for (size_t index = 0; index < sources.size(); ++index) {
      if (sources[index]) data_.arrays[index] = read(index, *sources[index]);
    }
  }

  InputData finish() {
    require(data_.stream || (!arguments_.chunk && arguments_.context == 0),
            "--chunk and --context divide a WAV file, and no -i gives one");
    return std::move(data_);
  }

 private:
  // With the shape that the arguments give it.
  PlanValue input_at(size_t index) const {
    PlanValue input = program_.value(program_.inputs[index]);
    if (const auto given = arguments_.shapes.find(std::string(input.name));
        given != arguments_.shapes.end()) {
      require(fits(given->second, input.type.shape), "input '{}' expects {}, but --shape gives {}",
              input.name, input.type, given->second);
      input.type.shape = Shape::from(given->second);
    }
    return input;
  }

  Array read(size_t index, const std::string& source) {
    const PlanValue input = input_at(index);
    const auto for_input = [&](const auto& work) {
      return with_context([&] { return text("{} for input '{}'", source, input.name); }, work);
    };
    if (!os::exists(source) && is_literal(source))
      return for_input([&] { return decode_literal(source, input.type); });

    const auto file = std::make_shared<const os::MappedFile>(source);
    const std::string_view bytes = contents_of(*file);
    const Format format = format_of(source, bytes, input.type);
    if (format == Format::kNpy)
      return from_npy(input, source, while_reading(source, [&] { return decode_npy(bytes); }));
    if (format == Format::kRaw) {
      Array array = for_input([&] { return decode_raw(bytes, input.type); });
      print_note(text("input '{}': read {} as raw {}", input.name, source, array.type()));
      return array;
    }
    if (format == Format::kWav) {
      const Recording recording = while_reading(source, [&] { return decode_wav(bytes); });
      return for_input([&] { return from_sound({index, file, SoundInput(input.type, recording)}, source); });
    }
    return picture_as_input(bytes, source, input.name, input.type, recipe_for(program_, input.type));
  }

  static Array from_npy(const PlanValue& input, const std::string& path, Array stored) {
    const ElementType given = stored.element;
    Array array = as_input(std::move(stored), path, input.name, input.type);
    if (array.element != given)
      print_note(text("input '{}': converted {} from {} to {}", input.name, path, given, array.element));
    return array;
  }

  // A plan with states and a fixed length is made for streaming, and needs no flag to say so.
  Array from_sound(SoundStream stream, const std::string& path) {
    const SoundInput& sound = stream.sound;
    const Recording& recording = sound.recording();
    print_note(text("{} has {} samples at {} Hz{}", path, recording.frames, recording.rate,
                    sound.mixes() ? text("; its {} channels are mixed", recording.channels) : ""));
    const std::optional<int64_t> fixed = sound.fixed_length();
    const bool streams = arguments_.chunk || arguments_.context > 0 || (fixed && !program_.states.empty());
    if (!streams) {
      require(fixed.value_or(recording.frames) == recording.frames,
              "it takes {} samples, and the file has {}; --chunk {} streams them", fixed.value_or(0),
              recording.frames, fixed.value_or(0));
      if (!program_.states.empty()) print_note("with no --chunk N, the whole recording is one run");
      Array array = sound.make_array(recording.frames);
      sound.fill(array, 0);
      return array;
    }
    require(!data_.stream, "only one recording can be streamed");
    require(arguments_.chunk || fixed, "its length is dynamic, so --context needs --chunk N");
    stream.context = arguments_.context;
    stream.chunk = arguments_.chunk ? *arguments_.chunk : *fixed - stream.context;
    const int64_t length = stream.context + std::max<int64_t>(stream.chunk, 1);
    require(fixed.value_or(length) == length, "it takes {} samples, but the context and the chunk make {}",
            fixed.value_or(0), length);
    Array array = sound.make_array(length);
    sound.fill(array, -stream.context);
    data_.stream = std::move(stream);
    return array;
  }

  const Program& program_;
  const InputArguments& arguments_;
  InputData data_;
};

}  // namespace

void InputData::give_to(Executor& executor) const {
  for (size_t index = 0; index < arrays.size(); ++index) {
    if (arrays[index]) executor.set_input(index, *arrays[index]);
  }
}

std::string InputData::describe(const Program& program) const {
  std::vector<std::string> parts;
  for (size_t index = 0; index < arrays.size(); ++index) {
    if (arrays[index])
      parts.push_back(text("'{}' {}", program.value(program.inputs[index]).name, arrays[index]->type()));
  }
  return joined(parts);
}

InputData gather_inputs(const Program& program, const InputArguments& arguments, const Limits& limits) {
  InputReader reader(program, arguments);
  arguments.sources.empty() ? reader.make_up(limits)
                            : reader.read(assign_sources(program, arguments.sources));
  return reader.finish();
}

InputData gather_other_inputs(const Program& program, const InputArguments& arguments, size_t& open) {
  const Sources sources = assign_sources(program, arguments.sources);
  open = 0;
  while (open < sources.size() && (sources[open] || is_state(program, open))) ++open;
  require(open < sources.size(), "no input is left for the list's pictures: {}", list_inputs(program));
  InputReader reader(program, arguments);
  reader.read(sources, open);
  return reader.finish();
}

PictureRecipe recipe_for(const Program& program, const TensorType& input) {
  const std::optional<PictureRecipe>& recipe = annotations_of(program).recipe;
  const std::optional<PictureAxes> axes = find_picture_axes(input);
  if (!recipe && is_float(input.element) && axes && input.dims()[axes->channels] == 3)
    print_note("the plan has no recipe, so pixels run from 0 to 1; onnxc --mean and --std store one");
  return recipe.value_or(PictureRecipe());
}

const Annotations& annotations_of(const Program& program) {
  static const Annotations none;
  return program.annotations ? *program.annotations : none;
}

}  // namespace onnxplan::tools
