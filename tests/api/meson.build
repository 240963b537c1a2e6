executable(
  'player',
  files('allocations.cc', 'player.cc'),
  dependencies: [onnxplan_dep, files_dep],
  override_options: test_options,
)

if get_option('compiler')
  api_tests = executable(
    'api_tests',
    files(
      'allocation_test.cc',
      'allocations.cc',
      'builder_test.cc',
      'compiler_test.cc',
      'executor_test.cc',
      'options_test.cc',
      'plain_c.c',
      'plan_test.cc',
      'plans.cc',
      'sharing_test.cc',
      'stream_test.cc',
    ),
    c_args: '-Wpedantic',
    cpp_args: '-DSAMPLE_MODEL="@0@"'.format(meson.project_source_root() / 'samples/fashion/model.onnx'),
    dependencies: [doctest_dep, shared_deps['onnxplan-compiler'], shared_deps['onnxplan-onnx'], import_dep],
    cpp_pch: '../..' / standard_headers,
    override_options: test_options,
  )
  test('api', api_tests)
  executable('build-case', 'build_case.cc', dependencies: shared_deps['onnxplan-compiler'],
             override_options: test_options)
endif
