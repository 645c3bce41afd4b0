portable_kernels = []
foreach name : ['pattern', 'buffer', 'image'] + suite_kernels
  portable_kernels += files(name + '.cl')
endforeach
embed_args = kernel_binary.length() == 0 ? [] : ['--binary', kernel_binary]
foreach name : later_suite_kernels
  embed_args += ['--later', files(name + '.cl')]
endforeach

embedded = custom_target(
  input: portable_kernels,
  output: ['embedded.hpp', 'clmemtest-kernels.cl'],
  command: [python, files('../tools/embed.py'), '@OUTPUT@', '@INPUT@', embed_args],
)
