// Looks inside the runtime: its devices, an executor's steps, their times and their tensors. It is part of
// the library of onnxplan.h, and keeps that header's rules. inspection_cpp.h wraps it for C++.
//
// Each function that takes a callback calls it on the calling thread, once for each item. The item, and all
// that it points to, last for that call. The callback returns ONNXPLAN_OK to go on, ONNXPLAN_STOP to end
// well, or the status with which the function is to fail. It may not use the executor.
#ifndef ONNXPLAN_INSPECTION_H
#define ONNXPLAN_INSPECTION_H

#include "onnxplan/onnxplan.h"

#ifdef __cplusplus
extern "C" {
#endif

// As the commands spell them, such as "cl" and "avx2". NULL for a number that this release does not know, and
// for ONNXPLAN_ISA_BEST.
ONNXPLAN_API const char* onnxplan_target_name(onnxplan_target target);
ONNXPLAN_API const char* onnxplan_isa_name(onnxplan_isa isa);

ONNXPLAN_API size_t onnxplan_plan_weight_bytes(const onnxplan_plan* plan);

// Whether some steps compute in f16. That needs an f16 plan and a target that gains by it, and ends after a
// run whose values did not fit.
ONNXPLAN_API int onnxplan_executor_computes_in_f16(const onnxplan_executor* executor);
// What a GPU's driver took to start and to open the device, and what inputs have taken to reach the device in
// all runs so far. Both are 0 on the CPU.
ONNXPLAN_API double onnxplan_executor_driver_ms(const onnxplan_executor* executor);
ONNXPLAN_API double onnxplan_executor_upload_ms(const onnxplan_executor* executor);

// Devices

typedef struct onnxplan_device {
  const char* name;
  const char* driver;       // With its version.
  int32_t is_gpu;           // 0 for a software device.
  uint64_t largest_buffer;  // In bytes.
} onnxplan_device;

// Lists the devices of ONNXPLAN_TARGET_CL or ONNXPLAN_TARGET_GLES. Other targets have none.
typedef onnxplan_status (*onnxplan_device_callback)(void* user, const onnxplan_device* device);
ONNXPLAN_API onnxplan_status onnxplan_list_devices(onnxplan_target target, onnxplan_device_callback callback,
                                                   void* user);

// Steps

// One operator of a plan, or in a profile several that ran as one.
typedef struct onnxplan_step {
  const char* op;  // Such as "Conv", or "Conv+MaxPool".
  const char* name;
  size_t name_length;
  onnxplan_target target;  // Where it ran when it was last prepared. One that never was counts as the CPU's.
  size_t input_count;      // Less any that are left out.
  const onnxplan_port* const* inputs;
  size_t output_count;
  const onnxplan_port* const* outputs;
} onnxplan_step;

typedef struct onnxplan_listed_step {
  const onnxplan_step* step;  // With the types that the compiler knew, as this executor stores them.
  const char* definition;     // The operator with its attributes.
  uint64_t flags;             // ONNXPLAN_STEP_ constants.
  size_t depth;               // The steps of an If's or a Loop's bodies follow it, one level deeper.
  size_t body;                // Which of their owner's bodies they are in.
} onnxplan_listed_step;
enum {
  ONNXPLAN_STEP_MAY_USE_F16 = 1,  // The plan allows it. Its output's type tells whether this executor does.
  ONNXPLAN_STEP_FOLDED = 2,       // On a GPU target: no run computes it, since it follows from shapes alone.
  ONNXPLAN_STEP_COMPUTES = 4,     // It makes new values, and does not only reshape or pick from one input.
};

// Lists what the executor runs, in order. For an f16 plan that includes its casts.
typedef onnxplan_status (*onnxplan_step_callback)(void* user, const onnxplan_listed_step* step);
ONNXPLAN_API onnxplan_status onnxplan_executor_list_steps(onnxplan_executor* executor,
                                                          onnxplan_step_callback callback, void* user);

// Profiles

// One call of a kernel.
typedef struct onnxplan_timing {
  const onnxplan_step* step;  // With this run's shapes. The inputs are the first operator's.
  uint64_t id;                // The same for all the calls that begin with one step, within one executor.
  const char* kernel;  // Such as "winograd avx2". "reference" is the slow kernel that every operator has.
  double operations;   // A multiply-add counts as two. 0 where they are not counted.
  double start_ms;     // Since the run began.
  double ms;
} onnxplan_timing;

// Does what onnxplan_executor_run() does, and reports each call when it has ended. A GPU is waited for after
// each, so the times add up to more than a plain run takes. Ending early abandons the run.
typedef onnxplan_status (*onnxplan_timing_callback)(void* user, const onnxplan_timing* timing);
ONNXPLAN_API onnxplan_status onnxplan_executor_profile(onnxplan_executor* executor,
                                                       onnxplan_timing_callback callback, void* user);

// Tensors

// One of the model's tensors, under its ONNX name and in its ONNX layout.
typedef struct onnxplan_sighting {
  const onnxplan_port* port;
  const void* data;
  size_t bytes;
  const char* op;  // Of the step that made it.
  uint64_t flags;  // ONNXPLAN_SIGHTING_ constants.
} onnxplan_sighting;
enum { ONNXPLAN_SIGHTING_WAS_FLOAT = 1 };  // It is quantized here, and holds floats in the model.

// Does what onnxplan_executor_run() does, and then computes the same run again, slowly, to show each named
// tensor that a step writes. One that is written again and again, in a Loop, is shown the first time. A step
// whose result is shown cannot be fused with the next, so the last digits may differ from the outputs'.
typedef onnxplan_status (*onnxplan_sighting_callback)(void* user, const onnxplan_sighting* sighting);
ONNXPLAN_API onnxplan_status onnxplan_executor_watch(onnxplan_executor* executor,
                                                     onnxplan_sighting_callback callback, void* user);

#ifdef __cplusplus
}
#endif

#endif
