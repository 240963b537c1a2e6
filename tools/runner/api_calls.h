#pragma once

#include <exception>

#include "onnxplan/inspection.h"
#include "runtime/base/limits.h"
#include "runtime/tensor/tensor_type.h"

namespace onnxplan::tools {

// Throws the library's last error, unless the status is good.
void check(onnxplan_status status);

// Calls list(callback, user), a function of the API, so that visit(item) gets each item and may throw.
template <class Item>
void for_each_item(const auto& list, auto visit) {
  struct Visitor {
    decltype(visit)& see;
    std::exception_ptr error;
  } visitor{visit};
  const auto callback = [](void* user, const Item* item) -> onnxplan_status {
    try {
      static_cast<Visitor*>(user)->see(*item);
      return ONNXPLAN_OK;
    } catch (...) {
      static_cast<Visitor*>(user)->error = std::current_exception();
      return ONNXPLAN_STOP;
    }
  };
  check(list(callback, &visitor));
  if (visitor.error) std::rethrow_exception(visitor.error);
}

TensorType type_of(const onnxplan_port& port);

}  // namespace onnxplan::tools
