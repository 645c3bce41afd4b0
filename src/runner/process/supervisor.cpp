#include "runner/process/supervisor.hpp"

#include <sys/mman.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/system.hpp"
#include "runner/diagnosis/coverage.hpp"
#include "runner/diagnosis/diagnosis.hpp"
#include "runner/options/files.hpp"
#include "runner/process/chosen_worker.hpp"
#include "runner/process/kernel_log.hpp"
#include "runner/process/output.hpp"
#include "runner/process/signals.hpp"
#include "runner/process/trace_file.hpp"
#include "runner/report/result_reader.hpp"
#include "runner/report/resume.hpp"
#include "runner/worker/device_speed.hpp"
#include "runner/worker/kernel_file.hpp"
#include "runner/worker/last_calls.hpp"

namespace clmemtest {
namespace {

constexpr size_t longest_list_of_avoided = 650;

class SystemClock final : public Clock {
 public:
  double now() const override { return clmemtest::now(); }
  void sleep(double seconds) override { sleep_for(seconds); }
};

// The text of the `inputs` line: checksums of the files that decide what the device does.
Line describe_inputs(const WorkerSetup& setup) {
  Line text;
  const auto add = [&](const char* name, Span<const u8> bytes) {
    if (bytes.size() != 0)
      text.add("%s%s=%08x", text.empty() ? "" : " ", name, crc32(bytes.begin(), bytes.size()));
  };
  // The worker reports a bitstream that cannot be read.
  if (Span<const u8> image; setup.options.bitstream != nullptr && map_file(setup.options.bitstream, image)) {
    add("bitstream", image);
    munmap(const_cast<u8*>(image.begin()), image.size());
  }
  add("kernel-binary", setup.kernel_binary);
  return text;
}

// These are large and start as all zeros, so in static storage only the parts that are used cost memory.
struct Tables {
  CaseTable cases;
  Evidence evidence;
  FaultFinder faults;
};

class Supervisor final : NonCopyable, RunMonitor {
 public:
  Supervisor(Options& options, const Expectations& expectations, const Plan& plan, Tables& tables)
      : options_(options),
        expectations_(expectations),
        plan_(plan),
        run_options_(describe_run(options, plan, expectations)),
        tables_(tables),
        setup_{options, expectations, chosen_kernel_binary(options)},
        worker_(setup_),
        output_(options, worker_.stdout_fd(), file_),
        diagnosis_(tables.evidence, tables.faults),
        writer_(output_, diagnosis_, tables.evidence.calls(), options.lava),
        judge_(options, expectations, tables.cases, writer_),
        workers_(options, worker_.get(), clock_, *this, judge_, output_),
        plan_runner_(options, expectations, workers_, clock_, *this, judge_, writer_),
        progress_(options, clock_, output_, output_.status_line()) {}

  ExitStatus run();

 private:
  void open_files();
  void read_stored_run();
  TaskResult start_driver(OnMessage on_message);
  TaskResult begin_new_run();
  TaskResult resume_stored_run();
  void print_header(Key key, const char* text);
  void print_stored_lines(u64 planned_tests);
  void choose_bulk_size();
  void steer_sequences(const Row& row);
  void list_tests_left_out(RunFacts& facts) const;
  void print_summary();
  [[noreturn]] void refuse_to_resume(const Line& problem);
  ExitStatus bail_out(const char* cause);

  bool may_go_on() override;
  void while_waiting() override;
  void test_started(const char* test) override;
  void before_result() override { kernel_log_.end_test(output_); }
  void test_ended(const char* test, TestStatus status) override;

  Options& options_;
  const Expectations& expectations_;
  Plan plan_;
  u64 planned_results_ = plan_.size();
  RunOptions run_options_;
  Tables& tables_;
  StoredRun stored_;        // empty without --resume
  bool has_begun_ = false;  // whether any test has started, in this process or an earlier one

  SystemClock clock_;
  WorkerSetup setup_;
  ChosenWorker worker_;
  ResultFile file_;
  Output output_;
  KernelLog kernel_log_;
  Diagnosis diagnosis_;
  ResultWriter writer_;
  Judge judge_;
  WorkerManager workers_;
  PlanRunner plan_runner_;
  ProgressDisplay progress_;
};

ExitStatus Supervisor::run() {
  open_files();
  if (options_.resume) read_stored_run();
  has_begun_ = stored_.has_begun;
  const TaskResult start = stored_.has_begun ? resume_stored_run() : begin_new_run();
  if (!start.succeeded()) return bail_out(start.why.c_str());

  if (!stored_.has_begun) choose_bulk_size();

  if (!stored_.has_ended) {
    judge_.explainer().set_command(rerun_command(options_, workers_.device().index));
    if (!plan_runner_.run(plan_, stored_.unfinished)) return bail_out("");
    print_summary();
    writer_.run_ended();
  }
  worker_.get().stop();
  trace("end");
  if (output_.error() != nullptr) return bail_out("");
  return writer_.totals().count(TestStatus::fail) != 0 ? test_failed : nothing_failed;
}

void Supervisor::open_files() {
  if (options_.output != nullptr) file_.open(options_.output, options_.resume);
  if (options_.trace != nullptr) setup_.trace_fd = open_trace(options_);
  check_written_files(options_);
}

void Supervisor::refuse_to_resume(const Line& problem) {
  worker_.get().stop();
  refuse("--resume: '%s' %s", options_.output, problem.c_str());
}

void Supervisor::read_stored_run() {
  Line problem;
  if (!read_results(file_.contents(), tables_.cases, tables_.evidence.calls(), diagnosis_, stored_,
                    problem) ||
      !has_same_options(stored_, options_, run_options_, all_tests(), problem))
    refuse_to_resume(problem);
  if (stored_.has_seed) options_.settings.seed = stored_.seed;
  if (stored_.has_begun && !options_.memory_given) options_.settings.bulk_size = stored_.bulk_size;
}

TaskResult Supervisor::start_driver(OnMessage on_message) {
  if (options_.kmsg && !stored_.has_ended && !kernel_log_.open())
    return {TaskEnd::completed, Outcome::fail,
            Line("--kmsg: cannot open /dev/kmsg: %s; run as root", strerror(errno))};
  return workers_.start(on_message);
}

void Supervisor::print_header(Key key, const char* text) {
  output_.print(key, text);
  trace_header_line(key, text);
}

TaskResult Supervisor::begin_new_run() {
  if (options_.trace != nullptr) begin_trace(options_.trace, setup_.trace_fd, false);
  file_.start_anew();
  output_.print(Key::tap_version, "13");
  output_.print(Key::plan, Word("%llu", planned_results_).c_str());
  print_header(Key::clmemtest, CLMEMTEST_VERSION);
  print_header(Key::format, Word("%u", result_format).c_str());
  print_header(Key::seed, Word("%llu", options_.settings.seed).c_str());
  print_header(Key::options,
               Line("tests=%08x%s", run_options_.tests_checksum, run_options_.text.c_str()).c_str());
  // Only a file that can be resumed is worth reading a large bitstream for.
  const Line inputs = options_.output != nullptr ? describe_inputs(setup_) : Line();
  if (!inputs.empty()) print_header(Key::inputs, inputs.c_str());
  utsname system = {};
  uname(&system);
  print_header(Key::kernel, Line("%s %s %s", system.sysname, system.release, system.machine).c_str());

  return start_driver([&](const Message& message) {
    const char* text = message.text.c_str();
    if (message.kind == Message::header) output_.print(message.key, text);
    if (message.kind == Message::driver_output) output_.print(Key::output, text);
    // These explain the `Bail out!` that follows them.
    if (message.kind == Message::detail) output_.print({Key::detail, text, Audience::always});
  });
}

void Supervisor::print_stored_lines(u64 planned_tests) {
  for_each_stored_line(stored_, planned_tests,
                       [&](const OutputLine& line) { output_.write_to_stdout(line); });
}

// The result file stays as it is until the device is known to be the same.
TaskResult Supervisor::resume_stored_run() {
  plan_ = plan_to_resume(stored_, options_, plan_, all_tests());
  planned_results_ = count_planned_results(stored_, plan_);
  writer_.continue_after(stored_.totals);

  // The end of the case that killed the board goes into the trace before the new worker starts.
  if (options_.trace != nullptr) begin_trace(options_.trace, setup_.trace_fd, true);
  if (stored_.unfinished.died) trace_lost_worker(failure_of_dead_machine(plan_[0]), dead_machine_message);

  DeviceIdentity identity;
  const TaskResult start = start_driver([&](const Message& message) {
    if (message.kind == Message::header)
      add_to_identity(identity, message.key, printable(message.text.c_str()).c_str());
    if (message.kind == Message::detail) warn("%s", message.text.c_str());
  });
  if (!start.succeeded()) {
    print_stored_lines(planned_results_);
    return start;
  }
  if (Line problem; !has_same_device(stored_, identity, describe_inputs(setup_).c_str(), problem))
    refuse_to_resume(problem);
  if (stored_.format < 3 && !stored_.has_ended &&
      (options_.bitstream != nullptr || options_.kernel_binary != nullptr))
    warn(
        "warning: version %s did not record the contents of --bitstream and --kernel-binary, so they cannot "
        "be compared",
        stored_.version.c_str());

  if (!stored_.has_ended)
    file_.go_on_after(
        [&](ResultFile::VisitLine visit) { for_each_stored_line(stored_, planned_results_, visit); });
  print_stored_lines(planned_results_);
  if (!stored_.has_ended)
    output_.print(Key::resumed, Word("after %u results", stored_.totals.results()).c_str());
  return start;
}

// With --duration the size does not decide how long the run takes.
void Supervisor::choose_bulk_size() {
  const bool has_bulk_work =
      std::any_of(plan_.begin(), plan_.end(), [](const PlannedTest& test) { return test.row->needs.bulk; });
  if (options_.memory_given || options_.duration != 0 || !has_bulk_work) return;
  Settings& settings = options_.settings;
  Line why;
  const double rate = workers_.time_device(why);
  settings.bulk_size = rate != 0 ? bulk_size_for(rate, settings.quick) : settings.memory_limit();
  Line text("%lluM, ", settings.bulk_size / MiB);
  if (rate == 0) {
    text.add("as the device could not be timed: %s", why.c_str());
  } else if (settings.limits_bulk()) {
    text.add("limited by the device's speed (%.2g GB/s); --max-memory or --full lifts that", rate);
  } else {
    text.add("the whole budget");
  }
  print_header(Key::bulk, text.c_str());
}

// Random sequences go around the faults that --expect lists and those found so far, to get to others.
void Supervisor::steer_sequences(const Row& row) {
  Avoided avoided;
  size_t length = 0;
  const auto avoid = [&](const Traits& traits) {
    const auto covers = [&](const Traits& other) { return traits.has_all(other); };
    if (avoided.full() || std::any_of(avoided.begin(), avoided.end(), covers)) return;
    // The command that repeats a sequence names them all, and has to fit on a line.
    const size_t longer = length + without_option(traits).size();
    if (longer > longest_list_of_avoided) return;
    length = longer;
    avoided.add(traits);
  };
  expectations_.for_each_fault(avoid, row.needs.looks_for_leaks);
  diagnosis_.for_each_fault_to_avoid(avoid, row.needs.looks_for_leaks);
  workers_.set_avoided(avoided);
  judge_.explainer().set_avoided({avoided.begin(), avoided.size()});
}

// What --quick leaves out does not count: it is only more of what it runs.
void Supervisor::list_tests_left_out(RunFacts& facts) const {
  const bool quick = options_.settings.quick;
  const bool stopped_early = options_.fail_fast && writer_.totals().count(TestStatus::fail) != 0;
  for (const Row* row : all_tests()) {
    if (quick && !row->needs.in_quick_run) continue;
    bool in_full =
        !stopped_early && !expectations_.of_test(row->name).is_skip() &&
        std::any_of(plan_.begin(), plan_.end(), [&](const PlannedTest& test) { return test.row == row; });
    if (in_full) in_full = selects_every_case(options_, *row);
    if (!in_full) facts.tests_left_out.add(row->name);
  }
}

void Supervisor::print_summary() {
  worker_.process().report_repeated_output(
      [&](const Message& message) { output_.print(Key::output, message.text.c_str()); });
  const DeviceFound& device = workers_.device();
  RunFacts facts;
  facts.rerun_command = rerun_command(options_, device.index);
  facts.rerun_command.add("%s", rounds_text(options_.repeat, options_.duration).c_str());
  facts.quick = options_.settings.quick;
  facts.reach_is_unproven = device.reach_is_unproven || (stored_.has_begun && stored_.reach_is_unproven);
  facts.global_memory = device.global_memory;
  facts.memory_limit = options_.settings.memory_limit();
  if (options_.settings.limits_bulk()) facts.bulk_size = options_.settings.bulk_size;
  if (stored_.has_begun) facts.oldest_format = stored_.format;
  facts.checks_allocations = !options_.settings.no_fill;
  facts.version = device.version;
  facts.capabilities = device.capabilities;
  for (const Traits& traits : options_.exclusions) {
    if (traits.size() == 1) facts.ruled_out |= traits;
  }
  list_tests_left_out(facts);
  print_coverage(device.offer, tables_.evidence.calls(), options_.uncovered, output_);
  diagnosis_.print(facts, output_);
}

// Leaves a file that can be resumed.
ExitStatus Supervisor::bail_out(const char* cause) {
  worker_.get().stop();
  file_.mark_as_cut_off(judge_.has_new_failure());
  output_.check_stdout();
  const Line error("%s", output_.error() != nullptr ? output_.error() : "");
  // Only a run that could not start has its `Bail out!` in the file too.
  if (has_begun_ || stop_signal() != 0 || !error.empty()) file_.finish();
  if (stop_signal() != 0) {
    output_.print(Key::bail_out, Word("stopped by signal %d", stop_signal()).c_str());
    die_of_stop_signal();
  }
  output_.print(Key::bail_out, error.empty() ? cause : error.c_str());
  if (!error.empty()) warn("%s", error.c_str());
  return could_not_run;
}

bool Supervisor::may_go_on() {
  const int trace_error = worker_.get().shared().status.calls.trace_error;
  if (trace_error != 0 && options_.trace != nullptr) output_.note_write_error(options_.trace, trace_error);
  output_.check_stdout();
  return stop_signal() == 0 && output_.error() == nullptr;
}

void Supervisor::while_waiting() {
  const Progress progress = plan_runner_.progress();
  if (progress.test == nullptr) return;
  kernel_log_.relay(output_);
  progress_.update(writer_.totals(), planned_results_, progress);
}

void Supervisor::test_started(const char* test) {
  has_begun_ = true;
  kernel_log_.mark(test, "start");
  for (const Row* row : all_tests()) {
    if (row->needs.random_sequences && strcmp(row->name, test) == 0) steer_sequences(*row);
  }
  progress_.test_started();
  // With --no-fork nothing ever waits.
  progress_.update(writer_.totals(), planned_results_, {test});
}

void Supervisor::test_ended(const char* test, TestStatus status) {
  kernel_log_.mark(test, status == TestStatus::known_failure ? wording::known_failure : tap_word(status));
}

}  // namespace

// These objects are static because a board's stack may be too small for them.
ExitStatus run_tests(Options& options, const Expectations& expectations, const Plan& plan) {
  static Tables tables;
  static Supervisor supervisor(options, expectations, plan, tables);
  return supervisor.run();
}

ExitStatus list_devices(const Options& options, const Expectations& expectations) {
  const WorkerSetup setup{options, expectations};
  static ChosenWorker worker(setup);
  const auto on_message = [&](const Message& message) {
    if (message.kind != Message::header) return warn("%s", message.text.c_str());
    const Line line("%s\n", printable(message.text.c_str()).c_str());
    write_unless_stopped(worker.stdout_fd(), line.c_str(), line.size());
  };
  const TaskResult result =
      worker.get().perform({Task::list_devices}, on_message, [] { return stop_signal() == 0; });
  worker.get().stop();
  if (stop_signal() != 0) die_of_stop_signal();
  if (!result.succeeded()) warn("%s", result.why.c_str());
  return result.succeeded() ? nothing_failed : could_not_run;
}

}  // namespace clmemtest
