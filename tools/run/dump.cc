#include "tools/run/dump.h"

#include <set>

#include "runtime/os/folders.h"
#include "tools/arrays/npy.h"
#include "tools/files/whole_file.h"
#include "tools/files/words.h"
#include "tools/run/watch.h"

namespace onnxplan::tools {
namespace {

constexpr size_t kLongestStem = 200;

// Gives each tensor a file name that any file system takes, even one that ignores letter case.
class FileNames {
 public:
  std::string take(std::string_view tensor) {
    std::string stem(tensor.substr(tensor.size() - std::min(tensor.size(), kLongestStem)));
    for (char& letter : stem) {
      const bool is_plain = std::isalnum(static_cast<unsigned char>(letter)) != 0;
      if (!is_plain && (&letter == stem.data() || (letter != '.' && letter != '-'))) letter = '_';
    }
    size_t& copies = copies_[lower_case(stem)];
    // No stem holds a tilde.
    return ++copies == 1 ? stem + ".npy" : text("{}~{}.npy", stem, copies);
  }

 private:
  std::map<std::string, size_t> copies_;
};

}  // namespace

DumpReport dump_tensors(Runner& runner, const Model& model, const RunArguments& arguments,
                        const InputData& inputs) {
  DumpReport report{.folder = arguments.dump_folder};
  os::make_folder(report.folder);
  FileNames names;
  std::map<std::string, size_t> entry_of;
  watch_run(runner, model, inputs, [&](const Sighting& seen) {
    std::optional<Array> real;
    const Tensor tensor = seen.stands_for_floats ? real.emplace(dequantized(seen.tensor)) : seen.tensor;
    const auto [place, is_new] = entry_of.try_emplace(std::string(seen.name), report.tensors.size());
    if (is_new)
      report.tensors.push_back(
          {.name = std::string(seen.name), .op = std::string(seen.op), .file = names.take(seen.name)});
    DumpReport::Entry& entry = report.tensors[place->second];
    entry.type = tensor.type();
    write_npy(tensor, text("{}/{}", report.folder, entry.file));
  });
  write_file(report.folder + "/index.json", {to_json_text(report)});
  return report;
}

}  // namespace onnxplan::tools
