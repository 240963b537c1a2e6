#pragma once

#include "runtime/tensor/element_type.h"

namespace onnxplan::importer {

// From a TensorProto.DataType. The refusal names a type that is not supported.
ElementType element_type_from(int64_t number);

}  // namespace onnxplan::importer
