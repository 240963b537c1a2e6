subdir('plan')

# Only the headers are needed: the library is opened when a program asks for the target.
has_gles = (cpp.has_header('EGL/egl.h', required: get_option('gles')) and
            cpp.has_header('GLES3/gl31.h', required: get_option('gles')))

built_apart = ['runtime/api', 'runtime/api/boundary', 'runtime/base/formatting',
               has_gles ? 'runtime/gpu/without_gles' : 'runtime/gpu/gles']
system_folders = {'linux': ['linux', 'posix'], 'android': ['linux', 'posix'], 'darwin': ['apple', 'posix'],
                  'windows': ['windows']}
assert(host_machine.system() in system_folders, 'runtime/os has no branch for ' + host_machine.system())
foreach folder : ['apple', 'linux', 'posix', 'windows']
  built_apart += folder in system_folders[host_machine.system()] ? [] : ['runtime/os' / folder]
endforeach
# Opening and preparing a plan, and writing a GPU's kernels, take next to none of a program's time, and a third of the library's size.
runtime_units = []
compact_units = []
foreach folder, unit : units
  if folder.startswith('runtime/') and folder not in built_apart
    is_cold = folder.split('/')[1] in ['gpu', 'os', 'plan', 'schedule', 'session']
    compact_units += is_cold ? [unit] : []
    runtime_units += is_cold ? [] : [unit]
  endif
endforeach

# It sets fmt's options, so it must come before any precompiled header.
formatting_library = static_library('onnxplan_formatting', 'base/formatting/text.cc',
                                    cpp_args: [for_size, for_plans], include_directories: root_include)

runtime_system_deps = [dependency('threads'), cpp.find_library('dl', required: false)]
# Integer steps must round alike everywhere, so no multiply and add may become one instruction.
runtime_args = ['-ffp-contract=off', '-fopenmp-simd'] + for_plans
compact_args = for_size
if host_machine.cpu_family() == 'aarch64'  # The hot loops are in the kernels, which keep their padding.
  runtime_args += cpp.get_supported_arguments('-falign-functions=4', '-falign-jumps=4')
  # GCC does this by itself on x86. Backtraces come from the unwind tables.
  compact_args += for_size != [] and cpp.get_id() == 'gcc' ? ['-fomit-frame-pointer'] : []
endif
compact_library = static_library('onnxplan_compact', compact_units, plan_schema, cpp_args: [runtime_args, compact_args],
                                 dependencies: [kernels_dep, runtime_system_deps], cpp_pch: '..' / runtime_headers)
runtime_library = static_library('onnxplan_runtime', runtime_units, cpp_args: runtime_args,
                                 dependencies: [kernels_dep, runtime_system_deps],
                                 link_whole: [compact_library, formatting_library], cpp_pch: '..' / runtime_headers)
# The compiler and the tests use the runtime's own headers; apps see only the API.
runtime_dep = declare_dependency(link_with: runtime_library, dependencies: [kernels_dep, runtime_system_deps])
subdir('api')
