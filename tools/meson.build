# One source file each for CLI11, spdlog and nlohmann-json. They are slow to optimize and take no time to run.
# All are header-only, so the commands load no further libraries and cross-build with the host's packages.
plumbing_library = static_library(
  'onnxplan_plumbing',
  files('arguments.cc', 'console/console.cc', 'console/progress.cc', 'console/table.cc',
        'run/reports_json.cc'),
  cpp_args: ['-DFMT_HEADER_ONLY', '-DONNXPLAN_VERSION="@0@"'.format(meson.project_version())],
  dependencies: runtime_dep,
  override_options: ['optimization=1'],
)

files_sources = files(
  'files/input_array.cc',
  'files/list_file.cc',
  'files/netpbm.cc',
  'files/npy.cc',
  'files/picture.cc',
  'files/picture_recipe.cc',
  'files/resampling.cc',
)
files_dep = declare_dependency(
  link_with: static_library('onnxplan_files', files_sources, dependencies: runtime_dep),
  dependencies: runtime_dep,
)

# Relocating the sanitizers' tables would be half of each start, and the tests start the commands thousands of times.
command_link_args = get_option('b_sanitize') == 'none' ? [] : ['-no-pie']

executable(
  'onnxrun',
  files(
    'onnxrun.cc',
    'run/devices.cc',
    'run/info.cc',
    'run/inputs.cc',
    'run/outputs.cc',
    'run/profile.cc',
    'run/reports_text.cc',
    'run/timing.cc',
  ),
  dependencies: files_dep,
  cpp_pch: '..' / standard_headers,
  link_with: plumbing_library,
  link_args: command_link_args,
  install: true,
)

if get_option('compiler')
  executable(
    'onnxc',
    files('compile/eight_bits.cc', 'compile/half.cc', 'compile/find_samples.cc', 'compile/sample_files.cc', 'onnxc.cc'),
    dependencies: [import_dep, files_dep],
    cpp_pch: '..' / standard_headers,
    link_with: plumbing_library,
    link_args: command_link_args,
    install: true,
  )
  executable('operators-page', 'operators_page.cc', dependencies: import_dep)
endif
