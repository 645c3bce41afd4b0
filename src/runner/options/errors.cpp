#include "runner/options/errors.hpp"

#include <unistd.h>

#include "base/system.hpp"

namespace clmemtest {
namespace {

void print_error(const char* format, va_list arguments) {
  Line text;
  text.add_list(format, arguments);
  const Line line("clmemtest: %s\n", printable(text.c_str()).c_str());
  write_all(STDERR_FILENO, line.c_str(), line.size());
}

}  // namespace

void warn(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_error(format, arguments);
  va_end(arguments);
}

void refuse(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_error(format, arguments);
  va_end(arguments);
  _exit(bad_usage);
}

}  // namespace clmemtest
