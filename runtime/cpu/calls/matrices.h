#pragma once

#include "runtime/cpu/machine/cpu_context.h"
#include "runtime/cpu/machine/work_split.h"

namespace onnxplan::cpu {

using kernels::ByteDestination;
using kernels::ByteSource;
using kernels::Destination;
using kernels::Extent;
using kernels::Half;
using kernels::HalfDestination;
using kernels::HalfSource;
using kernels::kPanelWidth;
using kernels::Source;

// A value as rows along its last axis. An absent one has no data.
inline Source source_of(const PreparedValue* value) { return Rows::of(value).as<Source>(); }
inline Destination destination_of(const PreparedValue* value) { return Rows::of(value).as<Destination>(); }
inline Extent extent_of(const PreparedValue& value) {
  const auto columns = static_cast<size_t>(value.row_length());
  return {value.size() / columns, columns};
}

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

template <class T>
const T* filled(Scratch& scratch, size_t count, T value) {
  const std::span<T> memory = scratch.take<T>(count);
  std::ranges::fill(memory, value);
  return memory.data();
}

}  // namespace onnxplan::cpu
