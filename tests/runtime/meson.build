runtime_tests = executable(
  'runtime_tests',
  files(
    'batch_groups_test.cc',
    'control_flow_test.cc',
    'dim_test.cc',
    'element_type_test.cc',
    'executor_test.cc',
    'integer_ops_test.cc',
    'memory_test.cc',
    'program_sketch.cc',
    'state_test.cc',
    'thread_pool_test.cc',
  ),
  cpp_pch: '../..' / standard_headers,
  dependencies: [doctest_dep, runtime_dep],
  override_options: test_options,
)
test('runtime', runtime_tests, timeout: 300)
