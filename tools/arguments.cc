// Both command lines are here so that CLI11 is compiled once.
#include "tools/arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <cmath>

#include "runtime/gpu/options.h"
#include "runtime/os/processor.h"
#include "tools/console/console.h"

namespace onnxplan::tools {
namespace {

constexpr int64_t kMostThreads = 1024;
constexpr int64_t kLongestSide = 1 << 16;

// Decimal only: CLI11 would read 010 as eight.
int64_t parse_number(const std::string& flag, std::string_view word, int64_t least = 0,
                     int64_t most = INT64_MAX) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  if (error == std::errc() && end == word.end() && number >= least && number <= most) return number;
  const std::string range = most == INT64_MAX ? text("{} or more", least) : text("{} to {}", least, most);
  throw CLI::ValidationError(flag, text("got '{}', expected a whole number, {}", word, range));
}

// A finite number, or a fraction such as 1/255.
float parse_real(const std::string& flag, std::string_view word) {
  float number = 0;
  float divisor = 1;
  std::from_chars_result parsed = std::from_chars(word.begin(), word.end(), number);
  if (parsed.ec == std::errc() && parsed.ptr != word.end() && *parsed.ptr == '/')
    parsed = std::from_chars(parsed.ptr + 1, word.end(), divisor);
  if (parsed.ec == std::errc() && parsed.ptr == word.end() && std::isfinite(number / divisor))
    return number / divisor;
  throw CLI::ValidationError(flag, text("got '{}', expected a number", word));
}

// One number or three, as shares of full brightness.
std::vector<float> parse_levels(const std::string& flag, const std::string& word) {
  std::vector<float> levels;
  for (const std::string& part : CLI::detail::split(word + ",", ',')) {
    const float level = levels.emplace_back(parse_real(flag, CLI::detail::trim_copy(part)));
    if (level > 1) {
      throw CLI::ValidationError(
          flag, text("got {}, but pixels run from 0 to 1 here; for 0 to 255, write {}/255", level, level));
    }
  }
  if (levels.size() == 1 || levels.size() == 3) return levels;
  throw CLI::ValidationError(flag, text("got '{}', expected one number or three", word));
}

// N or HxW.
std::vector<int64_t> parse_sides(const std::string& flag, const std::string& word) {
  std::vector<int64_t> sides;
  for (const std::string& side : CLI::detail::split(CLI::detail::to_lower(word) + "x", 'x'))
    sides.push_back(parse_number(flag, side, 1, kLongestSide));
  if (sides.size() <= 2) return sides;
  throw CLI::ValidationError(flag, text("got '{}', expected N or HEIGHTxWIDTH", word));
}

Extents parse_shape(const std::string& flag, std::string_view word) {
  Extents extents;
  if (word.empty()) return extents;
  for (const std::string& size : CLI::detail::split(CLI::detail::to_lower(std::string(word)) + "x", 'x')) {
    extents.push_back(parse_number(flag, size));
  }
  return extents;
}

CLI::Option* add_word(CLI::App& app, const std::string& flag, const std::string& form,
                      const std::string& help, const std::function<void(const std::string&)>& take) {
  return app.add_option_function<std::string>(flag, take, help)->type_name(form);
}

// A flag that may be repeated, each time with one value.
CLI::Option* add_repeated(CLI::App& app, const std::string& flag, const std::string& help,
                          const std::function<void(std::string)>& take) {
  return app.add_option(flag, help)->take_all()->each(take);
}

// A flag of the form NAME=VALUE. The name may hold "=" itself.
template <class Value>
CLI::Option* add_by_name(CLI::App& app, const std::string& flag, const std::string& form,
                         const std::string& help, std::map<std::string, Value>& values, auto parse) {
  const auto take = [=, &values](const std::string& word) {
    const size_t equals = word.rfind('=');
    if (equals == std::string::npos) throw CLI::ValidationError(text("got '{}', expected {}", word, form));
    const std::string name = word.substr(0, equals);
    if (!values.emplace(name, parse(word, std::string_view(word).substr(equals + 1))).second) {
      throw CLI::ValidationError(text("'{}' is given twice", name));
    }
  };
  return add_repeated(app, flag, help, take)->type_name(form);
}

// A flag that takes one of `words`, in any letter case.
CLI::Option* add_choice(CLI::App& app, const std::string& flag, const std::string& help,
                        const std::vector<std::string>& words, const std::function<void(size_t)>& choose) {
  const auto take = [=](const std::string& word) {
    const auto found = std::find(words.begin(), words.end(), CLI::detail::to_lower(word));
    if (found == words.end()) {
      throw CLI::ValidationError(flag, text("got '{}', expected one of: {}", word, joined(words)));
    }
    choose(static_cast<size_t>(found - words.begin()));
  };
  return app.add_option_function<std::string>(flag, take, help)->type_name(joined(words, "|"));
}

CLI::Option* add_count(CLI::App& app, const std::string& flag, const std::string& help, int64_t most,
                       const std::function<void(size_t)>& set) {
  const auto take = [=](const std::string& word) { set(parse_number(flag, word, 1, most)); };
  return app.add_option_function<std::string>(flag, take, help)->type_name("N");
}

// The spellings of an enumeration, from its first value to `last`.
template <class Enum>
std::vector<std::string> words_up_to(Enum last, std::string_view (*spell)(Enum)) {
  std::vector<std::string> words;
  for (int value = 0; value <= static_cast<int>(last); ++value) words.emplace_back(spell(Enum(value)));
  return words;
}

void parse(CLI::App& app, int argc, char** argv) {
  app.set_version_flag("--version", app.get_name() + " " ONNXPLAN_VERSION);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    throw Exit{app.exit(request)};
  } catch (const std::exception& error) {
    print_error(text("{}\nSee {} --help.", error.what(), app.get_name()));
    throw Exit{kWrongUsage};
  }
}

void add_picture_flags(CLI::App& app, PictureRecipe& recipe) {
  add_word(app, "--resize", "N|HxW", "The shorter side, or both; the default is the input's size",
           [&](const std::string& word) {
             const std::vector<int64_t> sides = parse_sides("--resize", word);
             if (sides.size() == 1) recipe.shorter_side = sides[0];
             if (sides.size() == 2) recipe.resize = PictureSize{sides[0], sides[1]};
           });
  add_word(app, "--crop", "N|HxW", "Then keep this much of the centre", [&](const std::string& word) {
    const std::vector<int64_t> sides = parse_sides("--crop", word);
    recipe.crop = PictureSize{sides.front(), sides.back()};
  });
  app.add_flag("--bgr", recipe.bgr, "Put blue first");
  add_word(app, "--mean", "M[,M,M]", "The input is (pixel/255 - mean) / std",
           [&](const std::string& word) { recipe.mean = parse_levels("--mean", word); });
  add_word(app, "--std", "S[,S,S]", "1/255 gives pixels from 0 to 255", [&](const std::string& word) {
    recipe.deviation = parse_levels("--std", word);
    if (std::ranges::min(recipe.deviation) <= 0)
      throw CLI::ValidationError("--std", text("got '{}', expected numbers above 0", word));
  });
}

void add_calibration_flags(CLI::App& app, compiler::CalibrationOptions& options) {
  add_choice(app, "--ranges", "least-error, the default, clips rare values", {"least-error", "min-max"},
             [&](size_t index) { options.ranges = static_cast<compiler::RangeRule>(index); });
  add_repeated(app, "--keep-float", "Leave layers in float, by name or operator; * is any text",
               [&](const std::string& word) { options.keep_float.push_back(word); })
      ->type_name("PATTERN");
  add_word(app, "--min-snr", "DB", "Leave the noisiest in float until the outputs reach this",
           [&](const std::string& word) { options.least_decibels = parse_real("--min-snr", word); });
}

void add_8_bit_flags(CLI::App& app, CompileArguments& arguments) {
  app.option_defaults()->group("8 bits (--type qasymm8)");
  CLI::Option* synthetic =
      app.add_flag("--synthetic")->description("Make the quantization up, for timing only");
  add_word(app, "--calibrate", "PATH", "Measure it on a folder or list of pictures or .npy files",
           [&](const std::string& path) { arguments.eight_bits.samples = path; })
      ->excludes(synthetic);
  const size_t first_setting = app.get_options().size();
  app.option_defaults()->group("Calibration");
  add_calibration_flags(app, arguments.eight_bits.calibration);
  app.option_defaults()->group("Pictures for calibration");
  add_picture_flags(app, arguments.eight_bits.recipe);

  app.callback([&app, &arguments, synthetic, first_setting] {
    const bool calibrates = arguments.eight_bits.samples.has_value();
    if (arguments.is_8_bit && !calibrates && synthetic->empty())
      throw CLI::ValidationError("--type qasymm8 needs --calibrate PATH, or --synthetic for timing only");
    if (!arguments.is_8_bit && !synthetic->empty()) throw CLI::RequiresError("--synthetic", "--type qasymm8");
    if (!arguments.is_8_bit && !arguments.is_half && calibrates)
      throw CLI::RequiresError("--calibrate", "--type qasymm8 or f16");
    for (const char* flag : {"--ranges", "--keep-float", "--min-snr"}) {
      if (arguments.is_half && app.count(flag) > 0) throw CLI::RequiresError(flag, "--type qasymm8");
    }
    const std::vector<CLI::Option*> options = app.get_options();
    for (const CLI::Option* setting : std::span(options).subspan(first_setting)) {
      if (!calibrates && !setting->empty()) throw CLI::RequiresError(setting->get_name(), "--calibrate");
    }
  });
}

void add_target_flags(CLI::App& app, ExecutorOptions& options) {
  app.option_defaults()->group("Where it runs");
  add_choice(app, "--target", "The default, cpu, is the host's best", words_up_to(Target::kGles, to_string),
             [&](size_t index) { options.target = static_cast<Target>(index); });
  app.add_flag_callback(
      "--no-fallback", [&] { options.fall_back = false; }, "Refuse if the machine lacks the target");
  add_choice(app, "--isa", "Cap the kernels' instruction set", words_up_to(kernels::Isa::kI8mm, os::name_of),
             [&](size_t index) { options.isa = static_cast<kernels::Isa>(index); });
  add_count(app, "--threads", "The default is one for each big core", kMostThreads,
            [&](size_t count) { options.threads = count; });
}

void add_gpu_flags(CLI::App& app, RunArguments& arguments, GpuOptions& options) {
  app.option_defaults()->group("With --target cl");
  app.add_flag_callback(
      "--list-devices",
      [&] {
        arguments.list_devices = true;
        app.get_option("PLAN")->required(false);
      },
      "List the OpenCL devices; needs no plan");
  app.add_option_function<std::string>(
         "--device", [&](const std::string& word) { options.device = parse_number("--device", word); },
         "A number from that list; the default is the first GPU")
      ->type_name("N");
  add_choice(app, "--tune", "Time the kernels' variants, and keep the fastest",
             {"rapid", "normal", "exhaustive"},
             [&](size_t index) { options.tuning = static_cast<Tuning>(index + 1); });
  app.add_option("--tuner-file", options.tuner_file, "Keep them here, not in the user's cache")
      ->type_name("FILE");
  app.add_option("--dump-kernels", options.dump_folder, "Write each kernel's source")->type_name("DIR");
  options.show_progress = [](const std::string& line) { print_note(line); };
}

void check_gpu_flags(const CLI::App& app, Target target) {
  for (const char* flag : {"--device", "--tune", "--tuner-file", "--dump-kernels"}) {
    if (app.count(flag) > 0 && target != Target::kOpenCl) throw CLI::RequiresError(flag, "--target cl");
  }
}

void add_data_flags(CLI::App& app, RunArguments& arguments) {
  app.option_defaults()->group("Data");
  CLI::Option* input = add_repeated(app, "-i,--input", "A .npy file; unnamed ones bind in the model's order",
                                    [&](const std::string& word) { arguments.inputs.push_back(word); });
  input->type_name("[NAME=]FILE");
  add_by_name(app, "--shape", "NAME=1x3x224x224", "The shape of a random input, where no -i is given",
              arguments.shapes, parse_shape)
      ->excludes(input);
  add_word(app, "-o,--output", "DIR", "Write output_0.npy, output_1.npy... in place of a summary",
           [&](const std::string& folder) { arguments.output_folder = folder; });
}

void add_report_flags(CLI::App& app, RunArguments& arguments) {
  app.option_defaults()->group("Reports");
  add_count(app, "--runs", "Run N inferences; --bench and --profile warm up first", INT64_MAX,
            [&](size_t count) { arguments.runs = count; });
  app.add_flag("--bench", arguments.bench, "Time loading, the first run and warm runs");
  app.add_flag("--profile", arguments.profile, "Time each step and operator")->excludes("--bench");
  app.add_flag("--info", arguments.info, "List inputs, outputs, steps and memory")
      ->excludes("--bench", "--profile", "--runs", "--output");
  app.add_flag("--json", arguments.json, "Print the report as one JSON object");
}

}  // namespace

CompileArguments parse_compile_arguments(int argc, char** argv) {
  CompileArguments arguments;
  CLI::App app("Compiles an ONNX model to a plan, which onnxrun and libonnxplan run on any target.", "onnxc");
  app.footer(
      "Examples:\n"
      "  onnxc model.onnx -o model.plan\n"
      "  onnxc model.onnx -o model.plan --dim batch=1\n"
      "  onnxc model.onnx -o model.plan --type qasymm8 --calibrate pictures");
  app.add_option("MODEL", arguments.model, "The .onnx file")->type_name("")->required();
  app.add_option("-o,--output", arguments.plan, "The plan to write")->type_name("FILE")->required();
  add_choice(app, "-O", "-O0 leaves out every optional mutator", {"0", "1"},
             [&](size_t level) { arguments.optimize = level > 0; });
  add_by_name(app, "--shape", "NAME=1x3x224x224", "Pin an input's shape", arguments.shapes, parse_shape);
  add_by_name(app, "--dim", "NAME=N", "Pin a dynamic dimension, by its name in the model", arguments.dims,
              [](const std::string& flag, std::string_view word) { return parse_number(flag, word); });
  add_choice(app, "--type", "The plan's arithmetic; f32 keeps the model's own types",
             {"f32", "f16", "qasymm8"}, [&](size_t index) {
               arguments.is_half = index == 1;
               arguments.is_8_bit = index == 2;
             });
  add_8_bit_flags(app, arguments);
  app.option_defaults()->group("Options");  // For --version.
  parse(app, argc, argv);
  return arguments;
}

RunArguments parse_run_arguments(int argc, char** argv) {
  RunArguments arguments;
  bool verbose = false;
  CLI::App app("Runs, times or describes a plan that onnxc made.", "onnxrun");
  app.footer(
      "Examples:\n"
      "  onnxrun model.plan -i picture.npy -o results\n"
      "  onnxrun model.plan --target neon --threads 4 --bench");
  app.add_option("PLAN", arguments.plan, "The .plan file")->type_name("")->required();
  app.add_flag("-v,--verbose", verbose, "Log each step as it is prepared");
  add_target_flags(app, arguments.executor);
  const auto gpu = std::make_shared<GpuOptions>();
  arguments.executor.gpu = gpu;
  add_gpu_flags(app, arguments, *gpu);
  app.callback([&] { check_gpu_flags(app, arguments.executor.target); });
  add_data_flags(app, arguments);
  add_report_flags(app, arguments);
  app.option_defaults()->group("Options");  // For --version.
  parse(app, argc, argv);
  arguments.executor.log = console_log(verbose);
  return arguments;
}

}  // namespace onnxplan::tools
