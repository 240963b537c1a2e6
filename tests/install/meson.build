# test_install.py builds these outside the checkout. Here they only meet the compiler's warnings and the linter.
static_library('install_apps',
               files('app/build_graph.c', 'app/compile_model.cc', 'app/no_exceptions.cc', 'app/plain.c'),
               include_directories: api_include, override_options: test_options + ['cpp_eh=none'])
