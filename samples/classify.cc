// Classifies a picture: classify PLAN PICTURE
// The plan takes grey floats from 0 to 1, as the sample model does, and has labels from onnxc --labels.
#include <onnxplan/onnxplan_cpp.h>
#include <stb/stb_image.h>

#include <algorithm>
#include <cstdio>
#include <vector>

static int fail(const std::string& message, int status = 1) {
  std::fprintf(stderr, "classify: %s\n", message.c_str());
  return status;
}

// Takes the nearest pixels, where onnxrun would blend them. Empty if the file cannot be read.
static std::vector<float> read_grey(const char* path, int64_t height, int64_t width) {
  int columns = 0, rows = 0;
  stbi_uc* grey = stbi_load(path, &columns, &rows, nullptr, 1);
  if (!grey) return {};
  std::vector<float> pixels;
  for (int64_t y = 0; y < height; ++y) {
    const stbi_uc* row = grey + y * rows / height * columns;
    for (int64_t x = 0; x < width; ++x) {
      const stbi_uc pixel = row[x * columns / width];
      pixels.push_back(static_cast<float>(pixel) / 255);
    }
  }
  stbi_image_free(grey);
  return pixels;
}

int main(int argc, char** argv) {
  if (argc != 3) return fail("usage: classify PLAN PICTURE", 2);

  const auto plan = onnxplan::Plan::open(argv[1]);
  if (!plan) return fail(plan.message());
  const onnxplan::Port* port = plan->input(0);
  if (!port || port->rank != 4 || port->shape[2] < 1 || port->shape[3] < 1)
    return fail("the plan takes no picture of a fixed size");
  const int64_t height = port->shape[2], width = port->shape[3];
  const std::vector<float> pixels = read_grey(argv[2], height, width);
  if (pixels.empty()) return fail(std::string(argv[2]) + ": " + stbi_failure_reason());

  auto executor = onnxplan::Executor::create(*plan);
  if (!executor) return fail(executor.message());
  if (auto set = executor->set_input(0, pixels, {1, 1, height, width}); !set) return fail(set.message());
  if (auto ran = executor->run(); !ran) return fail(ran.message());
  const auto output = executor->output(0);
  if (!output || !output->values<float>() || output->size() == 0) return fail("the plan gives no scores");

  const float* scores = output->values<float>();
  const auto best = static_cast<size_t>(std::max_element(scores, scores + output->size()) - scores);
  const char* label = plan->label(best);
  if (!label) return fail("the plan has no label for class " + std::to_string(best) + "; see onnxc --labels");
  std::printf("%s (%.1f%%)\n", label, 100 * scores[best]);
}
