#include "runner/process/last_calls.hpp"

#include <cstring>

namespace clmemtest {
namespace {

// The newest call of the current case that fits, or null.
const CallLog::Entry* newest(const CallLog& calls, bool (*fits)(const CallLog::Entry&)) {
  const u32 count = calls.count;
  for (u32 back = 1; back <= min(count - calls.case_start, count_of(calls.entries)); ++back) {
    const CallLog::Entry& entry = calls.entries[(count - back) % count_of(calls.entries)];
    if (fits(entry)) return &entry;
  }
  return nullptr;
}

bool unfinished(const CallLog::Entry& entry) { return !entry.returned; }
bool is_command(const CallLog::Entry& entry) {
  return after_prefix(call_name(entry.id), "clEnqueue") != nullptr;
}

}  // namespace

CaseReport current_case(const WorkerStatus& worker_status) {
  CaseReport report = worker_status.current;
  report.name[sizeof report.name - 1] = '\0';
  const size_t length = strspn(report.name, "abcdefghijklmnopqrstuvwxyz0123456789_.-");
  if (length == 0 || report.name[length] != '\0')
    return {"all", Outcome::pass, Rule::none, CallId::none, Restart::none, false, 0};
  report.steps = static_cast<u32>(min(report.steps, most_steps));
  return report;
}

CallId suspect_call(const CallLog& calls) {
  const CallLog::Entry* stuck = newest(calls, unfinished);
  const CallLog::Entry* command = newest(calls, is_command);
  const bool waited = stuck == nullptr || stuck->id == CallId::clFinish || stuck->id == CallId::clFlush ||
                      stuck->id == CallId::clWaitForEvents || stuck->id == CallId::clGetEventInfo;
  return waited && command != nullptr ? command->id : stuck != nullptr ? stuck->id : CallId::none;
}

Line last_place(const WorkerStatus& worker_status) {
  const CallLog::Entry* stuck = newest(worker_status.calls, unfinished);
  if (worker_status.stage[0] != '\0') {
    Line text(", in or after %.*s", static_cast<int>(sizeof worker_status.stage), worker_status.stage);
    return stuck != nullptr ? text.add(" (%s)", call_name(stuck->id)) : text;
  }
  const CallLog::Entry& call = stuck != nullptr ? *stuck : worker_status.calls.newest();
  return call.text[0] != '\0' ? Line(", in or after %.*s", static_cast<int>(sizeof call.text), call.text)
                              : Line();
}

void trace_loss(const CaseReport& report, const Result& result) {
  trace("%s %s %s %s", result.outcome == Outcome::crash ? "crashed" : "hung",
        class_name(class_of(report.rule)), rule_id(report.rule).c_str(), result.why.c_str());
}

}  // namespace clmemtest
