#include "runner/process/supervisor.hpp"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/system.hpp"
#include "runner/files.hpp"
#include "runner/process/signals.hpp"
#include "runner/process/test_runner.hpp"

namespace clmemtest {
namespace {

class Supervisor : NonCopyable {
 public:
  explicit Supervisor(Options& options)
      : options_(options),
        plan_(make_plan(options)),
        dispatcher_(options),
        tap_(options, dispatcher_.out(), journal_),
        judge_(options, tap_),
        runner_(options, dispatcher_, tap_, judge_, kernel_log_) {}

  ExitStatus run() {
    journal_.open(options_);
    if (options_.trace != nullptr)
      options_.trace_fd = claim_file("--trace", options_.trace, O_WRONLY | O_APPEND);
    check_written_files(options_);
    const Earlier earlier = options_.resume ? journal_.read(options_, plan_) : Earlier{};
    if (earlier.has_seed && options_.seed_given && earlier.seed != options_.settings.seed) {
      refuse("--resume: '%s' is from seed %llu, not %llu", options_.output, earlier.seed,
             options_.settings.seed);
    }
    if (earlier.has_seed) options_.settings.seed = earlier.seed;
    open_trace(earlier.began);
    const Result start = earlier.began ? resume(earlier) : begin();
    if (start.outcome != Outcome::pass) return give_up(start.why.c_str());
    if (earlier.running || earlier.failed) conclude_cut_off(earlier);

    if (options_.duration != 0 && !earlier.ended) plan_duration();
    while (tap_.totals().results < plan_.size()) {
      if (!runner_.going() || !take(plan_[tap_.totals().results])) return give_up("");
    }
    if (!earlier.ended) {
      dispatcher_.driver_output().end_run([&](const Message& message) { pass_on(message); });
      tap_.end(Line("%s%s", judge_.command().c_str(), rounds_text(options_.duration).c_str()).c_str());
    }
    dispatcher_.stop();
    trace("end");
    if (tap_.failed_to_write()) return give_up("");
    return tap_.totals().count(Mark::fail) != 0 ? test_failed : nothing_failed;
  }

 private:
  void pass_on(const Message& message) { tap_.remark(message.remark_kind, message.text()); }

  // For a rerun of a failure whose round is not known.
  Word rounds_text(double seconds) const {
    Word text;
    if (options_.repeat != 1) text.add(" --repeat %llu", options_.repeat);
    return seconds != 0 ? text.add(" --duration %.0f", seconds < 1 ? 1 : seconds) : text;
  }

  // A resumed run adds to its trace.
  void open_trace(bool resumed) {
    if (options_.trace == nullptr) return;
    if (!resumed && ftruncate(options_.trace_fd, 0) != 0 && errno != EINVAL)
      refuse("--trace: cannot write '%s': %s", options_.trace, strerror(errno));
    trace_to(options_.trace_fd);
    if (lseek(options_.trace_fd, 0, SEEK_END) <= 0) trace("clmemtest trace 1");
  }

  Result open_kernel_log() {
    if (!options_.kmsg || kernel_log_.open()) return {};
    return {Outcome::fail, Line("--kmsg: cannot open /dev/kmsg: %s; run as root", strerror(errno))};
  }

  Result begin() {
    utsname system = {};
    uname(&system);
    tap_.begin(plan_.size());
    const auto header = [&](const Line& line) {
      tap_.comment("", line.c_str());
      trace("about %s", line.c_str());
    };
    header(Line("clmemtest: " CLMEMTEST_VERSION));
    header(Line("format: %u", result_format));
    header(Line("seed: %llu", options_.settings.seed));
    header(options_header(options_, plan_));
    header(Line("kernel: %s %s %s", system.sysname, system.release, system.machine));
    const Result log = open_kernel_log();
    return log.outcome != Outcome::pass ? log
                                        : runner_.start([&](const Message& message) { pass_on(message); });
  }

  // Nothing is printed or changed until the device is known to be the same.
  Result resume(const Earlier& earlier) {
    u32 identity = 0;
    const auto hear = [&](const Message& message) {
      if (message.is(Remark::header)) add_to_identity(identity, printable(message.text()).c_str());
      if (message.is(Remark::detail)) warn("%s", message.text());
    };
    Result start = earlier.ended ? Result{} : open_kernel_log();
    if (start.outcome == Outcome::pass) start = runner_.start(hear);
    if (start.outcome != Outcome::pass) {
      tap_.repeat(earlier);
      return start;
    }
    if (identity != earlier.identity) {
      dispatcher_.stop();
      refuse("--resume: '%s' is from another device or driver", options_.output);
    }
    tap_.resume(earlier);
    if (!earlier.ended) tap_.comment("resumed: ", Word("after %u results", earlier.totals.results).c_str());
    return start;
  }

  // Only tests that run get a share of --duration. A resumed run has spent the shares of those that are done.
  void plan_duration() {
    const double start = now();
    for (size_t i = plan_.size(); i-- > 0;) {
      // What any other test leaves of its share goes to those after it.
      const Task::Kind kind = shares_from_[i + 1] == 0 && i != 0 ? Task::look : Task::count;
      const bool runs = plan_[i].expected != Expected::skip && runner_.has_cases(*plan_[i].row, kind);
      shares_from_[i] = shares_from_[i + 1] + (runs ? 1 : 0);
    }
    deadline_ = start + options_.duration * shares_from_[tap_.totals().results] /
                            static_cast<double>(max(1, shares_from_[0]));
  }

  // A failure that the earlier run saw stands, though the test might pass now.
  void conclude_cut_off(const Earlier& earlier) {
    const Planned& test = plan_[earlier.totals.results];
    judge_.begin(test);
    judge_.set_rounds(rounds_text(options_.duration / static_cast<double>(plan_.size())));
    if (earlier.failed) judge_.fail();
    if (earlier.running) {
      const Rule rule =
          class_of(test.row->rule) == FindingClass::validation ? test.row->rule : Rule::legal_call_survives;
      const CaseReport report = {"all", Outcome::crash, rule, CallId::none, Restart::none, false, 0};
      judge_.failure(report, "the run ended during this test: the machine died, or the program was killed");
      judge_.finding(report);
    } else {
      judge_.broken("this test had failed when the run was cut off");
    }
    conclude_as_failed();
  }

  void conclude_as_failed() {
    Result result;  // as a constant it would take 1 KiB of the file
    result.outcome = Outcome::fail;
    judge_.conclude(result, 0);
  }

  // Gives the test its result. False if the run was cut off first.
  bool take(const Planned& test) {
    const char* name = test.row->name;
    judge_.begin(test);
    if (options_.fail_fast && tap_.totals().count(Mark::fail) != 0) {
      judge_.leave_out("an earlier test failed (--fail-fast)");
    } else if (test.expected == Expected::skip) {
      judge_.leave_out(listed_as_skip);
    } else if (runner_.device_lost() != nullptr) {
      judge_.broken(runner_.device_lost());
      conclude_as_failed();
    } else {
      tap_.announce(name);
      kernel_log_.mark(name, "start");
      const double start = now();
      const double share =
          (deadline_ - start) / static_cast<double>(max(1, shares_from_[tap_.totals().results]));
      const Result result = runner_.run(*test.row, share > 0 ? share : 0);
      if (!runner_.going() && !judge_.failed()) {
        tap_.comment("interrupted: ", name);
        return false;
      }
      kernel_log_.end_test(tap_);
      const Mark mark = judge_.conclude(result, now() - start);
      kernel_log_.mark(name, mark == Mark::known ? known_failure : Totals::word(mark));
    }
    return true;
  }

  ExitStatus give_up(const char* cause) {
    dispatcher_.stop();
    journal_.mark_cut_off(judge_.failed());
    if (stop_signal() != 0) {
      tap_.bail_out(Word("stopped by signal %d", stop_signal()).c_str());
      die_of_stop_signal();
    }
    const Line why("%s", tap_.trouble() != nullptr ? tap_.trouble() : cause);
    if (tap_.trouble() != nullptr) warn("%s", why.c_str());
    tap_.bail_out(why.c_str());
    return could_not_run;
  }

  Options& options_;
  Plan plan_;
  Dispatcher dispatcher_;
  Journal journal_;
  Tap tap_;
  KernelLog kernel_log_;
  Judge judge_;
  TestRunner runner_;
  double deadline_ = 0;
  u32 shares_from_[most_tests + 1] = {};  // how many tests run, from this one on
};

}  // namespace

ExitStatus run_tests(Options& options) {
  check_written_files(options);
  static Supervisor supervisor(options);  // too large for a small stack
  return supervisor.run();
}

ExitStatus list_devices(const Options& options) {
  static Dispatcher dispatcher(options);
  const auto hear = [&](const Message& message) {
    const Line line("%s\n", printable(message.text()).c_str());
    message.is(Remark::header) ? void(write_unless_stopped(dispatcher.out(), line.c_str(), line.size()))
                               : warn("%s", message.text());
  };
  const Result result = dispatcher.perform({Task::list_devices}, hear, [] { return stop_signal() == 0; });
  dispatcher.stop();
  if (stop_signal() != 0) die_of_stop_signal();
  if (result.outcome != Outcome::pass) warn("%s", result.why.c_str());
  return result.outcome == Outcome::pass ? nothing_failed : could_not_run;
}

}  // namespace clmemtest
