compiler_sources = files(
  'compile.cc',
  'graph/builder.cc',
  'graph/copy.cc',
  'graph/drawing.cc',
  'graph/dump.cc',
  'graph/evaluate.cc',
  'graph/graph.cc',
  'graph/inference.cc',
  'graph/proven_sizes.cc',
  'graph/symbolic_entries.cc',
  'graph/to_program.cc',
  'graph/verify.cc',
  'picture_input.cc',
  'plan_writer.cc',
)

subdir('calibrate')
subdir('mutators')
subdir('quantize')

compiler_library = static_library('onnxplan_compiler', compiler_sources, plan_schema, dependencies: runtime_dep,
                                  cpp_pch: '..' / standard_headers)
compiler_dep = declare_dependency(link_with: compiler_library, dependencies: runtime_dep)
