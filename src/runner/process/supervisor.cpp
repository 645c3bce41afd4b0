#include "runner/process/supervisor.hpp"

#include <fcntl.h>
#include <sys/utsname.h>

#include <cerrno>
#include <cstring>

#include "base/system.hpp"
#include "runner/files.hpp"
#include "runner/process/dispatcher.hpp"
#include "runner/process/signals.hpp"
#include "runner/report/expectations.hpp"
#include "runner/report/kmsg.hpp"

namespace clmemtest {
namespace {

constexpr u32 timeouts_before_probe = 3;
constexpr double seconds_to_come_back = 5;  // a device may be in the middle of a reset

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
        tap_(options, dispatcher_.out(), journal_) {}

  ExitStatus run() {
    journal_.open(options_);
    if (options_.trace != nullptr) claim_file("--trace", options_.trace, O_RDWR);
    check_written_files(options_);
    const Earlier earlier = options_.resume ? journal_.read(options_, plan_) : Earlier{};
    if (earlier.has_seed && options_.seed_given && earlier.seed != options_.settings.seed) {
      refuse("--resume: '%s' is from seed %llu, not %llu", options_.output, earlier.seed,
             options_.settings.seed);
    }
    if (earlier.has_seed) options_.settings.seed = earlier.seed;
    const Result start = earlier.began ? resume(earlier) : begin();
    if (start.outcome != Outcome::pass) return give_up(start.why.c_str());
    device_ = start.device;
    if (earlier.running || earlier.failed) conclude_cut_off(earlier);

    // A resumed run has spent the share of the tests that are done.
    deadline_ = now() + options_.duration * (1 - static_cast<double>(tap_.totals().results) /
                                                     static_cast<double>(plan_.size()));
    while (tap_.totals().results < plan_.size()) {
      if (!going() || !take(plan_[tap_.totals().results])) return give_up("");
    }
    if (!earlier.ended) dispatcher_.driver_output().end_run(tap_);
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

  Result begin() {
    utsname system = {};
    uname(&system);
    tap_.begin(plan_.size());
    tap_.comment("clmemtest: ", CLMEMTEST_VERSION);
    tap_.comment("format: ", Word("%u", result_format).c_str());
    tap_.comment("seed: ", Word("%llu", options_.settings.seed).c_str());
    tap_.comment("", options_header(options_, plan_).c_str());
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
    return start;
  }

  // A failure that the earlier run saw stands, though the test might pass now.
  void conclude_cut_off(const Earlier& earlier) {
    const Planned& test = plan_[earlier.totals.results];
    failed_ = earlier.failed;
    if (earlier.running) {
      record(test, Outcome::crash,
             "the run ended during this test: the machine died, or the program was killed");
    } else {
      tap_.comment("fail: ", "this test had failed when the run was cut off");
    }
    // Its round is not known.
    Word rounds;
    if (options_.repeat != 1) rounds.add(" --repeat %llu", options_.repeat);
    if (options_.duration != 0)
      rounds.add(" --duration %.3g", options_.duration / static_cast<double>(plan_.size()));
    conclude(test, {}, rounds);
  }

  // Gives the test its result. False if the run was cut off first.
  bool take(const Planned& test) {
    failed_ = known_ = false;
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
      const Result result = going() && has_worker() ? execute(test) : Result{};
      if (!going() && !failed_) {
        tap_.comment("interrupted: ", test.row->name);
        return false;
      }
      kernel_log_.end_test(tap_);
      const u32 round = dead_.empty() ? dispatcher_.round() : 0;
      conclude(test, result, round != 0 ? Word(" --repeat %u", round + 1) : Word());
    }
    return true;
  }

  // Starts one if need be. If the device is lost, that fails the test, whatever is expected of it.
  bool has_worker() {
    if (!dispatcher_.started()) restart();
    if (timeouts_in_a_row_ == timeouts_before_probe && dead_.empty()) probe();
    if (dead_.empty()) return going();
    dispatcher_.stop();
    failed_ = true;
    return false;
  }

  void restart() {
    first_in_worker_ = nullptr;
    const auto hear = [&](Remark kind, const char* text) {
      if (kind == Remark::output) tap_.remark(kind, text);
    };
    Listener listener(hear);
    const double deadline = now() + seconds_to_come_back;
    for (u32 tries = 1;; sleep_for(0.25 * tries++)) {
      const Result start = perform({Task::restart}, listener);
      // With the device gone, the choice may fall on another one.
      const bool started = start.outcome == Outcome::pass;
      if (!going() || (started && start.device.identity == device_.identity)) return;
      dispatcher_.stop();
      if (now() < deadline) continue;
      tap_.comment("fail: the driver did not start again: ",
                   started ? "another device has taken this one's place" : start.why.c_str());
      dead_ = Line("the device is gone: the driver did not start again");
      return;
    }
  }

  void probe() {
    timeouts_in_a_row_ = 0;
    const auto hear = [&](Remark kind, const char* text) {
      tap_.remark(kind == Remark::failure ? Remark::detail : kind, text);
    };
    Listener listener(hear);
    const Result result = perform({Task::probe}, listener);
    if (result.outcome == Outcome::pass || !going()) return;
    dead_ = Line("the device is dead: after %u time-outs in a row it failed a 64-byte write and read",
                 timeouts_before_probe);
    tap_.comment("fail: ", dead_.c_str());
    if (!result.why.empty()) tap_.comment("detail: probing the device: ", result.why.c_str());
  }

  Result execute(const Planned& test) {
    const auto hear = [&](Remark kind, const char* text) {
      kind == Remark::failure ? record(test, Outcome::fail, text) : tap_.remark(kind, text);
    };
    Listener listener(hear);
    const double share = (deadline_ - now()) / static_cast<double>(plan_.size() - tap_.totals().results);
    const Result result = perform({Task::run, test.row, share > 0 ? share : 0}, listener);
    const bool lost = result.outcome == Outcome::crash || result.outcome == Outcome::timeout;
    if (lost && !result.why.empty()) record(test, result.outcome, result.why.c_str());
    if (result.outcome != Outcome::skip)
      timeouts_in_a_row_ = result.outcome == Outcome::timeout ? timeouts_in_a_row_ + 1 : 0;
    if (failed_ && first_in_worker_ != nullptr) {
      tap_.comment(
          "detail: ",
          Phrase(
              "the tests from %s on ran before it in this worker; if it passes alone, one of them spoils it",
              first_in_worker_)
              .c_str());
    }
    if (first_in_worker_ == nullptr) first_in_worker_ = test.row->name;
    if (options_.isolate || failed_ || known_ || dispatcher_.bloated()) dispatcher_.retire();
    return result;
  }

  // Each failure is held against the expectation by itself, so that a known one hides no other.
  void record(const Planned& test, Outcome outcome, const char* text) {
    (is_expected(test.expected, outcome) ? known_ : failed_) = true;
    tap_.comment(outcome == Outcome::crash     ? "crash: "
                 : outcome == Outcome::timeout ? "timeout: "
                                               : "fail: ",
                 text, true);
    if (!is_expected(test.expected, outcome) && test.expected != Expected::pass) {
      tap_.comment("detail: ", Phrase("the --expect file lists this test as %s, which is not how it failed",
                                      status_name(test.expected))
                                   .c_str());
    }
  }

  void conclude(const Planned& test, Result result, const Word& rounds) {
    const char* name = test.row->name;
    const bool spotless = !failed_ && !known_;
    if (spotless && result.outcome == Outcome::skip && test.required) {
      tap_.comment("fail: --require forbids this skip: ", result.why.c_str());
      failed_ = true;
    }
    if ((failed_ || known_) && dead_.empty()) tap_.comment("rerun: ", rerun_command(test, rounds).c_str());
    if (spotless && result.outcome == Outcome::pass && test.expected != Expected::pass &&
        test.expected != Expected::flake) {
      tap_.comment("fail: unexpected pass: the --expect file lists this test as ",
                   status_name(test.expected));
      failed_ = true;
    }
    const Mark mark = failed_                           ? Mark::fail
                      : known_                          ? Mark::known
                      : result.outcome == Outcome::skip ? Mark::skip
                                                        : Mark::pass;
    if (known_) result.why = Line("%s: %s", known_failure, status_name(test.expected));
    tap_.result(name, mark, result.why.c_str());
    kernel_log_.mark(name, mark == Mark::known ? known_failure : Totals::word(mark));
  }

  Line rerun_command(const Planned& test, const Word& rounds) const {
    Line command("%s%s", printable_shell_word(options_.program).c_str(),
                 conditions_text(options_, printable_shell_word).c_str());
    if (options_.device == nullptr) command.add(" --device %u", device_.index);
    command.add(" --seed %llu%s", options_.settings.seed, rounds.c_str());
    if (test.required) command.add(" --require %s", test.row->name);
    return command.add(" %s", test.row->name);
  }

  ExitStatus give_up(const char* cause) {
    dispatcher_.stop();
    journal_.mark_cut_off(failed_);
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
  double deadline_ = 0;
  u32 timeouts_in_a_row_ = 0;
  DeviceFound device_;
  Line dead_;
  const char* first_in_worker_ = nullptr;  // the first test that the current worker ran
  bool failed_ = false;                    // the latest test has failed in a way that no expectation covers
  bool known_ = false;                     // it has failed in one that is covered
};

}  // namespace

ExitStatus run_tests(Options& options) {
  check_written_files(options);
  return Supervisor(options).run();
}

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
