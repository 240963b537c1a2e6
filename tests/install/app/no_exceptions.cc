// The same in C++ with no exceptions, and with a copy of fmt of its own, which must not meet the library's.
#define FMT_HEADER_ONLY
#include <fmt/format.h>
#include <onnxplan/onnxplan_cpp.h>

#include <vector>

#ifdef __cpp_exceptions
#error "build this with -fno-exceptions"
#endif

static int fail(const onnxplan::Status& status) {
  fmt::print(stderr, "{}\n", status.message());
  return 1;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::vector<float> pixels;
  for (int pixel = 0; pixel < 28 * 28; ++pixel) pixels.push_back(static_cast<float>(pixel % 7) / 7);

  const auto plan = onnxplan::Plan::open(argv[1]);
  if (!plan) return fail(plan);
  auto executor = onnxplan::Executor::create(*plan);
  if (!executor) return fail(executor);
  if (auto set = executor->set_input(0, pixels, {1, 1, 28, 28}); !set) return fail(set);
  if (auto ran = executor->run(); !ran) return fail(ran);
  const float* scores = executor->output(0)->values<float>();
  fmt::print("{}\n", fmt::join(scores, scores + 10, "\n"));
}
