#include <doctest/doctest.h>

#include "compiler/compile.h"
#include "compiler/graph/dump.h"
#include "compiler/graph/verify.h"
#include "compiler/mutators/rewrite.h"
#include "tests/compiler/test_graph.h"

namespace onnxplan::compiler {
namespace {

using doctest::Contains;

struct SmallNetwork : TestGraph {
  SmallNetwork() { output(relu(batch_norm(conv(input({1, 4, 5, 6}), 8, 3)))); }
};

TEST_CASE("-O0 only removes dead nodes") {
  SmallNetwork g;
  g.relu(g.graph().inputs()[0]);
  compile(g.graph(), {.optimize = false});
  CHECK_EQ(g.steps(), "Conv BatchNormalization Relu");
}

TEST_CASE("the pass manager runs all mutators, or all but some") {
  SmallNetwork g;
  PassManager passes = passes_for({});
  std::string expected;
  SUBCASE("all") {
    passes.run_all(g.graph());
    expected = "Transpose Conv+Relu Transpose";
  }
  SUBCASE("all but some") {
    compile(g.graph(), {.disabled = {"channels-last", "fuse-residuals-and-activations"}});
    expected = "Conv Relu";
  }
  CHECK_EQ(g.steps(), expected);
}

TEST_CASE("a mutator that does not exist is refused") {
  SmallNetwork g;
  CHECK_THROWS_WITH(compile(g.graph(), {.disabled = {"fold"}}), Contains("fold-constants, remove-no-ops"));
}

TEST_CASE("verification names the mutator that broke the graph") {
  SmallNetwork g;
  Mutator broken{.name = "broken"};
  Contains expected("");
  SUBCASE("order") {
    broken.run = [](Graph& graph) { graph.set_input(graph.nodes().front(), 0, graph.outputs()[0]); };
    expected = Contains("read before it exists");
  }
  SUBCASE("type") {
    broken.run = [](Graph& graph) { graph.outputs()[0]->type.shape = Shape{7}; };
    expected = Contains("the shape rule gives f32[1, 8, 5, 6]");
  }
  SUBCASE("edges") {
    broken.run = [](Graph& graph) { graph.inputs()[0]->uses.clear(); };
    expected = Contains("does not list this reader");
  }
  const PassManager passes({broken}, {.verify = true});
  CHECK_THROWS_WITH(passes.run_all(g.graph()), Contains("after broken"));
  CHECK_THROWS_WITH(verify(g.graph()), expected);
}

TEST_CASE("the driver refuses a replacement of another type") {
  SmallNetwork g;
  const Rule skip = [](const Node& node, Builder&) { return Replacement(node.input(0)); };
  CHECK_THROWS_WITH(rewrite_graph(g.graph(), {skip}),
                    Contains("turned f32[1, 8, 5, 6] into f32[1, 4, 5, 6]"));
}

TEST_CASE("a fused step keeps the layer's name, and its output the last value's") {
  SmallNetwork g;
  g.graph().nodes().front().name = "stem";
  g.graph().outputs()[0]->name = "features";
  compile(g.graph(), {.disabled = {"channels-last"}});
  CHECK_EQ(g.graph().nodes().front().name, "stem");
  CHECK_EQ(g.graph().outputs()[0]->name, "features");
}

TEST_CASE("a dump has a line for each node, whatever its name holds") {
  TestGraph g;
  g.output(g.reshape(g.input({2, 3}), {-1}));
  g.graph().nodes().front().name = "two\nlines";
  CHECK_EQ(dump(g.graph()),
           "input %0 f32[2, 3]  # \"x0\"\n"
           "%1 f32[6] = Reshape (%0, i64[1]{-1})  # \"two\\nlines\"\n"
           "output %1  # \"y0\"\n");
}

}  // namespace
}  // namespace onnxplan::compiler
