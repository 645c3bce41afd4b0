#include "runner/worker/executor.hpp"

#include <cstring>
#include <utility>

#include "base/system.hpp"
#include "runner/selection/plan.hpp"
#include "runner/worker/device_speed.hpp"
#include "runner/worker/last_calls.hpp"
#include "suites/model/pair_operands.hpp"

namespace clmemtest {
namespace {

constexpr size_t calls_shown_of_failure = 14;

void move_64_bytes(const Case& c) { verify(c, buffer(c, 64), Path::transfer); }
constexpr Row probe_row{"probe", "", need::nothing, move_64_bytes};

Outcome outcome_of(bool succeeded) { return succeeded ? Outcome::pass : Outcome::fail; }

}  // namespace

Executor::Executor(const WorkerSetup& setup, SharedState& shared)
    : setup_(setup),
      shared_(shared),
      settings_(setup.options.settings),
      session_{settings_, *this, shared.status},
      startup_(setup.options, setup.kernel_binary, session_, *this) {}

void Executor::header(Key key, const char* text) {
  trace_header_line(key, text);
  (*send_)({Message::header, Line("%s", text), key});
}

void Executor::remark(Remark kind, const char* text) {
  Message message{Message::note, Line("%s", text)};
  if (kind == Remark::detail) message.kind = Message::detail;
  if (kind == Remark::call) message.kind = Message::call;
  if (kind == Remark::failure) {
    message.kind = Message::failure;
    message.report = current_case(shared_.status);
    message.report.outcome = Outcome::fail;
  }
  (*send_)(message);
}

void Executor::measure(const Measure& measure) {
  Message message{Message::measurement};
  message.measure = measure;
  (*send_)(message);
}

bool Executor::selects(const char* name) {
  if (task_->row == nullptr) return true;  // a probe
  const char* test = task_->row->name;
  if (phase_ == Phase::stopped || !selects_case(setup_.options, test, name)) return false;
  const Expectation expectation = setup_.expectations.of_case(test, name);
  if (expectation.is_skip()) {
    Message message{Message::case_ended};
    message.report.outcome = Outcome::skip;
    message.not_run_reason = NotRunReason::listed_as_skip;
    if (phase_ == Phase::counting) (*send_)(message);
    return false;
  }
  if (cases_seen_++ < task_->first_case || phase_ == Phase::counting) return false;
  prepare_case(expectation);
  return true;
}

void Executor::prepare_case(const Expectation& expectation) {
  shared_.cases_begun = cases_seen_;
  const Expected status = expectation.listed().status;
  case_is_listed_ = status == Expected::fail || status == Expected::flake;
  session_.explains = (case_is_listed_ ? listed_failures_ : other_failures_) < most_explained;

  // Cases that run their own rounds get equal shares of the time that is left.
  const u64 cases_to_go = max(shared_.cases, cases_seen_) - cases_seen_ + 1;
  const double start = now();
  session_.deadline = start + (task_->deadline - start) / static_cast<double>(cases_to_go);
  session_.least_rounds = task_->least_rounds;
  session_.test_start = task_->test_start;
}

// What the message has no room for is sent ahead of it.
void Executor::attach_traits(Message& message) const {
  for (const Traits& call : shared_.status.calls.traits.up_to_failure()) {
    if (message.traits.full()) {
      Message ahead{Message::more_traits};
      ahead.traits = std::exchange(message.traits, {});
      (*send_)(ahead);
    }
    message.traits.add(call);
  }
}

// Starting and probing the driver may use any call.
void Executor::set_exclusions() const {
  Exclusions exclusions;
  if (task_->row != nullptr) exclusions = setup_.options.exclusions;
  for (const Traits& traits : task_->avoided) exclusions.add(traits);
  exclude_calls(exclusions);
}

void Executor::concluded(const CaseReport& report, const char* reason) {
  WorkerStatus& status = shared_.status;
  if (status.errors.wrong_bytes != 0) {
    Message message{Message::error_map};
    message.errors = status.errors;
    (*send_)(message);
    status.errors = {};
  }

  Message message{Message::case_ended, Line("%s", reason)};
  message.report = report;
  message.rounds = status.rounds;
  if (report.excluded) message.not_run_reason = NotRunReason::ruled_out;
  if (report.outcome != Outcome::skip) attach_traits(message);
  const bool failed = report.outcome == Outcome::fail;
  if (failed) {
    ++(case_is_listed_ ? listed_failures_ : other_failures_);
    message.resource_use = resource_use(status.calls);
  }
  bool stops = task_->kind != Task::run;
  if (task_->kind == Task::preview && !failed) {
    // A case that gets as far as its first object ends there, as a skip.
    stops = report.reached_first_object;
    if (stops) message.report.outcome = Outcome::pass;
  }
  // After these failures the supervisor takes over: it starts a fresh worker, or shrinks the sequence.
  if (failed && (report.restart == Restart::before_next_case || report.steps != 0)) stops = true;
  if (stops) phase_ = Phase::stopped;
  (*send_)(message);
}

Outcome Executor::run(const Row& row, Line& why) {
  const Task& task = *task_;
  session_.explains = true;
  session_.stops_at_first_object = task.kind == Task::preview;
  listed_failures_ = other_failures_ = 0;
  shared_.cases = task.cases;

  // The cases are counted first, so that the supervisor knows how many a crash has kept from running.
  if (task.row != nullptr && task.cases == 0) {
    phase_ = Phase::counting;
    cases_seen_ = 0;
    Line ignored;
    // As a later round, since only the first one prints notes.
    if (run_test(session_, *this, row, task.round + 1, ignored) == Outcome::fail) return Outcome::fail;
    shared_.cases = cases_seen_;
    if (task.kind == Task::count_cases) return Outcome::skip;
  }

  phase_ = Phase::running;
  cases_seen_ = 0;
  memcpy(session_.dropped_steps, task.dropped.bits, sizeof session_.dropped_steps);
  session_.calls_to_show =
      task.kind == Task::show_sequence ? calls_shown_of_shrunk_sequence : calls_shown_of_failure;
  const Outcome outcome = run_test(session_, *this, row, task.round, why);
  if (phase_ != Phase::stopped) shared_.cases = shared_.cases_begun.load();
  return outcome;
}

void Executor::describe_device() {
  Devices roots;
  Line ignored;
  session_.platform.find(Group::alone, roots, ignored);
  Line name("%s", device_text(roots[0], CL_DEVICE_NAME).c_str());
  name.add(" %s", device_text(roots[0], CL_DRIVER_VERSION).c_str());

  // A runtime may keep a copy of each object for each device or sub-device, and one more on the host.
  session_.platform.find(Group::roots, roots, ignored);
  constexpr u64 most_sub_devices = 4;
  const u64 copies = 1 + (roots.size() > 1 ? roots.size() : most_sub_devices);
  const u64 budget = min(setup_.options.settings.memory_limit(), unlimited / 2 / copies);
  device_ = {startup_.device_index(),        crc32(name.c_str(), name.size()),
             startup_.facts().global_memory, setup_.options.arena + copies * budget,
             startup_.facts().version,       startup_.facts().capabilities};
  if (roots.size() > 1) device_.capabilities |= other_devices;
  if (task_->kind != Task::start) return;
  const TimingDependent no_part_of_any_case;
  device_.offer =
      pairs::offer_of(startup_.context(), pairs::largest_operand(Budget(session_, startup_.facts(), false)));
}

Outcome Executor::dispatch(Line& why) {
  switch (task_->kind) {
    case Task::list_devices: return outcome_of(startup_.list_devices(why));
    case Task::check_reach: return outcome_of(startup_.check_reach(device_.reach_is_unproven, why));
    case Task::probe: return run(probe_row, why);
    case Task::time_device: return run(speed_probe, why);
    case Task::start:
    case Task::restart:
      trace("worker");
      if (!startup_.start(task_->kind == Task::start, why)) return Outcome::fail;
      describe_device();
      return Outcome::pass;
    default: return run(*task_->row, why);
  }
}

TaskResult Executor::perform(const Task& task, OnMessage send) {
  task_ = &task;
  send_ = &send;
  settings_.bulk_size = task.bulk_size;
  shared_.begin_task();
  record_calls_in(shared_.status.calls);
  set_exclusions();
  trace_to(task.is_traced ? setup_.trace_fd : -1);
  TaskResult result;
  result.outcome = dispatch(result.why);
  result.device = device_;
  // With --no-fork the supervisor's own lines go through the same descriptor.
  trace_to(setup_.trace_fd);
  return result;
}

}  // namespace clmemtest
