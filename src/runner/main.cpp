#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "base/system.hpp"
#include "runner/plan.hpp"
#include "runner/process/supervisor.hpp"

namespace clmemtest {
namespace {

ExitStatus print(const char* text) {
  return write_all(STDOUT_FILENO, text, strlen(text)) ? nothing_failed : could_not_run;
}

ExitStatus list_tests(const Options& options) {
  Text<64 * KiB> text;
  for (const Planned& test : make_plan(options)) text.add("%-42s %s\n", test.row->name, test.row->purpose);
  return print(text.c_str());
}

ExitStatus act(Options& options) {
  if (fcntl(STDOUT_FILENO, F_GETFD) < 0) {
    warn("stdout is closed");
    return could_not_run;
  }
  // A pipe or the journal must not land on a closed stdin or stderr.
  for (const int fd : {STDIN_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  switch (options.action) {
    case Options::help: return print(help_text());
    case Options::version: return print("clmemtest " CLMEMTEST_VERSION "\n");
    case Options::list: return list_tests(options);
    case Options::list_devices: return list_devices(options);
    default: return run_tests(options);
  }
}

}  // namespace
}  // namespace clmemtest

int main(int argc, char** argv) {
  clmemtest::Options options = clmemtest::parse_options(argc, argv);
  // Not exit(): with --no-fork that would run the driver's own exit handlers, which may crash or hang.
  _exit(clmemtest::act(options));
}
