#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>

#include "base/system.hpp"
#include "harness/check/run.hpp"
#include "runner/plan.hpp"
#include "runner/process/supervisor.hpp"

namespace clmemtest {
namespace {

constexpr u64 least_stack = MiB;

ExitStatus print(const char* text) {
  return write_all(STDOUT_FILENO, text, strlen(text)) ? nothing_failed : could_not_run;
}

ExitStatus list_tests(const Options& options) {
  bool written = true;
  for (const Planned& test : make_plan(options)) {
    const Row& row = *test.row;
    const auto print_case = [&](const char* name) {
      if (selects_case(options, row.name, name))
        written = written && print(Line("%s/%s\n", row.name, name).c_str()) == nothing_failed;
    };
    if (names_cases(options)) {
      list_cases(row, print_case, options.settings.quick);
    } else {
      written = written && print(Line("%-42s %s\n", row.name, row.purpose).c_str()) == nothing_failed;
    }
  }
  return written ? nothing_failed : could_not_run;
}

// The limit also holds for the worker and the driver's threads, and their crashes would be blamed on the
// driver.
bool has_enough_stack() {
  rlimit stack{};
  if (getrlimit(RLIMIT_STACK, &stack) != 0 || stack.rlim_cur >= least_stack) return true;
  warn("the stack is limited to %s, and the tests need %s; try ulimit -s 8192",
       size_text(stack.rlim_cur).c_str(), size_text(least_stack).c_str());
  return false;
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
    case Options::list_devices: return has_enough_stack() ? list_devices(options) : could_not_run;
    default: return has_enough_stack() ? run_tests(options) : could_not_run;
  }
}

}  // namespace
}  // namespace clmemtest

int main(int argc, char** argv) {
  clmemtest::Options options = clmemtest::parse_options(argc, argv);
  // Not exit(): with --no-fork that would run the driver's own exit handlers, which may crash or hang.
  _exit(clmemtest::act(options));
}
