runtime_sources += files(
  'op_table.cc',
)
