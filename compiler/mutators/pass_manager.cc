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

void PassManager::run_type(Graph& graph, Mutator::Type type) const {
  for (size_t index = 0; index < mutators_.size(); ++index) {
    if (mutators_[index].type == type) run_at(graph, index);
  }
}

void PassManager::run_at(Graph& graph, size_t index) const {
  require(index < mutators_.size(), "there is no mutator {}: the list has {}", index, mutators_.size());
  const Mutator& mutator = mutators_[index];
  with_context([&] { return text("in {}", mutator.name); }, [&] { mutator.run(graph); });

  // The dump comes first, since it is most wanted when the check fails.
  if (!inspection_.dump_directory.empty())
    write_dumps(graph, text("{}/{:02}-{}", inspection_.dump_directory, index, mutator.name));
  if (inspection_.verify)
    with_context([&] { return text("after {}", mutator.name); }, [&] { verify(graph); });
}

void PassManager::run_named(Graph& graph, std::string_view name) const { run_at(graph, index_of(name)); }

void PassManager::disable(std::string_view name) {
  index_of(name);
  std::erase_if(mutators_, [&](const Mutator& mutator) { return mutator.name == name; });
}

size_t PassManager::index_of(std::string_view name) const {
  std::vector<std::string_view> names;
  for (size_t index = 0; index < mutators_.size(); ++index) {
    const std::string_view candidate = mutators_[index].name;
    if (candidate == name) return index;
    if (std::find(names.begin(), names.end(), candidate) == names.end()) names.push_back(candidate);
  }
  invalid("there is no mutator '{}', expected one of: {}", name, joined(names));
}

}  // namespace onnxplan::compiler
