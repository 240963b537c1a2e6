// What an app or a library implements to add an operator. None of these structs will gain a field. A part of
// onnxplan.h.
#ifndef ONNXPLAN_CUSTOM_OPERATORS_H
#define ONNXPLAN_CUSTOM_OPERATORS_H

#include "onnxplan/common.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ONNXPLAN_MAX_RANK = 12 };

typedef int32_t onnxplan_setting_kind;
enum {
  ONNXPLAN_SETTING_INTEGER = 1,
  ONNXPLAN_SETTING_REAL = 2,
  ONNXPLAN_SETTING_TEXT = 3,
  ONNXPLAN_SETTING_INTEGERS = 4,
  ONNXPLAN_SETTING_REALS = 5,
};

// One of a node's attributes. Its kind says which list counts, and a single number is a list of one.
typedef struct onnxplan_setting {
  const char* name;
  onnxplan_setting_kind kind;
  size_t count;  // Of the numbers, or of the text's bytes, which a zero byte follows.
  const int64_t* integers;
  const float* reals;
  const char* text;
} onnxplan_setting;

// One use of the operator. It lasts for the call.
typedef struct onnxplan_node {
  size_t input_count;
  const onnxplan_tensor* inputs;  // One that is left out has the type 0.
  size_t output_count;
  size_t setting_count;
  const onnxplan_setting* settings;
} onnxplan_node;

typedef struct onnxplan_output_type {
  onnxplan_type type;
  int32_t rank;
  int64_t shape[ONNXPLAN_MAX_RANK];
} onnxplan_output_type;

// Both functions return NULL, or else why they fail, in a text that lasts until their thread next calls
// either. Executors on several threads may call them at once.
typedef struct onnxplan_custom_operator {
  const char* domain;  // NULL is ONNX's own. It takes the place of a built-in operator of the same name.
  const char* name;
  // Gives the outputs' types, which start as the first input's. It is called before the kernel in every run,
  // and once by the compiler. There only constants have `data`, a size that depends on others' data is given
  // as ONNXPLAN_DYNAMIC, and 720 stands in for the inputs' dynamic sizes.
  const char* (*rule)(void* user, const onnxplan_node* node, onnxplan_output_type* outputs);
  // Writes each output's elements, densely, to the memory at `data`.
  const char* (*kernel)(void* user, const onnxplan_node* node, const onnxplan_tensor* outputs,
                        void* const* data);
  void* user;  // Must outlive the plan and its executors.
} onnxplan_custom_operator;

// What a library for the commands' --operators exports, under the name onnxplan_custom_operators.
typedef const onnxplan_custom_operator* onnxplan_operator_lister(size_t* count);

#ifdef __cplusplus
}
#endif

#endif
