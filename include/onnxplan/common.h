// What all of the C API shares: errors, limits and tensors. A part of onnxplan.h.
#ifndef ONNXPLAN_COMMON_H
#define ONNXPLAN_COMMON_H

#include <stddef.h>
#include <stdint.h>

#if !defined(_WIN32)
#define ONNXPLAN_API __attribute__((visibility("default")))
#elif defined(ONNXPLAN_EXPORTS)
#define ONNXPLAN_API __declspec(dllexport)
#else
#define ONNXPLAN_API
#endif

// The defaults of an option struct's fields in C++, where an initializer may then leave any of them out.
#ifdef __cplusplus
#define ONNXPLAN_SIZE_OF(name) = sizeof(name)
#define ONNXPLAN_ZERO = {}
#else
#define ONNXPLAN_SIZE_OF(name)
#define ONNXPLAN_ZERO
#endif

#ifdef __cplusplus
extern "C" {
#endif

// The release of the library that is running, such as "0.1.0".
ONNXPLAN_API const char* onnxplan_version(void);

// Errors

typedef int32_t onnxplan_status;
enum {
  ONNXPLAN_OK = 0,
  ONNXPLAN_INVALID = 1,      // An argument, the plan or an input is wrong.
  ONNXPLAN_UNSUPPORTED = 2,  // It may be right, but this release or machine cannot run it.
  ONNXPLAN_LIMIT = 3,        // It is past one of the stated limits.
  ONNXPLAN_SYSTEM = 4,       // The operating system refused: a missing file, or no memory.
  ONNXPLAN_INTERNAL = 5,     // A bug in the library.
  ONNXPLAN_CANCELLED = 6,    // Another thread stopped the run.
};

// Names the cause of this thread's last failure. Never NULL; valid until the thread's next failure.
ONNXPLAN_API const char* onnxplan_last_error(void);
// Copies a message for onnxplan_last_error(), and returns `status`. A callback fails with this.
ONNXPLAN_API onnxplan_status onnxplan_fail(onnxplan_status status, const char* message);

// Limits

// Past one of these comes a quick ONNXPLAN_LIMIT that names it. Zero is the default that is shown.
typedef struct onnxplan_limits {
  size_t struct_size ONNXPLAN_SIZE_OF(onnxplan_limits);
  uint64_t nodes ONNXPLAN_ZERO;           // 2,000,000 in a model or plan.
  uint64_t subgraph_depth ONNXPLAN_ZERO;  // 64 bodies within each other. It may be raised to 256.
  uint64_t tensor_bytes ONNXPLAN_ZERO;    // 32 GiB, or in 32 bits 512 MiB.
  uint64_t arena_bytes ONNXPLAN_ZERO;     // 64 GiB or 1 GiB for a run: arena, outputs, states and scratch.
  uint64_t loop_trips ONNXPLAN_ZERO;      // 100,000,000 each time that a Loop runs.
  uint64_t folded_bytes ONNXPLAN_ZERO;    // 256 MiB. The compiler leaves what grows by more to run time.
  uint64_t rank ONNXPLAN_ZERO;            // 12 axes, which is also the most that it may be.
} onnxplan_limits;

// Tensors

// The numbers are ONNX's.
typedef int32_t onnxplan_type;
enum {
  ONNXPLAN_F32 = 1,
  ONNXPLAN_U8 = 2,
  ONNXPLAN_I8 = 3,
  ONNXPLAN_U16 = 4,
  ONNXPLAN_I16 = 5,
  ONNXPLAN_I32 = 6,
  ONNXPLAN_I64 = 7,
  ONNXPLAN_BOOL = 9,  // One byte.
  ONNXPLAN_F16 = 10,
  ONNXPLAN_F64 = 11,
  ONNXPLAN_U32 = 12,
  ONNXPLAN_U64 = 13,
  ONNXPLAN_BF16 = 16,
};

// A view of dense, row-major elements. It owns nothing, and will never gain a field.
typedef struct onnxplan_tensor {
  onnxplan_type type;
  int32_t rank;
  const int64_t* shape;  // `rank` sizes.
  const void* data;      // Aligned for the type. It may be NULL if there are no elements.
  size_t bytes;          // The size of `data`: exactly what the type and the shape call for.
} onnxplan_tensor;

// A size or a rank that may differ from run to run.
enum { ONNXPLAN_DYNAMIC = -1 };

#ifdef __cplusplus
}
#endif

#endif
