// Compiles an ONNX file with one label, and prints its plan's two sample rates.
#include <inttypes.h>
#include <onnxplan/compiler.h>
#include <stdio.h>

int main(int argc, char** argv) {
  const char* const labels[] = {"speech"};
  const onnxplan_compile_options options = {
      .struct_size = sizeof options, .label_count = 1, .labels = labels};
  onnxplan_plan* plan = NULL;
  if (argc != 2 || onnxplan_compile_onnx(argv[1], NULL, &options, &plan) != ONNXPLAN_OK) return 1;
  printf("%" PRId64 " %" PRId64 "\n", onnxplan_plan_sample_rate(plan),
         onnxplan_plan_output_sample_rate(plan));
  onnxplan_plan_close(plan);
  return onnxplan_plan_sample_rate(NULL) != 0 || onnxplan_plan_output_sample_rate(NULL) != 0;
}
