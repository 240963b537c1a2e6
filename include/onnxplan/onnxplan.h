// The C API of the onnxplan runtime, and its stable ABI. onnxplan_cpp.h wraps it for C++, and
// inspection.h adds profiles and the like.
//
// The library never aborts, exits, prints or throws. A function that can fail returns a status; after a
// failure it has made no new handle, and the old ones still work. It computes in the standard
// floating-point mode, and leaves the caller's as it was.
//
// Later releases only add: functions, constants, and fields at the end of the option structs and of the
// structs that the library hands out. In an option struct, zero is every field's default and NULL stands for
// all the defaults. C sets struct_size, which C++ fills in by itself:
//
//   onnxplan_executor_options options = {.struct_size = sizeof options, .threads = 2};
//
// A call copies what it needs of its options and strings, unless its comment says otherwise.
#ifndef ONNXPLAN_ONNXPLAN_H
#define ONNXPLAN_ONNXPLAN_H

#include "onnxplan/common.h"
#include "onnxplan/custom_operators.h"
#include "onnxplan/executor.h"
#include "onnxplan/frames.h"
#include "onnxplan/plan.h"

#endif
