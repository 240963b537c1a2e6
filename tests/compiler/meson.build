compiler_tests = executable(
  'compiler_tests',
  units['tests/compiler'],
  dependencies: [doctest_dep, compiler_dep],
  override_options: test_options,
)
test('compiler', compiler_tests, timeout: 300)
