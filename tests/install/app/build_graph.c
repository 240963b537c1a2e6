// Builds a softmax of each row of a picture, in plain C: build_graph PLAN
#include <onnxplan/builder.h>
#include <stdio.h>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  onnxplan_graph* graph = NULL;
  onnxplan_plan* plan = NULL;

  onnxplan_status status = onnxplan_graph_create(NULL, &graph);
  const int64_t shape[] = {1, 1, 28, 28};
  const onnxplan_softmax softmax = {.struct_size = sizeof softmax, .beta = 2};
  const onnxplan_value x = onnxplan_graph_input(graph, "x", ONNXPLAN_F32, 4, shape, NULL);
  if (!status) status = onnxplan_graph_output(graph, "y", onnxplan_graph_softmax(graph, x, &softmax, NULL));
  if (!status) status = onnxplan_graph_compile(graph, NULL, &plan);
  if (!status) status = onnxplan_plan_save(plan, argv[1]);
  if (status) fprintf(stderr, "%s\n", onnxplan_last_error());

  onnxplan_plan_close(plan);
  onnxplan_graph_destroy(graph);
  return status != ONNXPLAN_OK;
}
