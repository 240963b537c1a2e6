// Looks inside a plan whose one input is all floats, and prints what it finds.
#include <onnxplan/inspection.h>
#include <stdio.h>
#include <stdlib.h>

static onnxplan_status count_device(void* user, const onnxplan_device* device) {
  *(int*)user += device->name != NULL;
  return ONNXPLAN_OK;
}

static onnxplan_status print_step(void* user, const onnxplan_listed_step* listed) {
  (void)user;
  printf("step %s %s\n", listed->step->op, listed->step->outputs[0]->name);
  return ONNXPLAN_OK;
}

static onnxplan_status print_timing(void* user, const onnxplan_timing* timing) {
  (void)user;
  printf("call %s %.0f\n", timing->step->op, timing->operations);
  return timing->ms >= 0 ? ONNXPLAN_OK : onnxplan_fail(ONNXPLAN_INTERNAL, "time ran backwards");
}

static onnxplan_status print_sighting(void* user, const onnxplan_sighting* seen) {
  (void)user;
  printf("tensor %s %g\n", seen->port->name, *(const float*)seen->data);
  return ONNXPLAN_OK;
}

int main(int argc, char** argv) {
  onnxplan_plan* plan = NULL;
  onnxplan_executor* executor = NULL;
  if (argc != 2 || onnxplan_plan_open(argv[1], NULL, &plan) ||
      onnxplan_executor_create(plan, NULL, &executor))
    return 1;
  const onnxplan_port* port = onnxplan_plan_input(plan, 0);
  size_t count = 1;
  for (int32_t axis = 0; axis < port->rank; ++axis) count *= (size_t)port->shape[axis];
  float* ones = malloc(count * sizeof *ones);
  for (size_t index = 0; index < count; ++index) ones[index] = 1;
  const onnxplan_tensor input = {ONNXPLAN_F32, port->rank, port->shape, ones, count * sizeof *ones};

  int devices = 0;
  const int failed = onnxplan_executor_set_input(executor, 0, &input) ||
                     onnxplan_list_devices(ONNXPLAN_TARGET_CPU, count_device, &devices) ||
                     onnxplan_executor_list_steps(executor, print_step, NULL) ||
                     onnxplan_executor_profile(executor, print_timing, NULL) ||
                     onnxplan_executor_watch(executor, print_sighting, NULL);
  printf("%s %s %d %d %d %g %g\n", onnxplan_target_name(ONNXPLAN_TARGET_CL),
         onnxplan_isa_name(ONNXPLAN_ISA_DOT), devices, onnxplan_plan_weight_bytes(plan) > 0,
         onnxplan_executor_computes_in_f16(executor), onnxplan_executor_driver_ms(executor),
         onnxplan_executor_upload_ms(executor));
  onnxplan_executor_destroy(executor);
  onnxplan_plan_close(plan);
  free(ones);
  return failed;
}
