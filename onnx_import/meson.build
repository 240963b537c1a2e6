import_sources = files(
  'element_types.cc',
  'onnx_node.cc',
  'operator_table.cc',
  'operators/constant.cc',
  'operators/indexing.cc',
  'operators/movement.cc',
  'operators/reduction.cc',
)

import_library = static_library('onnxplan_import', import_sources, dependencies: compiler_dep)
import_dep = declare_dependency(link_with: import_library, dependencies: compiler_dep)
