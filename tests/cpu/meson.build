cpu_tests = executable(
  'cpu_tests',
  files('byte_elements_test.cc', 'byte_layers_test.cc', 'elements_test.cc', 'half_test.cc', 'images_test.cc',
        'layers_test.cc', 'trial.cc'),
  dependencies: [doctest_dep, runtime_dep],
  cpp_pch: '../..' / standard_headers,
  override_options: test_options,
)
test('cpu', cpu_tests, timeout: 300)
