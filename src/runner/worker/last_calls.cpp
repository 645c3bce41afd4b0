#include "runner/worker/last_calls.hpp"

#include <cstring>

namespace clmemtest {
namespace {

using LoggedCall = CallLog::Entry;

// The newest call of the current case for which `holds` is true, or null.
const LoggedCall* newest_call(const CallLog& calls, bool (*holds)(const LoggedCall&)) {
  const u32 count = calls.count;
  for (u32 back = 1; back <= min(count - calls.case_start, count_of(calls.entries)); ++back) {
    const LoggedCall& call = calls.entries[(count - back) % count_of(calls.entries)];
    if (holds(call)) return &call;
  }
  return nullptr;
}

bool has_not_returned(const LoggedCall& call) { return !call.returned; }
bool is_command(const LoggedCall& call) { return enqueues_command(call.id); }
bool found_no_memory(const LoggedCall& call) { return is_out_of_memory(call.error); }

bool only_waits(const LoggedCall& call) {
  return call.id == CallId::clFinish || call.id == CallId::clFlush || call.id == CallId::clWaitForEvents ||
         call.id == CallId::clGetEventInfo;
}

// A driver may compile a kernel only when it is launched.
bool may_compile(const LoggedCall& call) {
  return call.id == CallId::clCreateProgramWithSource || call.id == CallId::clBuildProgram ||
         call.id == CallId::clCreateKernel || call.id == CallId::clEnqueueNDRangeKernel;
}

// The call that did not return. If that only waited, or there is none, the latest command.
CallId suspect_call(const CallLog& calls) {
  const LoggedCall* stuck = newest_call(calls, has_not_returned);
  const LoggedCall* command = newest_call(calls, is_command);
  if (command != nullptr && (stuck == nullptr || only_waits(*stuck))) return command->id;
  return stuck != nullptr ? stuck->id : CallId::none;
}

Rule rule_broken_in(const CaseReport& report, TaskEnd end) {
  // An illegal call may do anything, which is a finding of the class `validation`.
  if (report.made_illegal_call && class_of(report.rule) == FindingClass::validation) return report.rule;
  // A case that relies on one of our policies names the rule that a crash would break.
  const bool names_a_policy = end == TaskEnd::crashed && class_of(report.rule) == FindingClass::crash;
  return names_a_policy ? report.rule : rule_broken_by(end);
}

}  // namespace

CaseReport current_case(const WorkerStatus& status) {
  CaseReport report = status.current;
  report.name[sizeof report.name - 1] = '\0';
  const size_t length = strspn(report.name, "abcdefghijklmnopqrstuvwxyz0123456789_.-");
  if (length == 0 || report.name[length] != '\0') return failure_outside_cases(Outcome::pass, Rule::none);
  report.steps = static_cast<u32>(min(report.steps, most_steps));
  return report;
}

bool is_outside_cases(const CaseReport& report) { return strcmp(report.name, outside_cases) == 0; }

Rule rule_broken_by(TaskEnd end) {
  switch (end) {
    case TaskEnd::timed_out: return Rule::legal_call_returns;
    case TaskEnd::memory_ran_away: return Rule::memory_stays_bounded;
    case TaskEnd::internal_error: return Rule::test_can_run;
    default: return Rule::legal_call_survives;
  }
}

CaseReport failure_of_lost_worker(const WorkerStatus& status, TaskEnd end) {
  CaseReport report = current_case(status);
  // A case that had already failed keeps the rule and the call of that failure.
  if (report.outcome != Outcome::fail) {
    report.rule = rule_broken_in(report, end);
    report.call = suspect_call(status.calls);
  }
  if (end == TaskEnd::internal_error) report.rule = Rule::test_can_run;
  report.outcome = end == TaskEnd::timed_out ? Outcome::timeout : Outcome::crash;
  return report;
}

Line last_place(const WorkerStatus& status) {
  const LoggedCall* stuck = newest_call(status.calls, has_not_returned);
  if (status.stage[0] != '\0') {
    Line text(", in or after %.*s", static_cast<int>(sizeof status.stage), status.stage);
    return stuck != nullptr ? text.add(" (%s)", call_name(stuck->id)) : text;
  }
  const LoggedCall& call = stuck != nullptr ? *stuck : status.calls.newest();
  return call.text[0] != '\0' ? Line(", in or after %.*s", static_cast<int>(sizeof call.text), call.text)
                              : Line();
}

ResourceUse resource_use(const CallLog& calls) {
  return {newest_call(calls, found_no_memory) != nullptr, newest_call(calls, may_compile) != nullptr};
}

void trace_lost_worker(const CaseReport& failure, const char* why) {
  trace("%s %s %s %s", failure.outcome == Outcome::crash ? "crashed" : "hung",
        class_name(class_of(failure.rule)), rule_id(failure.rule).c_str(), why);
}

}  // namespace clmemtest
