project(
  'onnxplan',
  ['cpp', 'c'],
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'c_std=c11', 'buildtype=custom', 'optimization=2', 'debug=false',
                    'warning_level=2', 'cpp_eh=default', 'cpp_rtti=true', 'pkgconfig.relocatable=true'],
)

cpp = meson.get_compiler('cpp')
root_include = include_directories('.')
# Meson takes these only as paths from the target's folder.
runtime_headers = 'scripts/pch/runtime_headers.h'
compiler_headers = 'scripts/pch/compiler_headers.h'

# One section a function lets the linker drop whatever an app never calls.
add_project_arguments('-ffunction-sections', '-fdata-sections', '-fvisibility=hidden', '-fno-math-errno',
                      '-Wno-missing-field-initializers',
                      cpp.get_supported_arguments('-Wno-psabi', '-Wno-subobject-linkage'), language: 'cpp')
if host_machine.cpu_family() == 'arm'
  add_project_arguments(cpp.get_supported_arguments('-mfp16-format=ieee'), language: 'cpp')
endif
add_project_link_arguments(cpp.get_supported_link_arguments('-Wl,--gc-sections'), language: 'cpp')

if get_option('fuzz')
  # Tracing comparisons would slow every kernel's loops, and the mutators know the numbers that matter.
  add_project_arguments('-fsanitize=fuzzer-no-link', '-fno-sanitize-coverage=trace-cmp', '-fno-sanitize-recover=all',
                        '-gline-tables-only', '-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION', language: 'cpp')
endif

for_size = get_option('optimization') in ['2', '3'] ? ['-Os'] : []

plans = get_option('plans')
# For all but the kernels, which stay as they were tuned.
for_plans = []
if plans != []
  assert(not get_option('compiler') and not get_option('tests'), '-Dplans needs -Dcompiler=false, and no tests')
  # Given as files, they configure the build again when they change.
  contents = run_command(find_program('python3', native: true), files('scripts/plan_contents.py', plans),
                         check: false)
  assert(contents.returncode() == 0, contents.stderr())
  kept = contents.stdout().strip() + (get_option('keep_gpu') ? ' gpu' : '')
  message('Keeping only:', kept)
  add_project_arguments('-DONNXPLAN_KEPT=" @0@ "'.format(kept), '-DFMT_USE_INT128=0', language: 'cpp')
  for_plans = for_size + ['-fno-rtti']
  if for_size != [] and cpp.get_id() == 'gcc'
    # Fat objects also serve an archiver that lacks GCC's plugin. Saving registers in one place shortens the unwind tables.
    for_plans += ['-flto', '-ffat-lto-objects', '-fomit-frame-pointer', '-fno-shrink-wrap']
    add_project_link_arguments('-flto', '-flto-partition=one', '-Wno-psabi', language: 'cpp')
  endif
endif

subdir('scripts/units')
subdir('kernels')
subdir('runtime')
if get_option('compiler')
  subdir('compiler')
  subdir('onnx_import')
  subdir('compiler_api')
endif
if get_option('libraries')
  subdir('packaging')
endif
reads_onnx = get_option('compiler') and get_option('onnx')
if get_option('commands')
  subdir('tools')
endif
if get_option('python')
  assert(reads_onnx and get_option('commands'), 'the Python package needs the compiler, -Donnx=true and the commands')
  subdir('python')
endif
if reads_onnx and get_option('commands') and get_option('libraries') and get_option('media') and not meson.is_subproject()
  subdir('samples')
endif
if get_option('tests')
  assert(get_option('commands') and get_option('onnx') and get_option('libraries'),
         'the tests need -Dcommands=true, -Donnx=true and -Dlibraries=true')
  subdir('tests')
endif
