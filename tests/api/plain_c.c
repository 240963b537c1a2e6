#include <onnxplan/onnxplan.h>

onnxplan_status add_from_c(const char* path, const float a[2], const float b[2], float sum[2]) {
  const onnxplan_executor_options options = {.struct_size = sizeof options, .threads = 2};
  const onnxplan_tensor inputs[] = {
      {ONNXPLAN_F32, 2, (const int64_t[]){1, 2}, a, 2 * sizeof *a},
      {ONNXPLAN_F32, 1, (const int64_t[]){2}, b, 2 * sizeof *b},
  };
  onnxplan_plan* plan = NULL;
  onnxplan_executor* executor = NULL;

  onnxplan_status status = onnxplan_plan_open(path, NULL, &plan);
  if (!status) status = onnxplan_executor_create(plan, &options, &executor);
  if (!status) status = onnxplan_executor_set_input(executor, 0, &inputs[0]);
  if (!status) status = onnxplan_executor_set_input(executor, 1, &inputs[1]);
  if (!status) status = onnxplan_executor_bind_output(executor, 0, sum, 2 * sizeof *sum);
  if (!status) status = onnxplan_executor_run(executor);

  onnxplan_executor_destroy(executor);
  onnxplan_plan_close(plan);
  return status;
}
