# The lowerings, which the graph builder shares.
import_units = [units['onnx_import'], units['onnx_import/operators']]

onnx_libraries = []
if get_option('onnx')
  import_units += units['onnx_import/file']
  onnx_libraries = [cpp.find_library('onnx_proto'), dependency('protobuf')]
endif
onnx_dep = declare_dependency(compile_args: ['-DONNX_ML', '-DONNX_NAMESPACE=onnx'], dependencies: onnx_libraries)

import_library = static_library('onnxplan_import', import_units, dependencies: [compiler_dep, onnx_dep])
import_dep = declare_dependency(link_with: import_library, dependencies: compiler_dep)
