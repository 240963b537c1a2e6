#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compiler/graph/graph.h"

namespace onnxplan::compiler {

struct Mutator {
  enum class Type : uint8_t {
    kIr,       // Changes what is computed.
    kBackend,  // Changes how it is stored and run.
  };

  std::string_view name;
  Type type = Type::kIr;
  std::function<void(Graph&)> run;
};

std::string_view to_string(Mutator::Type type);

// What to do after each mutator, to find the one at fault.
struct Inspection {
  bool verify = false;
  std::string dump_directory;  // If given, it must exist, and gets files such as 03-fold-constants.txt.
};

// Writes STEM.txt for people and STEM.dot for Graphviz.
void write_dumps(const Graph& graph, const std::string& stem);

// Runs mutators from a list, always in the list's order. One may stand in it more than once.
class PassManager {
 public:
  explicit PassManager(std::vector<Mutator> mutators, Inspection inspection = {})
      : mutators_(std::move(mutators)), inspection_(std::move(inspection)) {}

  const std::vector<Mutator>& mutators() const { return mutators_; }

  void run_all(Graph& graph) const;
  // Fails on a name that is not in the list, and gives the names that are.
  void disable(std::string_view name);

 private:
  void run_at(Graph& graph, size_t index) const;

  std::vector<Mutator> mutators_;
  Inspection inspection_;
};

}  // namespace onnxplan::compiler
