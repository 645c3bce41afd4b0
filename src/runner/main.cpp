#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>

#include "base/system.hpp"
#include "runner/diagnosis/features.hpp"
#include "runner/options/files.hpp"
#include "runner/process/supervisor.hpp"

namespace clmemtest {
namespace {

constexpr u64 least_stack = MiB;

ExitStatus print(const char* text) {
  return write_all(STDOUT_FILENO, text, strlen(text)) ? nothing_failed : could_not_run;
}

ExitStatus list_tests(const Options& options, const Plan& plan) {
  bool written = true;
  const auto print_line = [&](const Line& line) {
    written = written && print(line.c_str()) == nothing_failed;
  };
  for (const PlannedTest& test : plan) {
    if (has_pattern_for_cases(options)) {
      list_selected_cases(options, *test.row,
                          [&](const char* name) { print_line(Line("%s/%s\n", test.name, name)); });
    } else {
      print_line(Line("%-42s %s\n", test.name, test.row->purpose));
    }
  }
  return written ? nothing_failed : could_not_run;
}

ExitStatus list_traits() {
  bool written = true;
  const auto print_line = [&](const Line& line) {
    written = written && print(line.c_str()) == nothing_failed;
  };
  for (const Feature& feature : all_features()) {
    print_line(Line("feature %-22s %s\n", feature.name,
                    feature.traits.empty() ? "the memory itself" : traits_text(feature.traits, " ").c_str()));
  }
  for (size_t i = 0; i < trait_count; ++i) {
    const auto trait = static_cast<Trait>(i);
    print_line(Line("trait   %-22s %s\n", trait_name(trait).c_str(), trait_meaning(trait)));
  }
  return written ? nothing_failed : could_not_run;
}

void read_exclusions(Options& options) {
  for (const char* name : options.without) {
    if (Line why; !add_exclusion(name, options.exclusions, why)) refuse("--without: %s", why.c_str());
  }
}

// Refuses a bad selection or a bad --expect file.
Plan read_selection(const Options& options, Expectations& expectations) {
  const auto print_warning = [](const char* text) { warn("warning: %s", text); };
  Plan plan;
  Line error;
  if (!make_plan(options, all_tests(), plan, error, print_warning)) refuse("%s", error.c_str());
  for (const char* path : options.expect) {
    if (!expectations.add_file(path, all_tests(), error)) refuse("%s", error.c_str());
  }
  expectations.check_names(all_tests(), print_warning);
  return plan;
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
  // A pipe or the --output file must not land on a closed stdin or stderr.
  for (const int fd : {STDIN_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  static Expectations expectations;
  read_exclusions(options);
  switch (options.action) {
    case Options::list_traits: return list_traits();
    case Options::help: return print(help_text());
    case Options::version: return print("clmemtest " CLMEMTEST_VERSION "\n");
    case Options::list: return list_tests(options, read_selection(options, expectations));
    case Options::list_devices:
      return has_enough_stack() ? list_devices(options, expectations) : could_not_run;
    default:
      if (!has_enough_stack()) return could_not_run;
      check_written_files(options);
      return run_tests(options, expectations, read_selection(options, expectations));
  }
}

}  // namespace
}  // namespace clmemtest

int main(int argc, char** argv) {
  clmemtest::Options options = clmemtest::parse_options(argc, argv);
  // Not exit(): with --no-fork that would run the driver's own exit handlers, which may crash or hang.
  _exit(clmemtest::act(options));
}
