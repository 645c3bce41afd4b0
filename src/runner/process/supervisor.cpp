#include "runner/process/supervisor.hpp"

#include <sys/utsname.h>

#include <cerrno>
#include <cstring>

#include "base/system.hpp"
#include "runner/process/dispatcher.hpp"
#include "runner/process/signals.hpp"
#include "runner/report/expectations.hpp"
#include "runner/report/kmsg.hpp"

namespace clmemtest {
namespace {

constexpr u32 timeouts_before_probe = 3;

// All that must be the same for a run to be resumed.
Line options_header(const Options& options, const Plan& plan) {
  u32 tests = 0;
  for (const Planned& test : plan) {
    const Phrase entry("%s %d %d\n", test.row->name, test.required ? 1 : 0, static_cast<int>(test.expected));
    tests = crc32(entry.c_str(), entry.size(), tests);
  }
  Line text("options: tests=%08x", tests);
  if (options.repeat != 1) text.add(" --repeat %llu", options.repeat);
  if (options.duration != 0) text.add(" --duration %.10g", options.duration);
  text.add("%s%s%s", options.fail_fast ? " --fail-fast" : "", options.isolate ? " --isolate" : "",
           options.lava ? " --lava" : "");
  return printable(text.add("%s", conditions_text(options).c_str()).c_str());
}

bool is_expected(Expected expected, Outcome outcome) {
  return expected == Expected::flake || expected == (outcome == Outcome::crash     ? Expected::crash
                                                     : outcome == Outcome::timeout ? Expected::timeout
                                                                                   : Expected::fail);
}

class Supervisor : Unique {
 public:
  explicit Supervisor(Options& options)
      : options_(options),
        plan_(make_plan(options)),
        dispatcher_(options),
        tap_(options, dispatcher_.out()) {}

  ExitStatus run() {
    const Line header = options_header(options_, plan_);
    const Earlier earlier = options_.resume ? read_journal(options_.output, plan_, header) : Earlier{};
    if (earlier.has_seed && options_.seed_given && earlier.seed != options_.settings.seed) {
      refuse("--resume: '%s' is from seed %llu, not %llu", options_.output, earlier.seed,
             options_.settings.seed);
    }
    if (earlier.has_seed) options_.settings.seed = earlier.seed;
    const Result start = earlier.began() ? resume(earlier) : begin(header);
    if (start.outcome != Outcome::pass) return give_up(start.why.c_str());

    // A resumed run has spent the share of the tests that are done.
    deadline_ = now() + options_.duration * (1 - static_cast<double>(tap_.totals().results) /
                                                     static_cast<double>(plan_.size()));
    while (tap_.totals().results < plan_.size()) {
      if (!going() || !take(plan_[tap_.totals().results])) return give_up("");
    }
    if (!earlier.ended) tap_.end();
    if (tap_.failed_to_write()) return give_up("");
    return tap_.totals().count(Mark::fail) != 0 ? test_failed : nothing_failed;
  }

 private:
  bool going() { return stop_signal() == 0 && tap_.trouble() == nullptr; }

  Result perform(const Task& task, Reporter& reporter) {
    const double start = now();
    return dispatcher_.perform(task, reporter, [&] {
      if (task.kind == Task::run) {
        const double seconds = now() - start;
        const u32 permille =
            task.seconds != 0 ? static_cast<u32>(min(1000, static_cast<u64>(1000 * seconds / task.seconds)))
                              : static_cast<u32>((1000ULL * dispatcher_.round() + dispatcher_.permille()) /
                                                 options_.repeat);
        kernel_log_.relay(tap_);
        tap_.progress(task.row->name, seconds, permille);
      }
      return going();
    });
  }

  Result open_kernel_log() {
    if (!options_.kmsg || kernel_log_.open()) return {};
    return {Outcome::fail, Line("--kmsg: cannot open /dev/kmsg: %s; run as root", strerror(errno))};
  }

  Result begin(const Line& options_header) {
    utsname system = {};
    uname(&system);
    tap_.begin(plan_.size());
    tap_.comment("clmemtest: ", CLMEMTEST_VERSION);
    tap_.comment("format: ", Word("%u", result_format).c_str());
    tap_.comment("seed: ", Word("%llu", options_.settings.seed).c_str());
    tap_.comment("", options_header.c_str());
    tap_.comment("kernel: ", Line("%s %s %s", system.sysname, system.release, system.machine).c_str());
    const Result log = open_kernel_log();
    return log.outcome != Outcome::pass ? log : perform({Task::start}, tap_);
  }

  // Nothing is printed or changed until the device is known to be the same.
  Result resume(const Earlier& earlier) {
    u32 identity = 0;
    const auto hear = [&](Remark kind, const char* text) {
      if (kind == Remark::header) add_to_identity(identity, printable(text).c_str());
      if (kind == Remark::detail) warn("%s", text);
    };
    Listener listener(hear);
    Result start = earlier.ended ? Result{} : open_kernel_log();
    if (start.outcome == Outcome::pass) start = perform({Task::start}, listener);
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
    if (earlier.running) {
      conclude(plan_[earlier.totals.results],
               {Outcome::crash,
                Line("the run ended during this test: the machine died, or the program was killed")});
    }
    return start;
  }

  // Gives the test its result. False if the run was cut off first.
  bool take(const Planned& test) {
    if (options_.fail_fast && tap_.totals().count(Mark::fail) != 0) {
      tap_.result(test.row->name, Mark::skip, "an earlier test failed (--fail-fast)");
    } else if (test.expected == Expected::skip) {
      tap_.result(test.row->name, Mark::skip, "listed as Skip in the --expect file");
    } else if (!dead_.empty()) {
      tap_.comment("fail: ", dead_.c_str());
      tap_.result(test.row->name, Mark::fail, "");
    } else {
      tap_.announce(test.row->name);
      kernel_log_.mark(test.row->name, "start");
      const Result result = going() ? execute(*test.row) : Result{};
      if (!going()) {
        tap_.comment("interrupted: ", test.row->name);
        return false;
      }
      kernel_log_.end_test(tap_);
      conclude(test, result);
      if (timeouts_in_a_row_ == timeouts_before_probe && tap_.totals().results < plan_.size()) probe();
    }
    return true;
  }

  Result perform_in_worker(const Task& task, Reporter& reporter) {
    Result start = dispatcher_.started() ? Result{} : perform({Task::restart}, reporter);
    if (start.outcome == Outcome::pass) return perform(task, reporter);
    start.why = Line("the driver did not start again: %s", start.why.c_str());
    return start;
  }

  Result execute(const Row& row) {
    bool failed = false;
    const auto hear = [&](Remark kind, const char* text) {
      failed = failed || kind == Remark::failure;
      tap_.remark(kind, text);
    };
    Listener listener(hear);
    const double share = (deadline_ - now()) / static_cast<double>(plan_.size() - tap_.totals().results);
    Result result = perform_in_worker({Task::run, &row, share > 0 ? share : 0}, listener);
    if (result.outcome != Outcome::skip)
      timeouts_in_a_row_ = result.outcome == Outcome::timeout ? timeouts_in_a_row_ + 1 : 0;
    // What went wrong first is the verdict; a driver may well crash while it is cleaned up after.
    if (failed) result.outcome = Outcome::fail;
    if (options_.isolate || (result.outcome != Outcome::pass && result.outcome != Outcome::skip))
      dispatcher_.retire();
    return result;
  }

  void probe() {
    timeouts_in_a_row_ = 0;
    const Result result = perform_in_worker({Task::probe}, tap_);
    if (result.outcome == Outcome::pass || !going()) return;
    dispatcher_.stop();
    dead_ = Line("the device is dead: after %u time-outs in a row it failed a 64-byte write and read",
                 timeouts_before_probe);
    if (!result.why.empty()) tap_.comment("note: probing the device: ", result.why.c_str());
  }

  void conclude(const Planned& test, Result result) {
    const char* name = test.row->name;
    if (result.outcome == Outcome::skip && test.required)
      result = {Outcome::fail, Line("--require forbids this skip: %s", result.why.c_str())};
    Mark mark = result.outcome == Outcome::skip ? Mark::skip : Mark::pass;
    if (result.outcome == Outcome::pass && test.expected != Expected::pass &&
        test.expected != Expected::flake) {
      tap_.comment("fail: ", Phrase("unexpected pass: the --expect file lists this test as %s",
                                    status_name(test.expected))
                                 .c_str());
      mark = Mark::fail;
    } else if (result.outcome != Outcome::pass && result.outcome != Outcome::skip) {
      mark = is_expected(test.expected, result.outcome) ? Mark::known : Mark::fail;
      explain_failure(test, result, mark);
      result.why = Line("%s: %s", known_failure, status_name(test.expected));
    }
    tap_.result(name, mark, result.why.c_str());
    kernel_log_.mark(name, mark == Mark::known ? known_failure : Totals::word(mark));
  }

  void explain_failure(const Planned& test, const Result& result, Mark mark) {
    const char* key = result.outcome == Outcome::crash     ? "crash: "
                      : result.outcome == Outcome::timeout ? "timeout: "
                                                           : "fail: ";
    if (!result.why.empty()) tap_.comment(key, result.why.c_str());
    if (mark == Mark::fail && test.expected != Expected::pass) {
      tap_.comment("detail: ", Phrase("the --expect file lists this test as %s, which is not how it failed",
                                      status_name(test.expected))
                                   .c_str());
    }
    Line command("%s%s --seed %llu", shell_word(options_.program).c_str(), conditions_text(options_).c_str(),
                 options_.settings.seed);
    if (dispatcher_.round() != 0) command.add(" --repeat %u", dispatcher_.round() + 1);
    if (test.required) command.add(" --require %s", test.row->name);
    tap_.comment("rerun: ", command.add(" %s", test.row->name).c_str());
  }

  ExitStatus give_up(const char* cause) {
    dispatcher_.stop();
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
  Tap tap_;
  KernelLog kernel_log_;
  double deadline_ = 0;
  u32 timeouts_in_a_row_ = 0;
  Line dead_;
};

}  // namespace

ExitStatus run_tests(Options& options) { return Supervisor(options).run(); }

ExitStatus list_devices(const Options& options) {
  Dispatcher dispatcher(options);
  const auto hear = [&](Remark kind, const char* text) {
    const Line line("%s\n", printable(text).c_str());
    kind == Remark::header ? void(write_unless_stopped(dispatcher.out(), line.c_str(), line.size()))
                           : warn("%s", text);
  };
  Listener listener(hear);
  const Result result = dispatcher.perform({Task::list_devices}, listener, [] { return stop_signal() == 0; });
  dispatcher.stop();
  if (stop_signal() != 0) die_of_stop_signal();
  if (result.outcome != Outcome::pass) warn("%s", result.why.c_str());
  return result.outcome == Outcome::pass ? nothing_failed : could_not_run;
}

}  // namespace clmemtest
