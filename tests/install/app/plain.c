// An app in plain C: plain PLAN. It classifies a picture of stripes with the sample model.
#include <onnxplan/onnxplan.h>
#include <stdio.h>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  float pixels[28 * 28];
  float scores[10];
  for (int pixel = 0; pixel < 28 * 28; ++pixel) pixels[pixel] = (float)(pixel % 7) / 7;
  const int64_t shape[] = {1, 1, 28, 28};
  const onnxplan_tensor picture = {ONNXPLAN_F32, 4, shape, pixels, sizeof pixels};
  const onnxplan_executor_options options = {.struct_size = sizeof options, .threads = 2};
  onnxplan_plan* plan = NULL;
  onnxplan_executor* executor = NULL;

  onnxplan_status status = onnxplan_plan_open(argv[1], NULL, &plan);
  if (!status) status = onnxplan_executor_create(plan, &options, &executor);
  if (!status) status = onnxplan_executor_set_input(executor, 0, &picture);
  if (!status) status = onnxplan_executor_bind_output(executor, 0, scores, sizeof scores);
  if (!status) status = onnxplan_executor_run(executor);
  if (status) fprintf(stderr, "%s\n", onnxplan_last_error());

  for (int label = 0; !status && label < 10; ++label) printf("%.9g\n", scores[label]);
  onnxplan_executor_destroy(executor);
  onnxplan_plan_close(plan);
  return status != ONNXPLAN_OK;
}
