// inspection.h for C++17. Each function takes a callable, which gets each item by reference. It returns
// nothing, or whether to go on.
#pragma once

#include "onnxplan/inspection.h"
#include "onnxplan/onnxplan_cpp.h"

namespace onnxplan {
inline namespace v1 {

using Device = onnxplan_device;
using ListedStep = onnxplan_listed_step;
using Timing = onnxplan_timing;
using Sighting = onnxplan_sighting;

namespace detail {

template <class Visit, class Item>
onnxplan_status show(void* user, const Item* item) {
  Visit& visit = *static_cast<Visit*>(user);
  if constexpr (std::is_void_v<decltype(visit(*item))>) {
    visit(*item);
    return ONNXPLAN_OK;
  } else {
    static_assert(std::is_same_v<decltype(visit(*item)), bool>, "return nothing, or whether to go on");
    return visit(*item) ? onnxplan_status{ONNXPLAN_OK} : ONNXPLAN_STOP;
  }
}

}  // namespace detail

template <class Visit>
Status list_devices(onnxplan_target target, Visit visit) {
  return Status(onnxplan_list_devices(target, detail::show<Visit, Device>, &visit));
}

template <class Visit>
Status list_steps(Executor& executor, Visit visit) {
  return Status(onnxplan_executor_list_steps(executor.handle(), detail::show<Visit, ListedStep>, &visit));
}

template <class Visit>
Status profile(Executor& executor, Visit visit) {
  return Status(onnxplan_executor_profile(executor.handle(), detail::show<Visit, Timing>, &visit));
}

template <class Visit>
Status watch(Executor& executor, Visit visit) {
  return Status(onnxplan_executor_watch(executor.handle(), detail::show<Visit, Sighting>, &visit));
}

}  // namespace v1
}  // namespace onnxplan
