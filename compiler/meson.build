compiler_sources = files(
  'compile.cc',
)

compiler_library = static_library('onnxplan_compiler', compiler_sources, dependencies: runtime_dep)
compiler_dep = declare_dependency(link_with: compiler_library, dependencies: runtime_dep)
