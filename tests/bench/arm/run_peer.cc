// `run_peer MODEL RUNS` runs a model of one float input through onnxruntime, on one thread and seeded data.
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <random>
#include <string>

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  Ort::Session session(environment, arguments[1], options);

  const Ort::AllocatorWithDefaultOptions allocator;
  auto shape = session.GetInputTypeInfo(0).GetTensorTypeAndShapeInfo().GetShape();
  for (int64_t& extent : shape) extent = std::max<int64_t>(extent, 1);
  auto input = Ort::Value::CreateTensor<float>(allocator, shape.data(), shape.size());
  std::mt19937 random(1);
  std::generate_n(input.GetTensorMutableData<float>(), input.GetTensorTypeAndShapeInfo().GetElementCount(),
                  [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });

  const auto input_name = session.GetInputNameAllocated(0, allocator);
  const auto output_name = session.GetOutputNameAllocated(0, allocator);
  const char* inputs[] = {input_name.get()};
  const char* outputs[] = {output_name.get()};
  for (int runs = std::stoi(arguments[2]); runs > 0; --runs) session.Run({}, inputs, &input, 1, outputs, 1);
}
