// A run with no process and no driver: a worker that follows a script, a clock that moves only when told, and
// sinks that keep what they get.
#pragma once

#include <sys/mman.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runner/report/resume.hpp"
#include "runner/schedule/plan_runner.hpp"

namespace clmemtest {

using Strings = std::vector<std::string>;

Strings split(const std::string& text, char separator = ' ');
bool contains(const std::string& text, const std::string& part);
inline Span<const char> span_of(const std::string& text) { return {text.data(), text.size()}; }

// A large table that starts as all zeros. As in static storage, only the pages that are used cost time.
template <class T>
std::shared_ptr<T> zeroed() {
  void* pages = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return {static_cast<T*>(pages), [](T* table) { munmap(table, sizeof(T)); }};
}

// The tests `one`, `two`, `three` and `four` have the cases a, b and c, of which c is a variation. `many` has
// c0 to c19. `burn` runs its own rounds, and `slow` is no part of --quick; each has the one case `all`.
const Table& fake_table();

// Options, with the words that they point into.
struct CommandLine : NonCopyable {
  explicit CommandLine(const std::string& arguments);

  Strings words;
  Options options;
};

// How a case ends in the scripted worker. By default it passes.
struct Ending {
  Rule rule = Rule::none;  // it fails so, before any crash or time-out
  TaskEnd end = TaskEnd::completed;
  Restart restart = Restart::none;
  const char* skip_reason = nullptr;
  bool diagnosing = false;
  u32 steps = 0;
  Rule announced_rule = Rule::none;  // that of an illegal call or a policy, set before a crash
  ErrorMap errors = {};
  u64 own_rounds = 0;
  ResourceUse resource_use = {};
  Traits call = {};  // the traits of its one call
  bool steered = false;
};

constexpr Ending passes = {};
constexpr Ending wrong_data = {Rule::transfer_moves_bytes, TaskEnd::completed, Restart::before_next_test};
constexpr Ending overruns = {Rule::writes_stay_inside, TaskEnd::completed, Restart::before_next_case};
constexpr Ending refused = {Rule::legal_call_succeeds};
constexpr Ending accepts_illegal = {Rule::range_is_checked, TaskEnd::completed, Restart::before_next_test};
constexpr Ending crashes = {Rule::none, TaskEnd::crashed};
constexpr Ending hangs = {Rule::none, TaskEnd::timed_out};
constexpr Ending is_interrupted = {Rule::none, TaskEnd::interrupted};
constexpr Ending wrong_data_then_crashes = {Rule::transfer_moves_bytes, TaskEnd::crashed};
constexpr Ending skips = {Rule::none, TaskEnd::completed, Restart::none, "too large"};

class FakeClock final : public Clock {
 public:
  double now() const override { return time; }
  void sleep(double seconds) override { time += seconds; }

  double time = 1000;
};

class FakeMonitor final : public RunMonitor {
 public:
  bool may_go_on() override { return !is_stopped; }
  void while_waiting() override {}
  void test_started(const char* /*test*/) override {}
  void before_result() override {}
  void test_ended(const char* /*test*/, TestStatus /*status*/) override {}

  bool is_stopped = false;
};

class Lines final : public LineSink {
 public:
  void write(const OutputLine& line) override;
  // What follows the key, for each line that has it.
  Strings with(Key key) const;

  std::string text;
  Strings durable;
};

// Keeps each record as a line of text. A failure takes back the pass that it replaces.
class Records final : public RecordSink {
 public:
  void case_ended(const CaseResult& result) override;
  void measured(const char* test, const Measure& measure) override;
  void cases_not_run(const CasesNotRun& cases) override;
  void passed_unexpectedly(const UnexpectedPass& pass) override;
  void test_ended(const TestResult& result) override;

  Strings sorted() const;
  CallStore& calls() { return *calls_; }

  Strings all;
  Strings statuses;  // pass, fail, skip or known, for each test
  std::map<std::string, std::string> calls_by_case;

 private:
  std::shared_ptr<CallStore> calls_ = zeroed<CallStore>();
};

// It treats tasks as Executor does. Each case takes one second.
class ScriptedWorker final : public Worker {
 public:
  ScriptedWorker(const Options& options, const Expectations& expectations, FakeClock& clock,
                 FakeMonitor& monitor)
      : options_(options), expectations_(expectations), clock_(clock), monitor_(monitor) {}

  TaskResult perform(const Task& task, OnMessage send, Callback<bool()> keep_waiting) override;
  bool is_running() const override { return is_running_; }
  void stop() override { is_running_ = false; }
  const SharedState& shared() const override { return *shared_; }
  bool has_piled_up_memory() const override { return piles_up_memory; }
  HostLimits host_limits() override { return limits; }
  void end_driver_output(OnMessage /*on_message*/) override {}

  // The script. `endings` is by TEST/CASE or by TEST, and `script` overrides it.
  std::map<std::string, Ending> endings;
  std::function<Ending(const std::string& test_and_case, const Task&)> script;
  std::function<TaskResult()> on_restart;
  // A task that it does not complete never gets to its cases.
  std::function<TaskResult(const Task&)> before_cases;
  Ending probe = passes;
  HostLimits limits;
  bool piles_up_memory = false;

  // What has happened.
  u32 starts = 0;
  u32 probes = 0;
  u32 failures_since_start = 0;
  Strings cases_run;

 private:
  TaskResult run_cases(const Task& task, OnMessage send);
  Ending ending_of(const std::string& name, const Task& task) const;
  TaskEnd run_case(const std::string& name, const Ending& ending, OnMessage send);

  const Options& options_;
  const Expectations& expectations_;
  FakeClock& clock_;
  FakeMonitor& monitor_;
  bool is_running_ = false;
  std::unique_ptr<SharedState> shared_ = std::make_unique<SharedState>();
};

// The parts of the runner, connected as the supervisor connects them.
struct FakeRun : NonCopyable {
  explicit FakeRun(const std::string& arguments, const std::string& expected = "");

  // Goes on with the run in `stored_text`, if there is one. Returns the tests' statuses, with spaces between.
  std::string run(const std::string& stored_text = "");
  Strings findings() const { return lines.with(Key::finding); }
  bool says(const std::string& part) const { return contains(lines.text, part); }
  // The value of the last measure with this key, or -1.
  double measure(const std::string& key) const;

  CommandLine command;
  std::shared_ptr<Expectations> expectations = zeroed<Expectations>();
  FakeClock clock;
  FakeMonitor monitor;
  ScriptedWorker worker;
  Lines lines;
  Records records;
};

// What the reader makes of a result file.
struct ReadBack : NonCopyable {
  explicit ReadBack(std::string file);

  std::string text;
  std::shared_ptr<CaseTable> cases = zeroed<CaseTable>();
  std::unique_ptr<StoredRun> stored = std::make_unique<StoredRun>();
  Records records;
  Line problem;
  bool ok;
};

}  // namespace clmemtest
