// An app that calls every function of the first release: first-app KEPT_FOLDER SCRATCH_FILE
// It is never changed. Later releases must build it, and pass its checks, whose numbers are worked by hand.
#include <onnxplan/builder.h>
#include <stdio.h>
#include <string.h>

#define LIST(...) ((const int64_t[]){__VA_ARGS__})
#define FLOATS(...) ((const float[]){__VA_ARGS__})
#define CHECK(claim) check(claim, __LINE__)
#define MUST(call) CHECK((call) == ONNXPLAN_OK)

static int failures;

static void check(int holds, int line) {
  if (holds) return;
  printf("line %d failed; the last error is: %s\n", line, onnxplan_last_error());
  ++failures;
}

static int is_near(const onnxplan_tensor* tensor, size_t count, const float* expected) {
  if (tensor->type != ONNXPLAN_F32 || tensor->bytes != count * sizeof(float)) return 0;
  for (size_t at = 0; at < count; ++at) {
    const float error = ((const float*)tensor->data)[at] - expected[at];
    if (!(error * error < 1e-8F)) return 0;
  }
  return 1;
}

static int gives(onnxplan_executor* executor, size_t output, size_t count, const float* expected) {
  onnxplan_tensor tensor;
  return onnxplan_executor_output(executor, output, &tensor) == ONNXPLAN_OK &&
         is_near(&tensor, count, expected);
}

static void describe_a_plan(const char* path, const char* copy) {
  onnxplan_plan* plan = NULL;
  MUST(onnxplan_plan_open(path, NULL, &plan));
  MUST(onnxplan_plan_save(plan, copy));
  onnxplan_plan_close(plan);
  MUST(onnxplan_plan_open(copy, NULL, &plan));

  size_t size = 0;
  const void* bytes = onnxplan_plan_bytes(plan, &size);
  const onnxplan_limits limits = {.struct_size = sizeof limits, .nodes = 1};
  const onnxplan_plan_options options = {.struct_size = sizeof options, .limits = &limits};
  onnxplan_plan* refused = NULL;
  CHECK(onnxplan_plan_from_memory(bytes, size, &options, &refused) == ONNXPLAN_LIMIT);

  CHECK(onnxplan_plan_input_count(plan) == 1 && onnxplan_plan_output_count(plan) == 1);
  const onnxplan_port* input = onnxplan_plan_input(plan, 0);
  CHECK(input && input->rank == 4 && input->shape[0] == ONNXPLAN_DYNAMIC && input->shape[1] == 3);
  CHECK(onnxplan_plan_output(plan, 0)->type == ONNXPLAN_F32);
  CHECK(onnxplan_plan_label_count(plan) == 5 && strcmp(onnxplan_plan_label(plan, 4), "fir") == 0);
  const onnxplan_recipe* recipe = onnxplan_plan_recipe(plan);
  CHECK(recipe && recipe->shorter_side == 10 && recipe->crop_width == 8 && recipe->bgr);
  CHECK(recipe && recipe->channels == 3 && recipe->mean[0] + recipe->deviation[0] > 0.69F);
  onnxplan_plan_close(plan);
}

static onnxplan_status stop_after_two(void* count, onnxplan_executor* executor) {
  (void)executor;
  return ++*(int*)count < 2 ? ONNXPLAN_OK : ONNXPLAN_STOP;
}

static onnxplan_status give_up(void* user, onnxplan_executor* executor) {
  (void)user, (void)executor;
  return onnxplan_fail(ONNXPLAN_SYSTEM, "no microphone");
}

// The plan doubles x twice, and adds that to its state.
static void stream(const onnxplan_plan* plan) {
  size_t total = 0, sum = 0;
  MUST(onnxplan_plan_find_input(plan, "total", &total));
  MUST(onnxplan_plan_find_output(plan, "sum", &sum));
  CHECK(onnxplan_plan_state_count(plan) == 1 && onnxplan_plan_state(plan, 0)->input == total);

  const onnxplan_executor_options options = {
      .struct_size = sizeof options, .isa = ONNXPLAN_ISA_SCALAR, .threads = 2};
  onnxplan_executor* executor = NULL;
  MUST(onnxplan_executor_create(plan, &options, &executor));
  CHECK(onnxplan_executor_target(executor) == ONNXPLAN_TARGET_CPU);
  CHECK(onnxplan_executor_isa(executor) == ONNXPLAN_ISA_SCALAR && onnxplan_executor_threads(executor) == 2);

  const onnxplan_tensor inputs[] = {{ONNXPLAN_I64, 0, NULL, LIST(2), 8},
                                    {ONNXPLAN_BOOL, 0, NULL, "\1", 1},
                                    {ONNXPLAN_F32, 1, LIST(3), FLOATS(1, 2, 3), 12}};
  for (size_t index = 0; index < 3; ++index)
    MUST(onnxplan_executor_set_input(executor, index, &inputs[index]));
  _Alignas(ONNXPLAN_ARENA_ALIGNMENT) static char arena[1 << 16];
  float y[3] = {0};
  MUST(onnxplan_executor_set_arena(executor, arena, sizeof arena));
  MUST(onnxplan_executor_bind_output(executor, 0, y, sizeof y));
  MUST(onnxplan_executor_prepare(executor));

  int count = 0;
  MUST(onnxplan_executor_stream(executor, NULL, stop_after_two, &count));
  CHECK(y[2] == 12 && gives(executor, sum, 3, FLOATS(8, 16, 24)));
  CHECK(onnxplan_executor_stream(executor, give_up, NULL, NULL) == ONNXPLAN_SYSTEM);
  CHECK(strcmp(onnxplan_last_error(), "no microphone") == 0);
  CHECK(onnxplan_executor_cancel(executor) == 0);

  onnxplan_tensor state = {0};
  MUST(onnxplan_executor_reset_state(executor));
  MUST(onnxplan_executor_run(executor));
  MUST(onnxplan_executor_state(executor, total, &state));
  CHECK(is_near(&state, 3, FLOATS(4, 8, 12)));
  CHECK(onnxplan_executor_arena_bytes(executor) + onnxplan_executor_scratch_bytes(executor) <= sizeof arena);
  onnxplan_executor_destroy(executor);
}

static onnxplan_value constant(onnxplan_graph* graph, int32_t rank, const float* number) {
  const onnxplan_tensor tensor = {ONNXPLAN_F32, rank, LIST(1, 1, 1, 1), number, sizeof *number};
  return onnxplan_graph_constant(graph, &tensor, NULL);
}

// From the image 1 2 3 4.
static onnxplan_value image_layers(onnxplan_graph* graph, onnxplan_value x) {
  const onnxplan_value one = constant(graph, 1, FLOATS(1)), four = constant(graph, 1, FLOATS(4));
  const onnxplan_value two = constant(graph, 4, FLOATS(2));
  const onnxplan_result relu6 = {.struct_size = sizeof relu6, .activation = {ONNXPLAN_RELU6}};
  x = onnxplan_graph_conv2d(graph, x, two, ONNXPLAN_NO_VALUE, NULL, &relu6);           // 2 4 6 6
  x = onnxplan_graph_depthwise_conv2d(graph, x, two, one, NULL, NULL);                 // 5 9 13 13
  x = onnxplan_graph_transposed_conv2d(graph, x, two, ONNXPLAN_NO_VALUE, NULL, NULL);  // 10 18 26 26
  x = onnxplan_graph_batch_norm(graph, x, one, one, four, four, 1e-9F, NULL);          // 4 8 12 12
  const onnxplan_resizing resizing = {.struct_size = sizeof resizing, .size = {4, 4}};
  const onnxplan_pooling pooling = {.struct_size = sizeof pooling, .kernel = {2, 2}, .stride = {2, 2}};
  return onnxplan_graph_pool2d(graph, onnxplan_graph_resize2d(graph, x, &resizing, NULL), &pooling, NULL);
}

// From 4 8 12 12.
static onnxplan_value row_layers(onnxplan_graph* graph, onnxplan_value x) {
  x = onnxplan_graph_transpose(graph, onnxplan_graph_reshape(graph, x, 2, LIST(2, 2), NULL), 2, LIST(1, 0),
                               NULL);
  x = onnxplan_graph_matmul(graph, x, x, NULL);                                    // 112 192, 128 240
  x = onnxplan_graph_reduce(graph, ONNXPLAN_REDUCE_MEAN, x, 1, LIST(1), 1, NULL);  // 152, 184
  x = onnxplan_graph_fully_connected(graph, x, constant(graph, 2, FLOATS(0.125F)), ONNXPLAN_NO_VALUE, NULL);
  x = onnxplan_graph_pad(graph, x, 4, LIST(0, 0, 0, 1), 21, NULL);                             // 19 21, 23 21
  x = onnxplan_graph_layer_norm(graph, x, ONNXPLAN_NO_VALUE, ONNXPLAN_NO_VALUE, 1e-9F, NULL);  // -1 1, 1 -1
  const onnxplan_value shares = onnxplan_graph_softmax(
      graph, onnxplan_graph_unary(graph, x, (onnxplan_activation){ONNXPLAN_ABS, 0, 0}, NULL), NULL, NULL);
  x = onnxplan_graph_binary(graph, ONNXPLAN_SUB, x, shares, NULL);  // -1.5 0.5, 0.5 -1.5
  const onnxplan_value parts[] = {x, onnxplan_graph_slice(graph, shares, 0, 0, 1, 1, NULL)};
  x = onnxplan_graph_concat(graph, 2, parts, 0, NULL);
  const onnxplan_operator floor = {
      .struct_size = sizeof floor, .type = "Floor", .input_count = 1, .inputs = &x};
  onnxplan_value whole = ONNXPLAN_NO_VALUE;
  MUST(onnxplan_graph_operator(graph, &floor, NULL, 1, &whole));
  const onnxplan_result bytes = {.struct_size = sizeof bytes, .scale = 0.5F, .zero_point = 9};
  const onnxplan_result floats = {.struct_size = sizeof floats, .type = ONNXPLAN_F32};
  return onnxplan_graph_convert(graph, onnxplan_graph_convert(graph, whole, &bytes), &floats);
}

static void build_a_graph(void) {
  onnxplan_graph* graph = NULL;
  MUST(onnxplan_graph_create(NULL, &graph));
  const onnxplan_tensor image = {ONNXPLAN_F32, 4, LIST(1, 1, 2, 2), FLOATS(1, 2, 3, 4), 16};
  const onnxplan_value x =
      image_layers(graph, onnxplan_graph_input(graph, "x", image.type, 4, image.shape, NULL));
  MUST(onnxplan_graph_check(graph, x));
  CHECK(onnxplan_graph_describe(graph, x)->shape[3] == 2);
  MUST(onnxplan_graph_output(graph, "image", x));
  MUST(onnxplan_graph_output(graph, "rows", row_layers(graph, x)));
  MUST(onnxplan_graph_validate(graph));

  onnxplan_plan* plan = NULL;
  onnxplan_executor* executor = NULL;
  MUST(onnxplan_graph_compile(graph, NULL, &plan));
  onnxplan_graph_destroy(graph);
  MUST(onnxplan_executor_create(plan, NULL, &executor));
  onnxplan_plan_close(plan);
  MUST(onnxplan_executor_set_input(executor, 0, &image));
  MUST(onnxplan_executor_run(executor));
  CHECK(gives(executor, 0, 4, FLOATS(4, 8, 12, 12)));
  CHECK(gives(executor, 1, 6, FLOATS(-2, 0, 0, -2, 0, 0)));
  onnxplan_executor_destroy(executor);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  CHECK(strchr(onnxplan_version(), '.') != NULL);
  char path[4096];
  snprintf(path, sizeof path, "%s/classifier.plan", argv[1]);
  describe_a_plan(path, argv[2]);

  onnxplan_plan* plan = NULL;
  snprintf(path, sizeof path, "%s/control-flow.plan", argv[1]);
  MUST(onnxplan_plan_open(path, NULL, &plan));
  stream(plan);
  onnxplan_plan_close(plan);

  const onnxplan_state_names tie = {"sum", "total"};
  const onnxplan_compile_options options = {.struct_size = sizeof options, .state_count = 1, .states = &tie};
  snprintf(path, sizeof path, "%s/control-flow.onnx", argv[1]);
  MUST(onnxplan_compile_onnx(path, NULL, &options, &plan));
  stream(plan);
  onnxplan_plan_close(plan);

  build_a_graph();
  printf("%d checks failed\n", failures);
  return failures != 0;
}
