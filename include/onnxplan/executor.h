// Runs a plan. A part of onnxplan.h.
#ifndef ONNXPLAN_EXECUTOR_H
#define ONNXPLAN_EXECUTOR_H

#include "onnxplan/common.h"
#include "onnxplan/frames.h"
#include "onnxplan/plan.h"

#ifdef __cplusplus
extern "C" {
#endif

// The working memory and the threads that run a plan. One thread at a time may use an executor, and any
// number of executors may run one plan at once. It keeps its plan's contents alive.
typedef struct onnxplan_executor onnxplan_executor;

typedef int32_t onnxplan_target;
enum {
  ONNXPLAN_TARGET_CPU = 0,  // The host's best.
  ONNXPLAN_TARGET_NEON = 1,
  ONNXPLAN_TARGET_CL = 2,
  ONNXPLAN_TARGET_GLES = 3,
};

typedef int32_t onnxplan_isa;
enum {
  ONNXPLAN_ISA_BEST = 0,
  ONNXPLAN_ISA_SCALAR = 1,
  ONNXPLAN_ISA_AVX2 = 2,
  ONNXPLAN_ISA_AVX512 = 3,
  ONNXPLAN_ISA_VNNI = 4,
  ONNXPLAN_ISA_NEON = 5,
  ONNXPLAN_ISA_DOT = 6,
  ONNXPLAN_ISA_I8MM = 7,
  ONNXPLAN_ISA_AVXVNNI = 8,
};

typedef int32_t onnxplan_log_level;
enum { ONNXPLAN_LOG_DEBUG = 0, ONNXPLAN_LOG_WARNING = 1, ONNXPLAN_LOG_PROGRESS = 2 };

// Called on the thread that is using the executor, which it must not use itself. `message` lasts for the
// call.
typedef void (*onnxplan_log_callback)(void* user, onnxplan_log_level level, const char* message);

// How many variants of each GPU kernel are timed as it is first prepared: none, 4, 16 or all.
typedef int32_t onnxplan_tuning;
enum {
  ONNXPLAN_TUNING_NONE = 0,
  ONNXPLAN_TUNING_RAPID = 1,
  ONNXPLAN_TUNING_NORMAL = 2,
  ONNXPLAN_TUNING_EXHAUSTIVE = 3,
};

typedef struct onnxplan_executor_options {
  size_t struct_size ONNXPLAN_SIZE_OF(onnxplan_executor_options);
  uint64_t flags ONNXPLAN_ZERO;  // ONNXPLAN_EXECUTOR_ constants, joined with |.
  onnxplan_target target ONNXPLAN_ZERO;
  onnxplan_isa isa ONNXPLAN_ZERO;  // A cap on the kernels.
  // With the calling thread. 0 is one for each big core that the process may use, within its CPU quota.
  size_t threads ONNXPLAN_ZERO;
  onnxplan_log_callback log ONNXPLAN_ZERO;
  void* log_user ONNXPLAN_ZERO;  // Must outlive the executor.

  // Only the GPU targets read these four. The paths are copied.
  uint32_t device ONNXPLAN_ZERO;  // A place in onnxplan_list_devices(), which puts GPUs first.
  onnxplan_tuning tuning ONNXPLAN_ZERO;
  const char* tuner_file ONNXPLAN_ZERO;  // The tuner's results. NULL is a file in the cache folder.
  // For built kernels. NULL is the user's cache, and "" keeps nothing on disk.
  const char* cache_folder ONNXPLAN_ZERO;

  const onnxplan_limits* limits ONNXPLAN_ZERO;  // NULL is those that the plan was opened with.
  const char* kernel_folder ONNXPLAN_ZERO;      // If not NULL, it gets the source of every GPU kernel.

  // If there are any, each thread is pinned to one of these cores, and 0 threads means one for each. The
  // calling thread is pinned only for the length of a run. The list is copied.
  const uint32_t* cores ONNXPLAN_ZERO;
  size_t core_count ONNXPLAN_ZERO;

  // For an app that gives or takes its own buffers on the GPU. These replace `device`, and must outlive the
  // executor. The target `cl` runs on this cl_command_queue, which must be in order. The target `gles` shares
  // objects with this EGLContext, of this EGLDisplay.
  void* cl_queue ONNXPLAN_ZERO;
  void* egl_display ONNXPLAN_ZERO;
  void* egl_context ONNXPLAN_ZERO;
} onnxplan_executor_options;
enum {
  ONNXPLAN_EXECUTOR_NO_FALLBACK = 1,  // Fail if the machine lacks the target, rather than use the CPU.
  ONNXPLAN_EXECUTOR_VERBOSE = 2,      // Also log each step as it is prepared.
  ONNXPLAN_EXECUTOR_PROGRESS = 4,     // Also log the building and tuning of GPU kernels.
  ONNXPLAN_EXECUTOR_EMULATE_F16 = 8,  // On x86, give the results of Arm's f16 arithmetic, slowly.
};

ONNXPLAN_API onnxplan_status onnxplan_executor_create(const onnxplan_plan* plan,
                                                      const onnxplan_executor_options* options,
                                                      onnxplan_executor** executor);
// Accepts NULL. No run may be under way: cancel it, and wait for it to return.
ONNXPLAN_API void onnxplan_executor_destroy(onnxplan_executor* executor);

// Copies the shape, and borrows the elements: every later prepare and run reads them where they are, until
// the input is set again. They may be changed between runs, and no run writes to them.
// A state is different: it need not be set, and setting it copies the elements over its present value.
// For an input that has a default, NULL returns to that.
ONNXPLAN_API onnxplan_status onnxplan_executor_set_input(onnxplan_executor* executor, size_t index,
                                                         const onnxplan_tensor* tensor);
// The same for an input that takes frames, whose planes it borrows. Such an input also takes a dense frame as
// a tensor of bytes: [height * 3 / 2, width] if its format has several planes, else [height, width, bytes].
ONNXPLAN_API onnxplan_status onnxplan_executor_set_frame(onnxplan_executor* executor, size_t index,
                                                         const onnxplan_frame* frame);
// Later runs write this output straight into `data`, and fail if `capacity` bytes are too few. The memory
// must be aligned for the type. An input that it overlaps is copied first, and a run fails if it overlaps
// another output or the arena. NULL returns to the executor's own memory.
ONNXPLAN_API onnxplan_status onnxplan_executor_bind_output(onnxplan_executor* executor, size_t index,
                                                           void* data, size_t capacity);

// The same three for the app's buffers on the GPU, from `offset` bytes on. `buffer` is a cl_mem or the name
// of a buffer object, and must live while it is set. No `data` is read, so a frame's planes follow each
// other. A run returns when the GPU has finished with the buffers. onnxplan_executor_output() then gives a
// shape, and NULL `data`.
ONNXPLAN_API onnxplan_status onnxplan_executor_set_gpu_input(onnxplan_executor* executor, size_t index,
                                                             const onnxplan_tensor* tensor, uintptr_t buffer,
                                                             size_t offset);
ONNXPLAN_API onnxplan_status onnxplan_executor_set_gpu_frame(onnxplan_executor* executor, size_t index,
                                                             const onnxplan_frame* frame, uintptr_t buffer,
                                                             size_t offset);
ONNXPLAN_API onnxplan_status onnxplan_executor_bind_gpu_output(onnxplan_executor* executor, size_t index,
                                                               uintptr_t buffer, size_t offset);

// Later runs keep the values that pass between steps in `data`, and fail if `bytes` are too few:
// onnxplan_executor_arena_bytes() then tells how many they need. The arena holds nothing between runs, so
// executors that take turns may share one. NULL returns to the executor's own memory.
enum { ONNXPLAN_ARENA_ALIGNMENT = 64 };
ONNXPLAN_API onnxplan_status onnxplan_executor_set_arena(onnxplan_executor* executor, void* data,
                                                         size_t bytes);

// Optional: plans memory and picks kernels now, which the first run with these shapes would otherwise do.
// Inputs with a dynamic shape must be set first.
ONNXPLAN_API onnxplan_status onnxplan_executor_prepare(onnxplan_executor* executor);
// Once the executor is warm for these shapes, a run allocates nothing.
ONNXPLAN_API onnxplan_status onnxplan_executor_run(onnxplan_executor* executor);
// An output of the last run. Its shape and elements are valid until the next prepare or run.
ONNXPLAN_API onnxplan_status onnxplan_executor_output(onnxplan_executor* executor, size_t index,
                                                      onnxplan_tensor* tensor);
// The same, but it hands the elements over, with no copy unless they are a state or in a bound buffer. They
// may be changed, and stay valid, whatever becomes of the executor, until they are given to onnxplan_free().
// Each output can be taken once. The next run allocates new memory for it.
ONNXPLAN_API onnxplan_status onnxplan_executor_take_output(onnxplan_executor* executor, size_t index,
                                                           onnxplan_tensor* tensor);
ONNXPLAN_API void onnxplan_free(const void* data);  // Accepts NULL.

// Any thread, or a signal handler, may call this while the executor exists. If it returns 1, a run or a
// stream was under way, and fails with ONNXPLAN_CANCELLED once its present step is done. Otherwise it does
// nothing.
ONNXPLAN_API int onnxplan_executor_cancel(onnxplan_executor* executor);

// Returns ONNXPLAN_OK to go on, ONNXPLAN_STOP to end the stream well, or the status with which it is to fail.
// It may use the executor in every way but to run or destroy it.
typedef onnxplan_status (*onnxplan_stream_callback)(void* user, onnxplan_executor* executor);
enum { ONNXPLAN_STOP = -1 };
// Calls `input`, runs, and calls `output`, again and again until either says stop. One of them may be NULL.
ONNXPLAN_API onnxplan_status onnxplan_executor_stream(onnxplan_executor* executor,
                                                      onnxplan_stream_callback input,
                                                      onnxplan_stream_callback output, void* user);

// States start as zeros, and each run that succeeds replaces them. This makes them zeros again, and
// empties a decoder's cache.
ONNXPLAN_API onnxplan_status onnxplan_executor_reset_state(onnxplan_executor* executor);
// What the next run will read for the input with this index, valid until the executor is next changed or run.
ONNXPLAN_API onnxplan_status onnxplan_executor_state(onnxplan_executor* executor, size_t input,
                                                     onnxplan_tensor* tensor);

// A decoder's first input is one sequence's next ids, and its first output the logits for the id after them.
// Each run that succeeds adds its ids to the cache. A run that would pass the capacity fails with
// ONNXPLAN_LIMIT. An input such as an encoder's output must stay the same until the cache is next emptied.
ONNXPLAN_API int64_t onnxplan_executor_cache_length(const onnxplan_executor* executor);
// Keeps only the first `length` positions, so that the next run continues from there. A plan that also has
// states can be cut only to 0.
ONNXPLAN_API onnxplan_status onnxplan_executor_cut_cache(onnxplan_executor* executor, int64_t length);

// What the executor really uses.
ONNXPLAN_API onnxplan_target onnxplan_executor_target(const onnxplan_executor* executor);
ONNXPLAN_API onnxplan_isa onnxplan_executor_isa(const onnxplan_executor* executor);
ONNXPLAN_API size_t onnxplan_executor_threads(const onnxplan_executor* executor);
// The arena for the largest shapes prepared so far. Steps whose shapes depend on data, and those in or after
// an If or a Loop, are prepared only by a run that reaches them.
ONNXPLAN_API size_t onnxplan_executor_arena_bytes(const onnxplan_executor* executor);
// The most that one kernel has needed for itself so far. This memory is always the executor's own.
ONNXPLAN_API size_t onnxplan_executor_scratch_bytes(const onnxplan_executor* executor);

#ifdef __cplusplus
}
#endif

#endif
