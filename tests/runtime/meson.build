runtime_tests = executable(
  'runtime_tests',
  files(
    'batch_groups_test.cc',
    'control_flow_test.cc',
    'dim_test.cc',
    'element_type_test.cc',
    'executor_test.cc',
    'half_range_test.cc',
    'integer_ops_test.cc',
    'memory_test.cc',
    'process_test.cc',
    'program_sketch.cc',
    'state_test.cc',
    'thread_pool_test.cc',
  ),
  cpp_pch: '../..' / standard_headers,
  dependencies: [doctest_dep, runtime_dep],
  override_options: test_options,
)
# QEMU 7.2 aborts when a forked child starts a thread.
test('runtime', runtime_tests, args: meson.is_cross_build() ? '--test-case-exclude=a forked child*' : [], timeout: 300)
