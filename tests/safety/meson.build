plan_editor_dep = declare_dependency(
  sources: plan_schema,
  dependencies: runtime_dep,
  link_with: static_library('plan_editor', 'plan_editor.cc', plan_schema, dependencies: runtime_dep,
                            override_options: get_option('fuzz') ? [] : test_options),
)

safety_tests = executable(
  'safety_tests',
  files(
    'damage_test.cc',
    'float_mode_test.cc',
    'heap.cc',
    'nonsense_test.cc',
    'shortage_test.cc',
    'subject.cc',
    'threads_test.cc',
  ),
  cpp_args: kept_folder,
  cpp_pch: '../..' / standard_headers,
  dependencies: [doctest_dep, onnxplan_dep, plan_editor_dep],
  override_options: test_options,
)
# Under an emulator, only the floating-point mode is the processor's own matter.
test('safety', safety_tests, args: meson.is_cross_build() ? '--source-file=*float_mode*' : [], timeout: 300)
