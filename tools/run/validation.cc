#include "tools/run/validation.h"

#include <algorithm>
#include <filesystem>

#include "runtime/os/folders.h"
#include "tools/console/console.h"
#include "tools/console/progress.h"
#include "tools/data_sets/data_item.h"
#include "tools/data_sets/validation_list.h"
#include "tools/files/whole_file.h"
#include "tools/measure/classes.h"
#include "tools/pictures/picture_recipe.h"
#include "tools/run/inputs.h"
#include "tools/run/timing.h"

namespace onnxplan::tools {
namespace {

namespace fs = std::filesystem;

// Where stderr is a log, and not a terminal.
constexpr double kMsBetweenNotes = 10'000;

// The first output with a score for each label, or failing that with any row of scores.
size_t find_scores(const Model& model) {
  const auto labels = std::ssize(model.annotations.labels);
  std::optional<size_t> found;
  for (size_t index = 0; index < model.outputs.size(); ++index) {
    const TensorType& type = model.outputs[index].type;
    const std::optional<Dim> classes = type.shape ? class_count(type) : Dim::unknown();
    if (!classes || classes == 1) continue;
    if (classes == labels) return index;
    if (!found) found = index;
  }
  require(found.has_value(), "validation needs an output with a row of class scores, and the plan has none");
  return *found;
}

class Validator {
 public:
  Validator(const Model& model, const RunArguments& arguments)
      : model_(model),
        arguments_(arguments.validation),
        list_(arguments_.list),
        folder_(arguments_.folder.empty() ? fs::path(arguments_.list).parent_path()
                                          : fs::path(arguments_.folder)),
        classes_(model.annotations.labels),
        output_(find_scores(model)),
        others_(gather_other_inputs(model, arguments.inputs, input_)),
        runner_(model, arguments.executor),
        report_{.placement = placement_of(runner_.handle()), .first = arguments_.first} {
    std::error_code error;
    require(arguments_.folder.empty() || fs::is_directory(folder_, error),
            "--validation-path {} is no folder", arguments_.folder);
  }

  ValidationReport run() {
    survey();
    ProgressBar progress("validating", report_.pictures);
    ValidationList entries(contents_of(list_), classes_);
    const Stopwatch watch;
    double next_note_ms = kMsBetweenNotes;
    for (size_t index = 0; index < report_.first; ++index) entries.next();
    for (size_t done = 1; done <= report_.pictures; ++done, progress.advance()) {
      score(*entries.next());
      if (ProgressBar::is_visible() || watch.ms() < next_note_ms) continue;
      print_note(text("{} of {} pictures", done, report_.pictures));
      next_note_ms += kMsBetweenNotes;
    }
    report_.total_ms = watch.ms();
    require(report_.scored() > 0,
            "none of the {} pictures could be read; --validation-path DIR says where they are",
            report_.pictures);
    return report_;
  }

 private:
  const Port& input() const { return model_.inputs[input_]; }

  void survey() {
    size_t count = 0;
    bool has_pictures = false;
    while_reading(arguments_.list, [&] {
      ValidationList entries(contents_of(list_), classes_);
      for (; const std::optional<LabelledFile> entry = entries.next(); ++count) {
        if (count == 0 || entry->label > highest_.label) highest_ = *entry;
        has_pictures |= !has_npy_extension(entry->file);
      }
      if (count > 0 && entries.title_count() > 0) {
        print_note(text("{}: left out {} as titles, down to '{}'", arguments_.list,
                        entries.title_count() == 1 ? "1 line" : text("{} lines", entries.title_count()),
                        entries.last_title()));
      }
    });
    require(count > 0, "{} has no lines of a picture and its label", arguments_.list);
    require(report_.first < count, "the range starts at {}, but {} has pictures 0 to {}", report_.first,
            arguments_.list, count - 1);
    if (arguments_.last >= count) print_note(text("the range ends with the list, at {}", count - 1));
    report_.pictures = std::min(arguments_.last.value_or(count), count - 1) + 1 - report_.first;
    if (has_pictures) {
      recipe_ = recipe_for(model_, input().type);
      with_context([&] { return text("input '{}'", input().name); },
                   [&] { check_fit(recipe_, input().type); });
    }
    if (!ProgressBar::is_visible())
      print_note(text("validating on {} of {} pictures", report_.pictures, count));
  }

  // A list that was made on Windows has backslashes.
  std::string path_of(std::string file) const {
    if (file.find('\\') != std::string::npos && !os::exists(folder_ / file))
      std::ranges::replace(file, '\\', '/');
    return folder_ / file;
  }

  void score(const LabelledFile& entry) {
    std::optional<Array> picture;
    try {
      picture = read_item(path_of(entry.file), input().name, input().type, recipe_);
    } catch (const Error& error) {
      ProgressBar::clear_line();
      print_warning(text("line {} is not scored: {}", entry.line, error.what()));
      ++report_.unreadable;
      return;
    }
    check(onnxplan_executor_reset_state(runner_.handle()));
    others_.give_to(runner_);
    runner_.set_input(input_, *picture);
    const Stopwatch watch;
    with_context([&] { return entry.file; }, [&] { runner_.run(); });
    report_.inference_ms += watch.ms();

    const std::vector<Guess> best = best_guesses(checked_scores(), 0, 5);
    report_.top1 += !best.empty() && best.front().index == entry.label;
    report_.top5 += static_cast<size_t>(std::ranges::count(best, entry.label, &Guess::index));
  }

  // Only a run is sure to tell the number of classes.
  Tensor checked_scores() const {
    const Tensor scores = runner_.outputs()[output_];
    const std::optional<Dim> classes = class_count(scores.type());
    require(classes && scores.size() > 0, "output '{}' is {}, not a row of class scores",
            model_.outputs[output_].name, scores.type());
    require(highest_.label < static_cast<size_t>(classes->number()),
            "{}, line {}: the label is {}, but the model's classes are 0 to {}", arguments_.list,
            highest_.line, highest_.label, classes->number() - 1);
    return scores;
  }

  const Model& model_;
  const ValidationArguments& arguments_;
  os::MappedFile list_;
  fs::path folder_;
  ClassNames classes_;
  PictureRecipe recipe_;
  size_t output_;
  size_t input_ = 0;
  InputData others_;
  Runner runner_;
  ValidationReport report_;
  LabelledFile highest_;
};

}  // namespace

ValidationReport validate(const Model& model, const RunArguments& arguments) {
  return Validator(model, arguments).run();
}

}  // namespace onnxplan::tools
