#include <doctest/doctest.h>

#include <cstdlib>

#include "compiler/compile.h"
#include "compiler/graph/dump.h"
#include "compiler/plan_writer.h"
#include "runtime/plan/plan.h"
#include "tests/compiler/random_graph.h"

namespace onnxplan::compiler {
namespace {

// Winograd's transforms round the most.
constexpr double kTolerance = 2e-4;

constexpr size_t kRoundCount = TestGraph::kRounds + TestGraph::kAwkwardRounds;

uint64_t setting(const char* name, uint64_t otherwise) {
  const char* value = std::getenv(name);
  return value ? std::stoull(value) : otherwise;
}

// One executor on the graph's plan, as an app would have it.
struct Runner {
  Runner(const Graph& graph, const ExecutorOptions& options)
      : bytes(plan_in_memory(graph)),
        plan(Plan::from_memory({bytes.address(0), bytes.size()})),
        executor(plan->program(), options) {}

  OwnedTensor bytes;
  std::shared_ptr<const Plan> plan;
  Executor executor;
};

// Returns what went wrong, if anything. A round counts only if the plain graph can take its sizes.
std::string compare(uint64_t seed, size_t& rounds_compared) {
  RandomGraph g(seed);
  compile(g.graph(), {.optimize = false});
  const std::string original = dump(g.graph());
  Runner plain(g.graph(), {.reference_kernels = true, .threads = 1});
  try {
    compile(g.graph(), {.inspection = {.verify = true}});
    // With caches as small as the tensors, the scheduler tiles them.
    Runner optimized(g.graph(), {.threads = 1 + seed % 2, .caches = os::Caches{64, size_t{64} << seed % 13}});
    for (size_t round = 0; round < kRoundCount; ++round) {
      Tensors expected;
      try {
        expected = g.run(plain.executor, round);
      } catch (const Error&) {
        continue;
      }
      const std::string difference = first_difference(expected, g.run(optimized.executor, round), kTolerance);
      require(difference.empty(), "in round {}, {}", round, difference);
      ++rounds_compared;
    }
  } catch (const Error& error) {
    return text("{}\n{}became\n{}", error.what(), original, dump(g.graph()));
  }
  return "";
}

TEST_CASE("random graphs give the same results optimized on fast kernels as plain on reference kernels") {
  const uint64_t first = setting("ONNXPLAN_FIRST_SEED", 1);
  const uint64_t count = setting("ONNXPLAN_RANDOM_GRAPHS", 500);
  size_t rounds_compared = 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    CAPTURE(seed);
    const std::string fault = compare(seed, rounds_compared);
    CHECK_MESSAGE(fault.empty(), fault);
  }
  CHECK(rounds_compared >= count * kRoundCount * 8 / 10);
}

}  // namespace
}  // namespace onnxplan::compiler
