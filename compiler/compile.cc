#include "compiler/compile.h"

#include "compiler/mutators/mutators.h"

namespace onnxplan::compiler {
namespace {

using enum Mutator::Type;

const Mutator kDeadNodes{"remove-dead-nodes", kIr, remove_dead_nodes};
const Mutator kCommonNodes{"share-common-nodes", kIr, share_common_nodes};
const Mutator kFoldConstants{"fold-constants", kIr, fold_constants};
const Mutator kNoOps{"remove-no-ops", kIr, remove_no_ops};
const Mutator kReshapes{"simplify-reshapes", kIr, simplify_reshapes};
const Mutator kNormalizations{"recognize-normalizations", kIr, recognize_normalizations};
const Mutator kLinearLayers{"make-linear-layers", kIr, make_linear_layers};

const Mutator kOptimizations[] = {
    // Clear away what the exporter left, so that patterns have few spellings and their constants are known.
    kDeadNodes,
    {"widen-halves", kIr, widen_halves},
    kFoldConstants,
    kNoOps,
    {"simplify-algebra", kIr, simplify_algebra},
    kCommonNodes,

    // Recognize compounds before their parts are folded into the neighbours.
    {"recognize-activations", kIr, recognize_activations},
    kNormalizations,
    {"lower-batch-norms", kIr, lower_batch_norms},
    kLinearLayers,
    kCommonNodes,  // Layers that shared their weights still do.
    kFoldConstants,

    // The layout comes before fusion: it also removes a channels-last model's own transposes, which stand
    // between each convolution and what follows it.
    {"channels-last", kBackend, use_channels_last},
    {"sink-transposes", kBackend, sink_transposes},
    kReshapes,
    kCommonNodes,
    kFoldConstants,

    // Transposes now stand next to the products, and a norm over the channels is one over the last axis.
    {"simplify-products", kIr, simplify_products},
    {"recognize-attention", kIr, recognize_attention},
    kNormalizations,
    kReshapes,
    kFoldConstants,

    // A layer takes what follows it in the order in which it computes: scale and bias, residual, activation.
    {"fold-pads", kIr, fold_pads},
    {"fold-channel-arithmetic", kIr, fold_channel_arithmetic},
    kLinearLayers,  // With its bias taken in, a Gemm stands directly between its reshapes.
    {"fuse-residuals-and-activations", kIr, fuse_residuals_and_activations},
    {"regroup-convolutions", kBackend, regroup_convolutions},
    kCommonNodes,
    kFoldConstants,

    // Marks come last, since a rewrite does not carry them over.
    {"mark-sub-tensors", kBackend, mark_sub_tensors},
    {"mark-in-place", kBackend, mark_in_place},
    {"choose-methods", kBackend, choose_methods},
    {"pack-weights", kBackend, pack_weights},
};

}  // namespace

PassManager passes_for(const CompileOptions& options) {
  std::vector<Mutator> mutators{kDeadNodes};
  if (options.optimize) mutators.assign(std::begin(kOptimizations), std::end(kOptimizations));
  PassManager passes(std::move(mutators), options.inspection);
  for (const std::string& name : options.disabled) passes.disable(name);
  return passes;
}

void compile(Graph& graph, const CompileOptions& options) { passes_for(options).run_all(graph); }

}  // namespace onnxplan::compiler
