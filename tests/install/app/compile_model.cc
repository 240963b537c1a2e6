// Compiles an ONNX file: compile_model MODEL PLAN
#include <onnxplan/compiler_cpp.h>

#include <cstdio>

static int fail(const onnxplan::Status& status) {
  std::fprintf(stderr, "%s\n", status.message().c_str());
  return 1;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const auto plan = onnxplan::compile_onnx(argv[1]);
  if (!plan) return fail(plan);
  if (auto saved = plan->save(argv[2]); !saved) return fail(saved);
}
