// Opens a plan, and tells what it takes and gives. A part of onnxplan.h.
#ifndef ONNXPLAN_PLAN_H
#define ONNXPLAN_PLAN_H

#include "onnxplan/common.h"
#include "onnxplan/custom_operators.h"
#include "onnxplan/frames.h"

#ifdef __cplusplus
extern "C" {
#endif

// What a plan says of one of its inputs or outputs. It belongs to the plan.
typedef struct onnxplan_port {
  const char* name;    // Followed by a zero byte.
  size_t name_length;  // A name may hold any bytes, zeros too.
  onnxplan_type type;
  int32_t rank;          // Or ONNXPLAN_DYNAMIC.
  const int64_t* shape;  // `rank` sizes, each of which may be ONNXPLAN_DYNAMIC.
  // An element q stands for (q - zero_point) * scale. They are 1 and 0 unless the port is quantized.
  float scale;
  int32_t zero_point;
  uint64_t flags;  // ONNXPLAN_PORT_ constants.
} onnxplan_port;
enum {
  // The tensor itself carries its scale and zero point. Without this they are what the steps that read it
  // assume.
  ONNXPLAN_PORT_QUANTIZED = 1,
  ONNXPLAN_PORT_HAS_DEFAULT = 2,  // An input that need not be set: see onnxc --keep-input.
};

// Each run's output is the next run's input. Both are indices among the plan's ports.
typedef struct onnxplan_state {
  size_t output;
  size_t input;
} onnxplan_state;

// How a picture becomes the plan's input: resized, cut to its centre, and then
// (pixel / 255 - mean) / deviation. An input of bytes takes the pixels as they are. A size is 0 where the
// plan gives none: then the picture is stretched, or after resizing is cut, to the input's size.
typedef struct onnxplan_recipe {
  int64_t resize_height;
  int64_t resize_width;
  int64_t shorter_side;  // Resizes too, keeping the proportions.
  int64_t crop_height;
  int64_t crop_width;
  int32_t bgr;            // Not 0 if blue comes first.
  int32_t channels_last;  // If it is 0, the input's shape tells where the channels are.
  size_t channels;        // The length of both lists: 1 for all the channels, or one for each.
  const float* mean;
  const float* deviation;
  // In place of those sizes: the picture keeps its proportions, and is centred in this size.
  int64_t letterbox_height;
  int64_t letterbox_width;
  int64_t multiple;  // If not 0, it is instead centred in the next multiples of this.
  int64_t padding;   // The level around it, from 0 to 255.
} onnxplan_recipe;

// One entry of the model's metadata. Each text is followed by a zero byte, and may hold any bytes.
typedef struct onnxplan_metadata {
  const char* key;
  size_t key_length;
  const char* value;
  size_t value_length;
} onnxplan_metadata;

// A compiled model, checked as it is opened. It is immutable, so threads may share it.
typedef struct onnxplan_plan onnxplan_plan;

typedef struct onnxplan_plan_options {
  size_t struct_size ONNXPLAN_SIZE_OF(onnxplan_plan_options);
  uint64_t flags ONNXPLAN_ZERO;  // ONNXPLAN_PLAN_ constants, joined with |.
  // Of these, opening reads nodes, subgraph_depth, tensor_bytes and rank.
  const onnxplan_limits* limits ONNXPLAN_ZERO;
  // For onnxplan_plan_from_memory: called once, on any thread, when the bytes are no longer needed, which is
  // before it returns if it fails.
  void (*release)(void* user) ONNXPLAN_ZERO;
  void* release_user ONNXPLAN_ZERO;
  // A plan that needs one that is not here fails to open, and names it.
  size_t operator_count ONNXPLAN_ZERO;
  const onnxplan_custom_operator* operators ONNXPLAN_ZERO;
} onnxplan_plan_options;
enum {
  ONNXPLAN_PLAN_SKIP_WEIGHT_CHECKSUM = 1,  // Opens without reading the weights. Every other check remains.
};

// Maps the file. While the plan lives, the file may be replaced or deleted, but not changed in place.
ONNXPLAN_API onnxplan_status onnxplan_plan_open(const char* path, const onnxplan_plan_options* options,
                                                onnxplan_plan** plan);
// Copies nothing: `data` must be aligned to 16 bytes, and stay as it is until the plan is closed and all of
// its executors are destroyed. Alignment to 64 is fastest.
ONNXPLAN_API onnxplan_status onnxplan_plan_from_memory(const void* data, size_t bytes,
                                                       const onnxplan_plan_options* options,
                                                       onnxplan_plan** plan);
// Accepts NULL. The plan's executors go on working.
ONNXPLAN_API void onnxplan_plan_close(onnxplan_plan* plan);

// The plan as a file holds it, until the plan is closed.
ONNXPLAN_API const void* onnxplan_plan_bytes(const onnxplan_plan* plan, size_t* bytes);
// Writes the file whole or not at all. Programs that have the old one open keep it.
ONNXPLAN_API onnxplan_status onnxplan_plan_save(const onnxplan_plan* plan, const char* path);

// Inputs and outputs are numbered in the model's order.
ONNXPLAN_API size_t onnxplan_plan_input_count(const onnxplan_plan* plan);
ONNXPLAN_API size_t onnxplan_plan_output_count(const onnxplan_plan* plan);
// NULL past the last; otherwise valid until the plan is closed.
ONNXPLAN_API const onnxplan_port* onnxplan_plan_input(const onnxplan_plan* plan, size_t index);
ONNXPLAN_API const onnxplan_port* onnxplan_plan_output(const onnxplan_plan* plan, size_t index);
ONNXPLAN_API onnxplan_status onnxplan_plan_find_input(const onnxplan_plan* plan, const char* name,
                                                      size_t* index);
ONNXPLAN_API onnxplan_status onnxplan_plan_find_output(const onnxplan_plan* plan, const char* name,
                                                       size_t* index);

// These are NULL past the last, or if the plan has none; otherwise valid until the plan is closed.
ONNXPLAN_API size_t onnxplan_plan_state_count(const onnxplan_plan* plan);
ONNXPLAN_API const onnxplan_state* onnxplan_plan_state(const onnxplan_plan* plan, size_t index);
ONNXPLAN_API size_t onnxplan_plan_label_count(const onnxplan_plan* plan);
ONNXPLAN_API const char* onnxplan_plan_label(const onnxplan_plan* plan, size_t index);  // A class's name.
ONNXPLAN_API const onnxplan_recipe* onnxplan_plan_recipe(const onnxplan_plan* plan);
ONNXPLAN_API size_t onnxplan_plan_metadata_count(const onnxplan_plan* plan);
ONNXPLAN_API const onnxplan_metadata* onnxplan_plan_metadata(const onnxplan_plan* plan, size_t index);
ONNXPLAN_API const onnxplan_frame_input* onnxplan_plan_frame_input(const onnxplan_plan* plan, size_t input);
ONNXPLAN_API const onnxplan_detector* onnxplan_plan_detector(const onnxplan_plan* plan);

// The rates in hertz of the sound that the model takes and gives, or 0 if the plan does not say. The library
// resamples nothing.
ONNXPLAN_API int64_t onnxplan_plan_sample_rate(const onnxplan_plan* plan);
ONNXPLAN_API int64_t onnxplan_plan_output_sample_rate(const onnxplan_plan* plan);

// For a plan that onnxc --decoder made, how many positions its cache can hold. Otherwise 0.
ONNXPLAN_API int64_t onnxplan_plan_cache_capacity(const onnxplan_plan* plan);

#ifdef __cplusplus
}
#endif

#endif
