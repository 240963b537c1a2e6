import_sources = files(
  'body.cc',
  'einsum_equation.cc',
  'element_types.cc',
  'file/constant_reader.cc',
  'file/external_data.cc',
  'file/mistaken_file.cc',
  'file/model.cc',
  'file/node_order.cc',
  'file_node.cc',
  'import.cc',
  'onnx_node.cc',
  'operator_table.cc',
  'operators/binary.cc',
  'operators/constant.cc',
  'operators/control_flow.cc',
  'operators/einsum.cc',
  'operators/fused_activation.cc',
  'operators/generator.cc',
  'operators/indexing.cc',
  'operators/losses.cc',
  'operators/movement.cc',
  'operators/normalization.cc',
  'operators/products.cc',
  'operators/quantization.cc',
  'operators/rearrangement.cc',
  'operators/recurrent.cc',
  'operators/reduction.cc',
  'operators/sampling.cc',
  'operators/signal.cc',
  'operators/unary.cc',
  'operators/windows.cc',
  'scope.cc',
  'survey.cc',
)

onnx_dep = declare_dependency(
  compile_args: ['-DONNX_ML', '-DONNX_NAMESPACE=onnx'],
  dependencies: [cpp.find_library('onnx_proto'), dependency('protobuf')],
)

import_library = static_library('onnxplan_import', import_sources, dependencies: [compiler_dep, onnx_dep])
import_dep = declare_dependency(link_with: import_library, dependencies: compiler_dep)
