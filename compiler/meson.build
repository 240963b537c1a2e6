compiler_sources = files(
  'compile.cc',
  'graph/builder.cc',
  'graph/evaluate.cc',
  'graph/graph.cc',
  'graph/inference.cc',
  'graph/symbolic_entries.cc',
  'graph/to_program.cc',
  'plan_writer.cc',
)

compiler_library = static_library('onnxplan_compiler', compiler_sources, plan_schema, dependencies: runtime_dep)
  'graph/dump.cc',
  'graph/verify.cc',
)

subdir('mutators')

compiler_library = static_library('onnxplan_compiler', compiler_sources, dependencies: runtime_dep)
compiler_dep = declare_dependency(link_with: compiler_library, dependencies: runtime_dep)
