kernel_tests = executable(
  'kernel_tests',
  units['tests/kernels'],
  dependencies: [doctest_dep, runtime_dep],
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
