runtime_sources += files(
  'attention/attention.cc',
  'indexing/gather.cc',
  'indexing/indices.cc',
  'movement/concat.cc',
  'movement/lists.cc',
  'movement/pad.cc',
  'movement/reshape.cc',
  'movement/slice.cc',
  'movement/transpose.cc',
  'op_table.cc',
  'reductions/reduce.cc',
)
