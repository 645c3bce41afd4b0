# A real driver may need a newer libstdc++ than the system's, which must therefore not be loaded first.
own_runtime = ['-static-libstdc++', '-static-libgcc', '-Wl,--exclude-libs,ALL']

shared_library('faulty_driver',
  'card.cpp', 'commands.cpp', 'device.cpp', 'dram.cpp', 'driver.cpp', 'execute.cpp', 'mistakes.cpp', 'objects.cpp',
  'dependencies.cpp', 'depth_images.cpp', 'leaks.cpp',
  'caches.cpp', 'flight.cpp', 'misbehaviour.cpp', 'switches.cpp',
  'peers.cpp', 'recording.cpp', 'sub_buffers.cpp', 'timing.cpp',
  'immutable.cpp', 'imports.cpp', 'usm.cpp',
  'late_work.cpp', 'least_device.cpp', 'separate_memory.cpp',
  'arguments.cpp', 'compiler.cpp', 'resources.cpp', 'updates.cpp',
  'public/buffers.cpp', 'public/bugs.cpp', 'public/contexts.cpp', 'public/images.cpp',
  'public/kernel_arguments.cpp', 'public/queues.cpp', 'public/tracking.cpp',
  include_directories: includes,
  cpp_pch: meson.is_subproject() ? [] : 'pch/precompiled.hpp',
  dependencies: [dependency('threads'), cpp.find_library('dl', required: false)],
  gnu_symbol_visibility: 'hidden',
  link_args: own_runtime,
  override_options: ['optimization=0'],
)

shared_library('late_threads', 'late_threads.cpp', dependencies: cpp.find_library('dl', required: false))
shared_library('simulated_clock', 'simulated_clock.cpp',
  dependencies: [dependency('threads'), cpp.find_library('dl', required: false)],
  gnu_symbol_visibility: 'hidden',
  link_args: own_runtime,
)
shared_library('simulated_heap', 'simulated_heap.cpp', dependencies: cpp.find_library('dl', required: false))
shared_library('xrt_memory', 'xrt_memory.cpp', dependencies: cpp.find_library('dl', required: false))

# The faulty driver is preloaded with it, and has the one symbol that it lacks.
shared_module('as_loader', 'as_loader.cpp', include_directories: includes, override_options: ['optimization=0'])
