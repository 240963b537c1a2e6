#pragma once

#include <string_view>

#include "kernels/float/float_kernels.h"
#include "runtime/cpu/machine/cpu_context.h"
#include "runtime/cpu/machine/work_split.h"

namespace onnxplan::cpu {

using kernels::Destination;
using kernels::Extent;
using kernels::Source;

// Where the fp32 kernels run.
struct FloatMachine {
  explicit FloatMachine(CpuContext& cpu) : kernels(kernels::float_kernels(cpu.isa)), pool(cpu.pool) {}

  const kernels::FloatKernels& kernels;
  ThreadPool& pool;
};

// Its kernel's name is the method and the instruction set, such as "winograd avx2".
class FloatCall : public Call {
 protected:
  FloatCall(std::span<const PreparedStep> steps, std::string_view method, CpuContext& cpu);
  FloatCall(const PreparedStep& step, std::string_view method, CpuContext& cpu)
      : FloatCall({&step, 1}, method, cpu) {}

  FloatMachine machine_;
};

// Whether a value is f32 and not empty, and whether all of a step's are.
bool is_float(const PreparedValue& value);
bool is_float(const PreparedStep& step);
bool has_kernel(const kernels::Activation& activation, const CpuContext& cpu);

// Whether nothing but one input of `reader` needs the value, so that a fused call may leave it unwritten.
bool only_feeds(const PreparedValue& value, const PreparedStep& reader);

// A value as rows along its last axis. An absent one has no data.
Source source_of(const PreparedValue* value);
Destination destination_of(const PreparedValue* value);
Extent extent_of(const PreparedValue& value);

// A matrix from one of its elements on.
template <class Matrix>
Matrix from(Matrix matrix, size_t row, size_t column = 0) {
  if (matrix.data != nullptr) matrix.data += row * matrix.pitch + column;
  return matrix;
}
template <class Matrix>
Matrix from(Matrix matrix, const Block& block) {
  return from(matrix, block.rows.first, block.columns.first);
}
kernels::Epilogue from(kernels::Epilogue epilogue, size_t row, size_t column = 0);

// Scratch memory for each worker, in cache lines of its own.
template <class T>
class PerWorker {
 public:
  PerWorker(Scratch& scratch, const ThreadPool& pool, size_t count)
      : pitch_(align_up(count, kAlignment / sizeof(T))),
        data_(scratch.take<T>(pitch_ * pool.size()).data()) {}

  T* operator[](size_t worker) const { return data_ + worker * pitch_; }

 private:
  size_t pitch_;
  T* data_;
};

const float* filled(Scratch& scratch, size_t count, float value);

}  // namespace onnxplan::cpu
