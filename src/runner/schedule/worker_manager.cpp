#include "runner/schedule/worker_manager.hpp"

#include <utility>

namespace clmemtest {
namespace {

constexpr u32 timed_out_tests_before_probe = 3;
constexpr double seconds_to_come_back = 5;  // a device may be in the middle of a reset

}  // namespace

WorkerManager::WorkerManager(const Options& options, Worker& worker, Clock& clock, RunMonitor& monitor,
                             Judge& judge, LineSink& lines)
    : options_(options), worker_(worker), clock_(clock), monitor_(monitor), judge_(judge), lines_(lines) {}

void WorkerManager::print_driver_output(const Message& message) {
  if (message.kind == Message::driver_output) lines_.print(Key::output, message.text.c_str());
}

void WorkerManager::collect_traits(const Message& message) {
  if (case_calls_are_complete_) case_calls_.truncate(0);
  for (const Traits& call : message.traits) case_calls_.add(call);
  case_calls_are_complete_ = message.kind == Message::case_ended;
}

TaskResult WorkerManager::perform(const Task& task, OnMessage on_message) {
  if (task.kind == Task::run && first_test_ == nullptr) first_test_ = task.row;
  Task steered = task;
  steered.bulk_size = options_.settings.bulk_size;
  if (task.row != nullptr && task.row->needs.random_sequences) steered.avoided = avoided_;
  case_calls_are_complete_ = true;
  const auto receive = [&](const Message& message) {
    if (message.kind == Message::more_traits || message.kind == Message::case_ended) collect_traits(message);
    on_message(message);
  };
  return worker_.perform(steered, receive, [&] {
    monitor_.while_waiting();
    return monitor_.may_go_on();
  });
}

TaskResult WorkerManager::start(OnMessage on_message) {
  TaskResult result = perform({Task::start}, on_message);
  device_ = result.device;
  if (result.succeeded()) {
    result = perform({Task::check_reach}, on_message);
    device_.reach_is_unproven = result.device.reach_is_unproven || result.lost_the_worker();
    // The tests will say what is wrong with a driver that fails here.
    if (result.lost_the_worker()) {
      on_message({Message::header,
                  Line("a pass cannot show that the device was reached: %s", result.why.c_str()),
                  Key::reach});
      result = {};
    }
  }
  worker_.end_driver_output(on_message);
  if (result.succeeded() || result.end == TaskEnd::interrupted) return result;
  const HostLimits limits = worker_.host_limits();
  if (!limits.memory.empty()) result.why.add(" (the cause may be the host: %s)", limits.memory.c_str());
  return result;
}

double WorkerManager::time_device(Line& why) {
  double rate = 0;
  if (!get_ready()) return rate;
  const TaskResult result = perform({Task::time_device}, [&](const Message& message) {
    print_driver_output(message);
    if (message.kind == Message::measurement) rate = message.measure.value;
    if (message.kind == Message::failure) why = message.text;
  });
  if (result.succeeded()) return rate;
  if (why.empty()) why = result.why;
  worker_.stop();
  return 0;
}

void WorkerManager::restart(bool traced) {
  damage_ = {};
  first_test_ = nullptr;
  const double deadline = clock_.now() + seconds_to_come_back;
  for (u32 tries = 1;; ++tries) {
    Task task{Task::restart};
    task.is_traced = traced;
    const TaskResult result = perform(task, [&](const Message& message) { print_driver_output(message); });
    // With the device gone, the choice may fall on another one.
    if (!may_go_on() || (result.succeeded() && result.device.identity == device_.identity)) return;
    worker_.stop();
    if (clock_.now() >= deadline) {
      lines_.print(Key::detail,
                   result.succeeded() ? "another device has taken this one's place" : result.why.c_str());
      device_lost_ = Phrase("the driver did not start again");
      return;
    }
    clock_.sleep(0.25 * tries);
  }
}

void WorkerManager::probe(const char* occasion) {
  Line failure_text;
  CaseReport failure = {};
  const TaskResult result = perform({Task::probe}, [&](const Message& message) {
    print_driver_output(message);
    if (message.kind == Message::failure) failure_text = message.text;
    if (message.kind == Message::case_ended) failure = message.report;
  });
  const Line text("probing the device: %s", (failure_text.empty() ? result.why : failure_text).c_str());
  // Wrong data is a finding wherever it is seen.
  const bool found_wrong_data =
      failure.outcome == Outcome::fail && class_of(failure.rule) == FindingClass::data;
  if (found_wrong_data) {
    const CaseReport report = failure_outside_cases(Outcome::fail, failure.rule, failure.call);
    judge_.failure_message(report, text.c_str());
    judge_.case_failed(report);
  }
  if (result.succeeded() || !may_go_on()) return;
  if (!found_wrong_data) lines_.print(Key::detail, text.c_str());
  worker_.stop();
  device_lost_ = Phrase("the device is dead: after %s it failed a 64-byte write and read", occasion);
}

bool WorkerManager::get_ready(bool traced) {
  const auto can_work = [&] { return may_go_on() && device_lost_.empty(); };
  if (damage_.restart == Restart::before_next_case) worker_.stop();
  if (can_work() && !worker_.is_running()) restart(traced);
  if (can_work() && std::exchange(needs_probe_, false)) probe("a time-out");
  return can_work();
}

void WorkerManager::note_case(const CaseReport& report, CaseCalls calls) {
  if (report.outcome != Outcome::fail || report.restart == Restart::none) return;
  const bool is_illegal = class_of(report.rule) == FindingClass::validation;
  const bool only_illegal_calls = is_illegal && (!is_damaged() || damage_.illegal_call != Rule::none);
  damage_.illegal_call = only_illegal_calls ? report.rule : Rule::none;
  if (calls.count != 0) damage_.calls = calls;
  if (report.restart > damage_.restart) damage_.restart = report.restart;
}

void WorkerManager::begin_test() {
  test_has_timed_out_ = needs_probe_ = false;
  if (tests_timed_out_in_a_row_ < timed_out_tests_before_probe || !get_ready()) return;
  tests_timed_out_in_a_row_ = 0;
  probe("3 time-outs in a row");
}

void WorkerManager::end_test(bool has_run) {
  worker_.end_driver_output([&](const Message& message) { print_driver_output(message); });
  if (has_run) tests_timed_out_in_a_row_ = test_has_timed_out_ ? tests_timed_out_in_a_row_ + 1 : 0;
  if (options_.isolate || is_damaged() || worker_.has_piled_up_memory()) worker_.stop();
}

}  // namespace clmemtest
