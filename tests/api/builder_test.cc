// What the builder infers and refuses. test_builder.py holds its results against onnxruntime's.
#include "onnxplan/builder_cpp.h"
#include "tests/api/fixtures.h"

using namespace onnxplan;

namespace {

using Bytes = std::vector<uint8_t>;

struct Images {
  Value weights(const Integers& shape) { return graph.constant(Floats(size_of(shape), 1), shape); }
  Value byte_weights(const Integers& shape) {
    return graph.constant(Bytes(size_of(shape), 1), shape, {.scale = 0.5F});
  }
  static size_t size_of(const Integers& shape) {
    size_t size = 1;
    for (const int64_t extent : shape) size *= static_cast<size_t>(extent);
    return size;
  }

  const Port& port(Value value) const {
    succeed(graph.check(value));
    return *graph.describe(value);
  }
  Integers shape(Value value) const { return {port(value).shape, port(value).shape + port(value).rank}; }
  bool has_format(Value value, onnxplan_type type, float scale, int32_t zero_point) const {
    return port(value).type == type && port(value).scale == scale && port(value).zero_point == zero_point;
  }
  void refuses(Value value, const std::string& words, onnxplan_status code = ONNXPLAN_INVALID) const {
    check_failure(graph.check(value), code, words);
    CHECK(graph.describe(value) == nullptr);
  }

  Graph graph;
  Value x = graph.input("x", ONNXPLAN_F32, {ONNXPLAN_DYNAMIC, 4, 9, 9});
  Value q = graph.input("q", ONNXPLAN_U8, {1, 4, 9, 9}, {.scale = 0.125F, .zero_point = 10});
};

}  // namespace

TEST_CASE_FIXTURE(Images, "a result's type is known at once") {
  const Value y =
      graph.conv2d(x, weights({6, 2, 3, 3}), {}, {.pad = {1, 0, 1, 0}, .stride = {2, 1}, .groups = 2});
  CHECK(shape(y) == Integers{ONNXPLAN_DYNAMIC, 6, 5, 7});
  CHECK(port(y).type == ONNXPLAN_F32);
  CHECK(shape(graph.pool2d(y, {})) == Integers{ONNXPLAN_DYNAMIC, 6, 1, 1});
  CHECK(port(graph.binary(ONNXPLAN_LESS, q, q)).type == ONNXPLAN_BOOL);
}

TEST_CASE_FIXTURE(Images, "a quantized result takes its input's quantization unless it has its own") {
  const Value w = byte_weights({2, 4, 1, 1});
  CHECK(has_format(graph.conv2d(q, w), ONNXPLAN_U8, 0.125F, 10));
  CHECK(has_format(graph.conv2d(q, w, {}, {}, {.scale = 2, .zero_point = 7}), ONNXPLAN_U8, 2, 7));
  CHECK(has_format(graph.conv2d(q, w, {}, {}, {.type = ONNXPLAN_F32}), ONNXPLAN_F32, 1, 0));
  CHECK(has_format(graph.binary(ONNXPLAN_SUB, graph.scalar(1.0F), q), ONNXPLAN_U8, 0.125F, 10));
  CHECK(has_format(graph.conv2d(x, w), ONNXPLAN_F32, 1, 0));

  const Value signed_q = graph.convert(q, {.type = ONNXPLAN_I8});
  CHECK(has_format(signed_q, ONNXPLAN_I8, 0.125F, -118));
  CHECK(has_format(graph.softmax(q, {.beta = 2}), ONNXPLAN_U8, 1.0F / 256, 0));
  CHECK(has_format(graph.softmax(signed_q), ONNXPLAN_I8, 1.0F / 256, -128));
  CHECK(has_format(graph.op("Softmax", {q}), ONNXPLAN_U8, 1.0F / 256, 0));
  CHECK(has_format(graph.unary(q, {ONNXPLAN_TANH}), ONNXPLAN_U8, 1.0F / 128, 128));
}

TEST_CASE_FIXTURE(Images, "a plan's ports have the quantizations that the graph described") {
  const Value w = byte_weights({2, 4, 1, 1});
  const std::vector values = {q,
                              w,
                              graph.conv2d(q, w),
                              graph.softmax(q),
                              graph.transpose(q, {0, 2, 3, 1}),
                              graph.unary(w, {ONNXPLAN_TANH}),
                              graph.convert(x, {.scale = 3, .zero_point = 4})};
  for (size_t index = 0; index < values.size(); ++index) graph.output(std::to_string(index), values[index]);
  for (const uint64_t flags : {0, int{ONNXPLAN_COMPILE_NO_OPTIMIZATION}}) {
    const Plan plan = value_of(graph.compile({.flags = flags}));
    CHECK(has_format(q, plan.input(1)->type, plan.input(1)->scale, plan.input(1)->zero_point));
    for (size_t index = 0; index < values.size(); ++index) {
      CAPTURE(index);
      const Port& output = *plan.output(index);
      CHECK(has_format(values[index], output.type, output.scale, output.zero_point));
    }
  }
}

TEST_CASE_FIXTURE(Images, "a failure travels with its value, and harms the graph only as an output") {
  check_failure(graph.validate(), ONNXPLAN_INVALID, "no outputs");
  const Value wrong = graph.conv2d(x, weights({2, 3, 1, 1}), {}, {}, {.name = "stem"});
  const Value later = graph.softmax(graph.unary(wrong, {ONNXPLAN_FLOOR}));
  refuses(later, "conv2d 'stem': ");
  CHECK(graph.check(later).message() == graph.check(wrong).message());

  graph.output("good", graph.unary(x, {ONNXPLAN_FLOOR}));
  succeed(graph.validate());
  const Plan plan = value_of(graph.compile());
  CHECK(plan.bytes() == value_of(graph.compile()).bytes());
  graph.output("bad", later);
  check_failure(graph.validate(), ONNXPLAN_INVALID, "conv2d 'stem': ");
  check_failure(graph.compile(), ONNXPLAN_INVALID, "conv2d 'stem': ");
}

TEST_CASE_FIXTURE(Images, "a port that cannot be added fails the graph") {
  graph.output("y", x);
  std::string reason;
  SUBCASE("a second name") {
    graph.input("x", ONNXPLAN_F32, {1});
    reason = "input 'x': another input has that name";
  }
  SUBCASE("a negative size") {
    graph.input("z", ONNXPLAN_F32, {-2});
    reason = "negative size";
  }
  SUBCASE("no value") {
    graph.output("z", {});
    reason = "output 'z': a value is missing";
  }
  check_failure(graph.validate(), ONNXPLAN_INVALID, reason);
}

TEST_CASE_FIXTURE(Images, "wrong tensors and descriptors are refused with the reason") {
  const Value w = weights({4, 4, 3, 3});
  const Floats scales = {1, 2, 3};
  refuses(graph.constant(Floats(3), {2, 2}), "takes 16 bytes, but the data has 12");
  refuses(graph.constant(Floats(1), {1}, {.scale = 1}), "f32 cannot be quantized");
  refuses(graph.constant(Bytes(1), {1}, {.scale = -1}), "cannot have the scale -1");
  refuses(graph.constant(Bytes(1), {1}, {.scale = 1, .zero_point = 256}), "zero point 256");
  refuses(graph.constant(Bytes(2), {2}, {.channels = 3, .scales = scales.data()}), "has 3 scales");
  refuses(graph.conv2d(q, w), "the weights must be too");
  refuses(graph.conv2d(graph.reshape(x, {0, -1}), w), "expected an image");
  refuses(graph.conv2d(x, w, weights({5})), "bias");
  refuses(graph.conv2d(x, w, {}, {.stride = {-1, 1}}), "strides");
  refuses(graph.conv2d(x, w, {}, {.pad = {1, 1, 1, 1}, .padding = ONNXPLAN_PADDING_SAME}), "both pads");
  refuses(graph.depthwise_conv2d(x, w), "depthwise_conv2d (operator 7): ");
  refuses(graph.pool2d(x, {.stride = {2, 2}}), "no kernel");
  refuses(graph.unary(x, {ONNXPLAN_RELU, 6}), "parameter");
  refuses(graph.unary(x, {99}), "function 99", ONNXPLAN_UNSUPPORTED);
  refuses(graph.softmax(x, {.axes_after = 4}), "axis");
  refuses(graph.unary(x, {ONNXPLAN_HARD_SIGMOID}), "no default for its alpha and beta");
  refuses(graph.convert(x, {.activation = {ONNXPLAN_ELU}}), "no default for its alpha");
  refuses(graph.convert(x, {.zero_point = 3}), "no scale");
  refuses(graph.concat({}, 0), "concat");
  refuses(graph.unary(Graph().scalar(1.0F), {}), "not one of this graph's");
  refuses(graph.op("Nonsense", {x}), "Nonsense (operator 17): there is no such operator",
          ONNXPLAN_UNSUPPORTED);
  refuses(graph.op("Relu", {x}, {{"alpha", 1.0}}), "'alpha' is not supported", ONNXPLAN_UNSUPPORTED);
  refuses(graph.op("Softmax", {x}, {{"axis", "last"}}), "'axis' must be integers");
  refuses(graph.op("If", {graph.scalar(true)}), "body", ONNXPLAN_UNSUPPORTED);
}

TEST_CASE_FIXTURE(Images, "a method that cannot compute a convolution is refused with the reason") {
  const auto check = [&](Value value, const char* words) { refuses(value, words, ONNXPLAN_UNSUPPORTED); };
  const Convolution winograd{.method = ONNXPLAN_METHOD_WINOGRAD};
  check(graph.conv2d(x, weights({4, 4, 5, 3}), {}, winograd), "3x3 kernel, not 5x3");
  check(graph.conv2d(x, weights({4, 4, 3, 3}), {}, {.stride = {2, 1}, .method = winograd.method}),
        "not [2, 1]");
  check(graph.conv2d(q, byte_weights({4, 4, 3, 3}), {}, winograd), "quantized");
  check(graph.conv2d(q, byte_weights({4, 4, 3, 3}), {}, {.method = ONNXPLAN_METHOD_DIRECT}), "only the GEMM");
  check(graph.depthwise_conv2d(x, weights({4, 1, 3, 3}), {}, {.method = ONNXPLAN_METHOD_GEMM}),
        "only the direct");
}

TEST_CASE("a graph that could not be made says why, and null handles do no harm") {
  Graph graph({.layout = 7});
  const Value x = graph.unary(graph.input("x", ONNXPLAN_F32, {1}), {ONNXPLAN_RELU});
  graph.output("y", graph.op("Abs", {x}));
  for (const Status& status : {graph.check(x), graph.validate(), Status(graph.compile())})
    check_failure(status, ONNXPLAN_UNSUPPORTED, "layout 7");
  CHECK(onnxplan_graph_compile(nullptr, nullptr, nullptr) == ONNXPLAN_INVALID);
}

TEST_CASE_FIXTURE(Images, "a descriptor may be shorter or longer than the library's") {
  struct {
    Softmax known{.axes_after = 9};
    size_t later = 0;
  } given;
  const auto softmax_with_size = [&](size_t size) {
    given.known.struct_size = size;
    return Value{
        onnxplan_graph_softmax(graph.handle(), static_cast<onnxplan_value>(x), &given.known, nullptr)};
  };
  succeed(graph.check(softmax_with_size(offsetof(Softmax, axes_after))));
  given.known.axes_after = 0;
  succeed(graph.check(softmax_with_size(sizeof given)));
  given.later = 1;
  refuses(softmax_with_size(sizeof given), "does not know", ONNXPLAN_UNSUPPORTED);
  refuses(softmax_with_size(0), "struct_size");
}
