# None of these options may reach onnxplan's own sources.
project('app', 'c', 'cpp', default_options: ['cpp_std=c++17', 'cpp_eh=none', 'cpp_rtti=false', 'warning_level=3',
                                             'werror=true'])

onnxplan = dependency('onnxplan', default_options: ['compiler=false', 'commands=false'])
executable('no_exceptions', 'no_exceptions.cc', dependencies: onnxplan)
executable('plain', 'plain.c', dependencies: dependency('onnxplan', static: true))
