project('clmemtest', 'cpp',
  version: '0.1.0',
  meson_version: '>= 1.0.1',
  default_options: ['cpp_std=c++17', 'cpp_eh=none', 'cpp_rtti=false', 'optimization=s', 'debug=false', 'warning_level=2'],
)

cpp = meson.get_compiler('cpp')
fs = import('fs')
python = find_program('python3', native: true)

add_project_arguments(
  '-DCLMEMTEST_VERSION="@0@"'.format(meson.project_version()),
  '-fno-threadsafe-statics', '-ffunction-sections', '-fdata-sections',
  language: 'cpp',
)

# The OpenCL headers suit every target, but the headers next to them do not: show the compiler only CL/.
opencl_headers = get_option('opencl_headers')
if opencl_headers == '' and not cpp.has_header('CL/cl.h')
  opencl_headers = '/usr/include'
endif
if opencl_headers != ''
  if not fs.is_file(opencl_headers / 'CL/cl.h')
    error('There is no CL/cl.h in', opencl_headers + '. Install OpenCL-Headers, or set -Dopencl_headers=FOLDER.')
  endif
  headers_view = meson.project_build_root() / 'opencl-headers'
  run_command('mkdir', '-p', headers_view, check: true)
  run_command('ln', '-sfn', meson.project_source_root() / opencl_headers / 'CL', headers_view / 'CL', check: true)
  add_project_arguments('-isystem' + headers_view, language: 'cpp')
endif

# A relative path starts at the top of the source tree.
kernel_binary = get_option('kernel_binary') == '' ? [] : files(get_option('kernel_binary'))

program_args = []
program_link_args = ['-Wl,--gc-sections', '-ldl']
if cpp.get_id() == 'gcc'
  program_link_args += ['-static-libstdc++', '-static-libgcc']
endif

opencl_library = get_option('opencl_library')
opencl_file = []
if opencl_library.endswith('.a')
  opencl_file = files(opencl_library)
  # Whole, because the calls after OpenCL 1.1 are weak references, and those pull no member out of an archive.
  program_link_args += ['-static', '-Wl,--whole-archive', meson.project_source_root() / opencl_library, '-Wl,--no-whole-archive']
elif opencl_library.contains('/')
  opencl_file = files(opencl_library)
  # By its name alone, or a library with no soname would leave this machine's path in the program.
  run_command('ln', '-sf', meson.project_source_root() / opencl_library, meson.project_build_root(), check: true)
  # What the library needs in turn may be on the board only.
  program_link_args += [fs.name(opencl_library), '-Wl,--allow-shlib-undefined']
elif opencl_library != ''
  cpp.find_library(opencl_library)
  program_link_args += '-l' + opencl_library
endif
# In a header, so that changing the option compiles one file again.
configure_file(
  output: 'linked_library.hpp',
  configuration: opencl_library == '' ? {} : {'CLMEMTEST_LINKED_LIBRARY': '"@0@"'.format(fs.name(opencl_library))},
)

# The program must fit in 384 KiB. docs/building.md says what each of these is for.
if get_option('optimization') == 's'
  size_args = ['-fomit-frame-pointer', '-fno-asynchronous-unwind-tables', '-fno-unwind-tables']
  size_args += cpp.get_supported_arguments('-Oz')
  # With GNU ld, Clang needs a plug-in for this that is often not installed.
  if cpp.get_id() == 'gcc' or cpp.get_linker_id() == 'ld.lld'
    size_args += '-flto'
  endif
  program_args += size_args
  program_link_args += size_args + ['-s', '-Wl,-z,norelro']
  if cpp.get_id() == 'gcc'
    program_link_args += '-flto-partition=one'
  elif cpp.get_id() == 'clang'
    program_args += ['-Xclang', '-Oz']  # zig turns a plain -Oz into -Os
  endif
  if cpp.get_linker_id() == 'ld.bfd'
    program_link_args += '-Wl,-z,noseparate-code'
  endif
  # Only position-independent code can see that a shared library lacks a call.
  links_shared_library = opencl_library != '' and not opencl_library.endswith('.a')
  if not (get_option('b_pie') or links_shared_library or host_machine.system() == 'android')
    program_link_args += ['-fno-pie', '-no-pie']
  endif
endif

subdir('src')
subdir('kernels')

# Next to the program, where users' scripts look for it.
custom_target(
  input: embedded[1],
  output: 'clmemtest-kernels.cl',
  command: ['cp', '@INPUT@', '@OUTPUT@'],
  build_by_default: true,
)

clmemtest = executable('clmemtest', sources, embedded[0],
  include_directories: includes,
  cpp_args: program_args,
  dependencies: dependency('threads'),
  link_args: program_link_args,
  link_depends: opencl_file,
  install: true,
)

install_man('docs/clmemtest.1')

test('clmemtest', clmemtest, protocol: 'tap', timeout: 0)

if get_option('tests')
  subdir('tests')
endif
