cpu_tests = executable(
  'cpu_tests',
  units['tests/cpu'],
  dependencies: [doctest_dep, runtime_dep],
  override_options: test_options,
)
test('cpu', cpu_tests, timeout: 300)
