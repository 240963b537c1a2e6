plan_schema = custom_target(
  'plan_schema',
  input: 'plan.fbs',
  output: 'plan_generated.h',
  command: [find_program('flatc', native: true), '--cpp', '-o', '@OUTDIR@', '@INPUT@'],
)

runtime_sources += files(
  'annotations.cc',
  'check_program.cc',
  'header.cc',
  'plan.cc',
  'program.cc',
  'read_table.cc',
)
