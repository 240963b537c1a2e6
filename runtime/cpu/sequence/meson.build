runtime_sources += files(
  'attention.cc',
  'fourier.cc',
  'recurrent.cc',
)
