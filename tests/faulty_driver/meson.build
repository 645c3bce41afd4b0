shared_library('faulty_driver',
  'card.cpp', 'commands.cpp', 'device.cpp', 'driver.cpp', 'execute.cpp', 'mistakes.cpp', 'objects.cpp',
  'peers.cpp', 'recording.cpp', 'timing.cpp',
  include_directories: includes,
  dependencies: [dependency('threads'), cpp.find_library('dl', required: false)],
  gnu_symbol_visibility: 'hidden',
  link_args: ['-static-libstdc++', '-static-libgcc', '-Wl,--exclude-libs,ALL'],
  override_options: ['optimization=0'],
)

shared_library('xrt_memory', 'xrt_memory.cpp', dependencies: cpp.find_library('dl', required: false))
