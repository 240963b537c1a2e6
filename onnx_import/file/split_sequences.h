#pragma once

#include "onnx_import/file/model.h"

namespace onnxplan::importer::file {

// PyTorch exports chunk, split and unbind as a SplitToSequence that only SequenceAt reads. No sequence need
// exist for that: each such SequenceAt is given the tensor, its position and the lengths as inputs, with the
// split's attributes, and a split that is left unread is removed.
void bypass_split_sequences(Graph& graph);

}  // namespace onnxplan::importer::file
