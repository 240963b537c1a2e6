runtime_sources = files(
  'base/buffer.cc',
  'base/checked_math.cc',
  'base/error.cc',
  'base/per_axis.cc',
  'base/scratch.cc',
  'base/text.cc',
)
subdir('ops')
subdir('cpu')

runtime_system_deps = [dependency('threads')]
runtime_library = static_library('onnxplan_runtime', runtime_sources,
                                 dependencies: [kernels_dep, runtime_system_deps])
# The commands and tests use the runtime's own headers; apps see only the API.
runtime_dep = declare_dependency(link_with: runtime_library, dependencies: [kernels_dep, runtime_system_deps])
