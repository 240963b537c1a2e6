#include "compiler/mutators/pass_manager.h"

#include <algorithm>

#include "compiler/graph/drawing.h"
#include "compiler/graph/dump.h"
#include "compiler/graph/verify.h"
#include "runtime/os/atomic_file.h"

namespace onnxplan::compiler {

std::string_view to_string(Mutator::Type type) { return type == Mutator::Type::kIr ? "IR" : "backend"; }

void write_dumps(const Graph& graph, const std::string& stem) {
  for (const auto& [extension, words] : {std::pair(".txt", dump(graph)), std::pair(".dot", drawing(graph))}) {
    os::AtomicFile file(stem + extension);
    file.append(std::as_bytes(std::span(words)));
    file.commit();
  }
}

void PassManager::run_all(Graph& graph) const {
  for (size_t index = 0; index < mutators_.size(); ++index) run_at(graph, index);
}

void PassManager::run_at(Graph& graph, size_t index) const {
  const Mutator& mutator = mutators_[index];
  with_context([&] { return text("in {}", mutator.name); }, [&] { mutator.run(graph); });

  // The dump comes first, since it is most wanted when the check fails.
  if (!inspection_.dump_directory.empty())
    write_dumps(graph, text("{}/{:02}-{}", inspection_.dump_directory, index, mutator.name));
  if (inspection_.verify)
    with_context([&] { return text("after {}", mutator.name); }, [&] { verify(graph); });
}

void PassManager::disable(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Mutator& mutator : mutators_) {
    if (std::ranges::count(names, mutator.name) == 0) names.push_back(mutator.name);
  }
  const size_t erased =
      std::erase_if(mutators_, [&](const Mutator& mutator) { return mutator.name == name; });
  require(erased != 0, "there is no mutator '{}', expected one of: {}", name, joined(names));
}

}  // namespace onnxplan::compiler
