compiler_tests = executable(
  'compiler_tests',
  files(
    'fusion_test.cc',
    'layout_test.cc',
    'pass_manager_test.cc',
    'quantization_test.cc',
    'random_arithmetic.cc',
    'random_graph.cc',
    'random_graphs_test.cc',
    'random_layers.cc',
    'random_movement.cc',
    'random_quantized_test.cc',
    'recognition_test.cc',
    'simplification_test.cc',
    'test_graph.cc',
  ),
  cpp_pch: '../..' / standard_headers,
  dependencies: [doctest_dep, compiler_dep],
  override_options: test_options,
)
test('compiler', compiler_tests, timeout: 300)
