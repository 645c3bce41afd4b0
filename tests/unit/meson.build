# The tests link the program's own objects, so that nothing is compiled twice but the code below.
program_objects = static_library('program_objects', objects: clmemtest.extract_all_objects(recursive: true))

# The code that parses input or computes addresses is compiled again with sanitizers, and takes the place of the
# program's objects for it.
sanitizers = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']
sanitized = static_library('sanitized', base_sources,
  files(
    '../../src/cl/formats.cpp',
    '../../src/runner/records/case_table.cpp',
    '../../src/runner/records/output_line.cpp',
    '../../src/runner/report/result_reader.cpp',
    '../../src/runner/report/stored_fields.cpp',
    '../../src/runner/report/trait_lines.cpp',
    '../../src/runner/selection/expectation_line.cpp',
    '../../src/runner/selection/expectations.cpp',
  ),
  include_directories: includes,
  cpp_args: sanitizers,
)

gtest = dependency('gtest')
base_tests = static_library('base_tests', 'main.cpp', 'data_test.cpp', 'plumbing_test.cpp',
  include_directories: includes,
  dependencies: gtest,
)
# These do little work, and compile much faster without optimization.
runner_tests = static_library('runner_tests',
  'diagnosis/diagnosis_test.cpp',
  'diagnosis/traits_test.cpp',
  'runner/fakes.cpp',
  'runner/schedule_test.cpp',
  'runner/selection_test.cpp',
  'runner/stored_results_test.cpp',
  include_directories: includes,
  dependencies: gtest,
  cpp_args: '-DSTORED_FORMATS="@0@"'.format(meson.project_source_root() / 'tests/formats'),
  override_options: 'optimization=0',
)

system_libraries = [dependency('threads'), cpp.find_library('dl')]
executable('unit',
  link_whole: [sanitized, base_tests, runner_tests],
  link_with: program_objects,
  dependencies: [gtest, system_libraries],
  link_args: sanitizers,
)
# For QEMU, under which the sanitizers do not work.
executable('unit_plain',
  link_whole: base_tests,
  link_with: program_objects,
  dependencies: [gtest, system_libraries],
)
executable('print_expectations', 'print_expectations.cpp',
  include_directories: includes,
  link_whole: sanitized,
  link_with: program_objects,
  dependencies: system_libraries,
  link_args: sanitizers,
)
