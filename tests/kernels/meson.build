kernel_tests = executable(
  'kernel_tests',
  files(
    'byte_panels_test.cc',
    'convolution_test.cc',
    'depthwise_test.cc',
    'fixtures.cc',
    'gemm_test.cc',
    'reductions_test.cc',
    'rows_test.cc',
    'unary_test.cc',
  ),
  dependencies: [doctest_dep, kernels_dep],
  override_options: test_options,
)
test('kernels', kernel_tests, timeout: 300)

foreach name, library : vector_libraries
  test('kernel symbols ' + name, find_program('check-symbols'), args: [library, name])
endforeach
foreach name, library : half_libraries
  test('kernel symbols ' + name, find_program('check-symbols'), args: [library, name])
endforeach
foreach name, library : integer_libraries
  test('integer kernel symbols ' + name, find_program('check-symbols'), args: [library, name])
endforeach
