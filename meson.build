project('clmemtest', 'cpp',
  version: files('VERSION.txt'),
  meson_version: '>= 1.0.1',
  default_options: [
    'cpp_std=c++17', 'cpp_eh=none', 'cpp_rtti=false', 'optimization=s', 'debug=false', 'warning_level=2',
    'b_pch=false',  # not every vendor's compiler bears it
    # So that --buildtype=debug wins over those: Meson 1.12 needs a build type here, and Meson 1.0 needs it to come last.
    'buildtype=custom',
  ],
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

# A subproject does not get the default_options above, and a distribution's flags may undo them.
program_args = ['-fno-exceptions', '-fno-rtti']
program_link_args = ['-Wl,--gc-sections', '-Wl,-z,relro,-z,now', '-ldl']
if '-nostdlib++' not in get_option('cpp_link_args')
  program_link_args += ['-static-libstdc++', '-static-libgcc']
endif

opencl_library = get_option('opencl_library')
link_inputs = []
if opencl_library.endswith('.a')
  link_inputs += files(opencl_library)
  # Whole, because the calls after OpenCL 1.1 are weak references, and those pull no member out of an archive.
  program_link_args += ['-static', '-Wl,--whole-archive', meson.project_source_root() / opencl_library, '-Wl,--no-whole-archive']
elif opencl_library.contains('/')
  link_inputs += files(opencl_library)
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

# docs/building.md says what each of these is for. They give up symbols and PIE, which a parent project decides on.
small = get_option('optimization') == 's' and get_option('buildtype') != 'plain' and not meson.is_subproject()
if small
  size_args = ['-fomit-frame-pointer', '-fno-asynchronous-unwind-tables', '-fno-unwind-tables']
  size_args += cpp.get_supported_arguments('-Oz', '-fmerge-all-constants', '-fno-plt')
  # Ubuntu's GCC has these on by default, Debian's not. Flags of the user's own have the last word.
  if cpp.get_id() == 'gcc' and get_option('cpp_args').length() == 0
    size_args += cpp.get_supported_arguments(
      '-fno-stack-protector', '-fno-stack-clash-protection', '-fcf-protection=none', '-U_FORTIFY_SOURCE',
    )
  endif
  # All of the program must then lie within 1 MiB; see src/base/large.hpp.
  is_alone = kernel_binary.length() == 0 and not opencl_library.endswith('.a') and get_option('b_sanitize') == 'none'
  if cpp.get_id() == 'gcc' and host_machine.cpu_family() == 'aarch64' and is_alone
    size_args += '-mcmodel=tiny'
  elif cpp.get_id() == 'gcc' and host_machine.cpu_family() == 'x86_64'
    size_args += '-malign-data=abi'
  endif
  # With GNU ld, Clang needs a plug-in for this that is often not installed.
  if cpp.get_id() == 'gcc' or cpp.get_linker_id() == 'ld.lld'
    size_args += '-flto'
  endif
  program_args += size_args
  program_link_args += size_args + ['-s']
  if cpp.get_id() == 'gcc'
    program_link_args += '-flto-partition=one'
    # Inlined there, a function's locals widen the caller's frame, and each access to it takes more bytes.
    program_args += '-fno-inline-functions-called-once'
  elif cpp.get_id() == 'clang'
    program_args += ['-Xclang', '-Oz']  # zig turns a plain -Oz into -Os
    if host_machine.cpu_family() == 'x86_64'
      program_args += '-fno-jump-tables'  # 8 bytes for each entry
      program_link_args += '-Wl,--hash-style=gnu'
    endif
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

# Each script says what it mends.
if cpp.get_linker_id() == 'ld.bfd' and not opencl_library.endswith('.a')
  family = host_machine.cpu_family()
  ld_version = run_command(cpp.cmd_array(), '-Wl,--version', check: true).stdout().split('\n')[0].split()[-1]
  if family == 'riscv64' or (family == 'aarch64' and small and ld_version.version_compare('>= 2.39'))
    link_inputs += files(f'cross/relro-@family@.ld')
    program_link_args += ['-T', meson.project_source_root() / f'cross/relro-@family@.ld']
  endif
endif

subdir('src')
subdir('kernels')

host_parts = get_option('host_parts')
data_folder = get_option('datadir') / 'clmemtest'

# Next to the program, where users' scripts look for it.
custom_target(
  input: embedded[1],
  output: 'clmemtest-kernels.cl',
  command: ['cp', '@INPUT@', '@OUTPUT@'],
  build_by_default: true,
  install: host_parts,
  install_dir: data_folder,
)

clmemtest = executable('clmemtest', sources, embedded[0],
  include_directories: includes,
  cpp_args: program_args,
  cpp_pch: meson.is_subproject() ? [] : 'src/suites/pch/precompiled.hpp',
  dependencies: dependency('threads'),
  link_args: program_link_args,
  link_depends: link_inputs,
  override_options: ['cpp_std=c++17'],
  install: true,
)
meson.override_find_program('clmemtest', clmemtest)

install_man('docs/clmemtest.1')
install_subdir('tests/expectations', install_dir: data_folder)

if host_parts
  # Python follows the link, and finds the package next to the launcher.
  tools_folder = get_option('prefix') / data_folder / 'tools'
  install_data('tools/board', install_dir: tools_folder)
  install_subdir('tools/board_tool', install_dir: tools_folder, exclude_directories: '__pycache__')
  launcher = run_command(python, '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
    tools_folder / 'board', get_option('prefix') / get_option('bindir'),
    check: true,
  )
  install_symlink('clmemtest-board', pointing_to: launcher.stdout().strip(), install_dir: get_option('bindir'))
  install_man('docs/clmemtest-board.1')

  manual_folder = get_option('datadir') / 'doc/clmemtest'
  install_data('README.md', 'CHANGELOG.md', install_dir: manual_folder)
  install_subdir('docs', install_dir: manual_folder, exclude_files: ['clmemtest.1', 'clmemtest-board.1'])
endif

# `meson dist` runs the tests to judge the archive, not this machine's driver. Only its build folder's name gives it away.
if get_option('test_driver') and not meson.global_build_root().endswith('/meson-private/dist-build')
  test('clmemtest', clmemtest, protocol: 'tap', timeout: 0)
else
  test('starts', clmemtest, args: '--list')
endif

if get_option('tests')
  subdir('tests')
endif
