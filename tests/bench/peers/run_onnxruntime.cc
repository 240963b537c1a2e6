// `run_onnxruntime MODEL RUNS [SHAPE...]` runs a model on one thread and seeded data, and prints the ms from
// opening the file to the first result. A shape is written 1x128; without one, dynamic sizes are 1.
#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <random>
#include <sstream>
#include <string>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

// Inputs are floats, or token numbers and masks, for which 1 serves.
Ort::Value make_input(const Ort::TypeInfo& type, const char* given_shape) {
  const auto declared = type.GetTensorTypeAndShapeInfo();
  std::vector<int64_t> shape = declared.GetShape();
  std::istringstream sizes(given_shape != nullptr ? given_shape : "");
  for (int64_t& extent : shape) {
    std::string size;
    extent = std::getline(sizes, size, 'x') ? std::stoll(size) : std::max<int64_t>(extent, 1);
  }
  const Ort::AllocatorWithDefaultOptions allocator;
  auto input = Ort::Value::CreateTensor(allocator, shape.data(), shape.size(), declared.GetElementType());
  const size_t count = input.GetTensorTypeAndShapeInfo().GetElementCount();
  if (declared.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64) {
    std::fill_n(input.GetTensorMutableData<int64_t>(), count, 1);
  } else if (declared.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT) {
    std::mt19937 random(1);
    std::generate_n(input.GetTensorMutableData<float>(), count,
                    [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });
  } else {
    throw std::invalid_argument("an input is neither float nor int64");
  }
  return input;
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 3) return 2;
  const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  const Clock::time_point opening = Clock::now();
  Ort::Session session(environment, arguments[1], options);
  const Clock::duration load = Clock::now() - opening;

  Ort::IoBinding binding(session);
  std::vector<Ort::Value> inputs;
  for (const std::string& name : session.GetInputNames()) {
    const size_t index = inputs.size();
    const char* shape = 3 + index < static_cast<size_t>(count) ? arguments[3 + index] : nullptr;
    binding.BindInput(name.c_str(), inputs.emplace_back(make_input(session.GetInputTypeInfo(index), shape)));
  }
  const auto host = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  for (const std::string& name : session.GetOutputNames()) binding.BindOutput(name.c_str(), host);

  const Clock::time_point starting = Clock::now();
  session.Run({}, binding);
  std::cout << std::chrono::duration<double, std::milli>(load + Clock::now() - starting).count() << '\n';
  for (int runs = std::stoi(arguments[2]); runs > 1; --runs) session.Run({}, binding);
}
