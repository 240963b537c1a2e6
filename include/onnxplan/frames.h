// Camera frames, and the boxes that a detector finds in them. A part of onnxplan.h.
#ifndef ONNXPLAN_FRAMES_H
#define ONNXPLAN_FRAMES_H

#include "onnxplan/common.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t onnxplan_frame_format;
enum {
  ONNXPLAN_FRAME_NV12 = 1,  // A plane of Y, and one of U and V in turn, with half the rows and columns.
  ONNXPLAN_FRAME_NV21 = 2,  // The same with V first.
  ONNXPLAN_FRAME_YUYV = 3,  // One plane, with four bytes for two pixels.
  ONNXPLAN_FRAME_I420 = 4,  // Planes of Y, U and V. The last two have half the rows and columns.
  ONNXPLAN_FRAME_RGB = 5,
  ONNXPLAN_FRAME_BGR = 6,
  ONNXPLAN_FRAME_RGBA = 7,  // The fourth byte is not used.
};

// What Y, U and V mean. Y runs from 16 to 235, or in the full range from 0 to 255.
typedef int32_t onnxplan_colours;
enum {
  ONNXPLAN_COLOURS_BT601 = 1,
  ONNXPLAN_COLOURS_BT601_FULL = 2,
  ONNXPLAN_COLOURS_BT709 = 3,
  ONNXPLAN_COLOURS_BT709_FULL = 4,
  ONNXPLAN_COLOURS_BT2020 = 5,
  ONNXPLAN_COLOURS_BT2020_FULL = 6,
};

// What a plan says of an input that takes frames.
typedef struct onnxplan_frame_input {
  onnxplan_frame_format format;
  onnxplan_colours colours;
  int64_t height;  // Of the model's own input, or ONNXPLAN_DYNAMIC.
  int64_t width;
} onnxplan_frame_input;

// These two will never gain a field.
typedef struct onnxplan_plane {
  const void* data ONNXPLAN_ZERO;  // NULL for a later plane that follows the one before it, in its buffer.
  size_t bytes ONNXPLAN_ZERO;      // How many may be read from there.
  // Bytes from row to row. 0 is dense for the first plane; for the others it is the first one's, or in I420
  // half.
  size_t stride ONNXPLAN_ZERO;
} onnxplan_plane;
typedef struct onnxplan_region {
  int64_t left ONNXPLAN_ZERO;
  int64_t top ONNXPLAN_ZERO;
  int64_t width ONNXPLAN_ZERO;
  int64_t height ONNXPLAN_ZERO;
} onnxplan_region;

// An option struct.
typedef struct onnxplan_frame {
  size_t struct_size ONNXPLAN_SIZE_OF(onnxplan_frame);
  int64_t height ONNXPLAN_ZERO;
  int64_t width ONNXPLAN_ZERO;
  onnxplan_plane planes[3] ONNXPLAN_ZERO;
  onnxplan_region region ONNXPLAN_ZERO;        // The part that the model sees. Zeros are all of the frame.
  int64_t rotation ONNXPLAN_ZERO;              // 0, 90, 180 or 270 degrees clockwise, which make it upright.
  onnxplan_frame_format format ONNXPLAN_ZERO;  // For these two, 0 is the plan's.
  onnxplan_colours colours ONNXPLAN_ZERO;
} onnxplan_frame;

// What a plan that onnxc --detect made says of itself.
typedef struct onnxplan_detector {
  float least_score;
  int64_t classes;  // 0 if the model does not show.
} onnxplan_detector;

// A row of such a plan's first output, which is f32[boxes, 6] with the best first. It counts the pixels of
// the whole frame as it was given, or of the input if the plan takes no frames. It will never gain a field.
typedef struct onnxplan_box {
  float left;
  float top;
  float right;
  float bottom;
  float score;
  float label;  // The class's number.
} onnxplan_box;

#ifdef __cplusplus
}
#endif

#endif
