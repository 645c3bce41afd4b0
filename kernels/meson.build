embed_args = kernel_binary.length() == 0 ? [] : ['--binary', kernel_binary]
embedded = custom_target(
  input: files('pattern.cl', 'buffer.cl', 'image.cl', 'pixels.cl'),
  output: ['embedded.hpp', 'clmemtest-kernels.cl'],
  command: [python, files('../tools/embed.py'), '@OUTPUT@', '@INPUT@', embed_args],
)
