// Classifies a grey picture: classify PLAN PICTURE LABELS
#include <onnxplan/onnxplan_cpp.h>
#include <stb/stb_image.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <vector>

static int fail(const std::string& message, int status = 1) {
  std::fprintf(stderr, "classify: %s\n", message.c_str());
  return status;
}

int main(int argc, char** argv) {
  if (argc != 4) return fail("usage: classify PLAN PICTURE LABELS", 2);
  int width = 0, height = 0;
  stbi_uc* grey = stbi_load(argv[2], &width, &height, nullptr, 1);
  if (!grey) return fail(std::string(argv[2]) + ": " + stbi_failure_reason());
  std::vector<float> pixels(grey, grey + width * height);
  stbi_image_free(grey);
  for (float& pixel : pixels) pixel /= 255;

  const auto plan = onnxplan::Plan::open(argv[1]);
  if (!plan) return fail(plan.message());
  auto executor = onnxplan::Executor::create(*plan);
  if (!executor) return fail(executor.message());
  if (auto set = executor->set_input(0, pixels, {1, 1, height, width}); !set) return fail(set.message());
  if (auto ran = executor->run(); !ran) return fail(ran.message());
  const auto output = executor->output(0);
  if (!output || !output->values<float>() || output->size() == 0) return fail("the plan gives no scores");

  const float* scores = output->values<float>();
  const auto best = std::max_element(scores, scores + output->size()) - scores;
  std::ifstream labels(argv[3]);
  std::string label;
  for (int line = 0; line <= best; ++line) std::getline(labels, label);
  if (!labels) return fail(std::string(argv[3]) + ": cannot read line " + std::to_string(best + 1));
  std::printf("%s (%.1f%%)\n", label.substr(0, label.find('\r')).c_str(), 100 * scores[best]);
}
