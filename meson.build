project('clmemtest', 'cpp',
  version: '0.1.0',
  meson_version: '>= 1.0.1',
  default_options: ['cpp_std=c++17', 'cpp_eh=none', 'cpp_rtti=false', 'buildtype=minsize', 'warning_level=2', 'strip=true'],
)

cpp = meson.get_compiler('cpp')

add_project_arguments(
  '-DCLMEMTEST_VERSION="@0@"'.format(meson.project_version()),
  '-fno-threadsafe-statics', '-ffunction-sections', '-fdata-sections',
  language: 'cpp',
)
firmware_args = ['-fno-asynchronous-unwind-tables', '-fno-unwind-tables']

embed_args = get_option('kernel_binary') == '' ? [] : ['--binary', files(get_option('kernel_binary'))]
embedded = custom_target(
  input: files('tools/embed.py', 'kernels/pattern.cl', 'kernels/buffer.cl', 'kernels/image.cl'),
  output: ['embedded.hpp', 'clmemtest-kernels.cl'],
  command: [find_program('python3', native: true), '@INPUT0@', '@OUTPUT@', '@INPUT1@', '@INPUT2@', '@INPUT3@', embed_args],
  build_by_default: true,
)

subdir('src')

clmemtest = executable('clmemtest', sources, embedded[0],
  include_directories: includes,
  cpp_args: firmware_args,
  dependencies: [dependency('threads'), cpp.find_library('dl', required: false)],
  link_args: ['-Wl,--gc-sections', '-static-libstdc++', '-static-libgcc'],
  install: true,
)

if get_option('tests')
  subdir('tests')
endif
