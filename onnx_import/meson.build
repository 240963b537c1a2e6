# The lowerings, which the graph builder shares.
import_sources = files(
  'body.cc',
  'einsum_equation.cc',
  'element_types.cc',
  'onnx_node.cc',
  'operator_table.cc',
  'operators/attention.cc',
  'operators/attention_scores.cc',
  'operators/binary.cc',
  'operators/constant.cc',
  'operators/control_flow.cc',
  'operators/einsum.cc',
  'operators/fused_activation.cc',
  'operators/generator.cc',
  'operators/indexing.cc',
  'operators/integer_sums.cc',
  'operators/losses.cc',
  'operators/movement.cc',
  'operators/normalization.cc',
  'operators/products.cc',
  'operators/qlinear.cc',
  'operators/quantization.cc',
  'operators/rearrangement.cc',
  'operators/recurrent.cc',
  'operators/reduction.cc',
  'operators/rotary_embedding.cc',
  'operators/sampling.cc',
  'operators/signal.cc',
  'operators/split_sequence.cc',
  'operators/stateful_layers.cc',
  'operators/unary.cc',
  'operators/windows.cc',
)

onnx_libraries = []
if get_option('onnx')
  import_sources += files(
    'file/constant_reader.cc',
    'file/data_location.cc',
    'file/external_data.cc',
    'file/mistaken_file.cc',
    'file/model.cc',
    'file/node_order.cc',
    'file/sample_rate.cc',
    'file/split_sequences.cc',
    'file/tensor_file.cc',
    'file_node.cc',
    'import.cc',
    'scope.cc',
    'survey.cc',
  )
  onnx_libraries = [cpp.find_library('onnx_proto'), dependency('protobuf')]
endif
onnx_dep = declare_dependency(compile_args: ['-DONNX_ML', '-DONNX_NAMESPACE=onnx'], dependencies: onnx_libraries)

import_library = static_library('onnxplan_import', import_sources, dependencies: [compiler_dep, onnx_dep],
                                cpp_pch: '..' / standard_headers)
import_dep = declare_dependency(link_with: import_library, dependencies: compiler_dep)
