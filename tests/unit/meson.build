unit_sources = base_sources + files('../../src/cl/formats.cpp', 'data_test.cpp', 'plumbing_test.cpp')
sanitizers = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']

foreach name, flags : {'unit': [], 'unit_sanitized': sanitizers}
  executable(name, unit_sources,
    include_directories: includes,
    dependencies: [dependency('gtest', main: true), dependency('threads')],
    cpp_args: flags,
    link_args: flags,
  )
endforeach
