project('clmemtest', 'cpp',
  version: files('VERSION.txt'),
  meson_version: '>= 1.0.1',
  default_options: [
    'cpp_std=c++17', 'cpp_eh=none', 'cpp_rtti=false', 'optimization=s', 'debug=false', 'warning_level=2',
    'b_pie=true',
    'b_pch=false',  # some vendors' compilers fail on precompiled headers
    # This lets --buildtype=debug override the optimization above. Meson 1.12 needs a build type in this list, and
    # Meson 1.0 needs it to come last.
    'buildtype=custom',
  ],
)

cpp = meson.get_compiler('cpp')
fs = import('fs')
python = find_program('python3', native: true)

add_project_arguments(
  '-DCLMEMTEST_VERSION="@0@"'.format(meson.project_version()),
  '-fno-threadsafe-statics',  # the guards would need the C++ runtime
  '-ffunction-sections', '-fdata-sections',  # so that the linker drops the code that -Dfamilies leaves unused
  language: 'cpp',
)

# The OpenCL headers suit every target, but the other headers in the same folder may not. So the compiler gets a
# folder that has only a link to CL/.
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

# These repeat default_options, which a subproject does not get and which a distribution's flags may undo.
program_args = ['-fno-exceptions', '-fno-rtti']
program_link_args = ['-Wl,--gc-sections', '-Wl,-z,relro,-z,now', '-ldl']
if '-nostdlib++' not in get_option('cpp_link_args')
  program_link_args += ['-static-libstdc++', '-static-libgcc']
endif

opencl_library = get_option('opencl_library')
fully_static = opencl_library.endswith('.a')
link_inputs = []
if fully_static
  link_inputs += files(opencl_library)
  # The whole archive is linked, because the functions after OpenCL 1.1 are weak references, which do not pull
  # members out of an archive.
  program_link_args += ['-static', '-Wl,--whole-archive', meson.project_source_root() / opencl_library, '-Wl,--no-whole-archive']
elif opencl_library.contains('/')
  link_inputs += files(opencl_library)
  # Link the library by its file name alone. Otherwise one without a soname would leave its path in the program.
  run_command('ln', '-sf', meson.project_source_root() / opencl_library, meson.project_build_root(), check: true)
  # The libraries that it needs in turn may exist only on the board.
  program_link_args += [fs.name(opencl_library), '-Wl,--allow-shlib-undefined']
elif opencl_library != ''
  cpp.find_library(opencl_library)
  program_link_args += '-l' + opencl_library
endif
# The name goes into a header, so that changing the option recompiles only one file.
configure_file(
  output: 'linked_library.hpp',
  configuration: opencl_library == '' ? {} : {'CLMEMTEST_LINKED_LIBRARY': '"@0@"'.format(fs.name(opencl_library))},
)

# Harden and strip the program as a distribution would. With --buildtype=plain or in a subproject, the packager's or
# the parent's flags decide instead.
if get_option('buildtype') != 'plain' and not meson.is_subproject()
  user_args = ' '.join(get_option('cpp_args'))
  if not user_args.contains('stack-protector')
    program_args += cpp.get_supported_arguments('-fstack-protector-strong', '-fstack-clash-protection')
  endif
  if not user_args.contains('_FORTIFY_SOURCE') and get_option('optimization') != '0'
    program_args += ['-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2']
  endif
  if not get_option('debug')
    # The program throws nothing, so without symbols it has no use for unwind tables either.
    program_args += ['-fno-asynchronous-unwind-tables', '-fno-unwind-tables']
    program_link_args += '-s'
  endif
endif

# The script says which fault of the linker it works around.
if host_machine.cpu_family() == 'riscv64' and cpp.get_linker_id() == 'ld.bfd' and not fully_static
  link_inputs += files('cross/relro-riscv64.ld')
  program_link_args += ['-T', meson.project_source_root() / 'cross/relro-riscv64.ld']
endif

subdir('src')
subdir('kernels')

host_parts = get_option('host_parts')
data_folder = get_option('datadir') / 'clmemtest'

# Copy the kernel source next to the program, where users' scripts look for it.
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
  pie: get_option('b_pie') and not fully_static,  # a vendor's archive need not be position-independent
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

# `meson dist` runs the tests to check the archive, so they must not depend on this machine's driver. The name of the
# build folder is the only sign that it is running.
if get_option('test_driver') and not meson.global_build_root().endswith('/meson-private/dist-build')
  test('clmemtest', clmemtest, protocol: 'tap', timeout: 0)
else
  test('starts', clmemtest, args: '--list')
endif

if get_option('tests')
  subdir('tests')
endif
