#include "harness/objects/results.hpp"

namespace clmemtest {
namespace {

void stop_as_out_of_memory(const Case& c, const Line& cause, CallId call) {
  c.verdict.state = Verdict::out_of_memory;
  c.verdict.reason = cause;
  c.verdict.suspect = call;
}

bool check_status_of(const Case& c, cl_int status, const char* command, CallId call) {
  if (status >= 0 || !c.ok()) return c.ok();
  const Line text("%s ended with the status %s", command, error_text(status).c_str());
  trace("ended_with %s", error_text(status).c_str());
  if (c.verdict.may_run_out_of_memory && is_out_of_memory(status)) {
    stop_as_out_of_memory(c, text, call);
  } else {
    c.fail(Rule::legal_call_succeeds, "%s", text.c_str());
    c.blame(call);
    c.needs_restart(Restart::before_next_case);
  }
  return false;
}

// Whether a driver that accepted an illegal call of this rule can be trusted afterwards. That is so if the
// call is an ordinary command within its objects, which only a flag or an overlap forbids, or if it creates a
// sub-buffer that is never used.
bool is_harmless(Rule rule) {
  return rule == Rule::flags_are_checked || rule == Rule::host_access_is_enforced ||
         rule == Rule::overlap_is_refused || rule == Rule::overlapping_maps_are_refused ||
         last_call().id == CallId::clCreateSubBuffer;
}

// The trait that says in which way a call that breaks this rule is illegal.
Traits traits_of_breach(Rule rule) {
  switch (rule) {
    case Rule::range_is_checked: return Trait::illegal_range;
    case Rule::empty_is_refused: return Trait::illegal_empty;
    case Rule::overlap_is_refused:
    case Rule::overlapping_maps_are_refused: return Trait::illegal_overlap;
    case Rule::pitch_is_checked: return Trait::illegal_pitch;
    case Rule::alignment_is_checked: return Trait::illegal_alignment;
    case Rule::flags_are_checked: return Trait::illegal_flags;
    case Rule::host_access_is_enforced:
    case Rule::immutable_is_enforced: return Trait::illegal_access;
    default: return {};
  }
}

void check_refusal(const Case& c, cl_int error, const Refusal& refusal, const Line& text) {
  ++c.verdict.checks;
  // A custom device may have error codes of its own.
  const bool refused = error == refusal.error || (refusal.or_out_of_memory && is_out_of_memory(error)) ||
                       (c.device.custom && error != CL_SUCCESS);
  if (refused) return;
  if (error == CL_SUCCESS && refusal.optional)
    return c.test.note("%s, which the device's version allows", text.c_str());
  c.fail(c.test.validation_rule, "%s, not %s", text.c_str(), error_text(refusal.error).c_str());
  const Rule rule = c.test.validation_rule;
  // After an out-of-memory error the driver may have started on the call before it failed.
  const bool may_have_done_damage = error == CL_SUCCESS ? !is_harmless(rule) : is_out_of_memory(error);
  if (!may_have_done_damage) return;
  const bool may_overrun =
      rule == Rule::range_is_checked || rule == Rule::pitch_is_checked || rule == Rule::arguments_are_checked;
  c.needs_restart(may_overrun ? Restart::before_next_case : Restart::before_next_test);
}

}  // namespace

bool may_call(const Case& c, const Refusal& refusal) {
  if (!c.ok() || refusal.error == CL_SUCCESS) return c.ok();
  trace("illegal %s%s%s", error_text(refusal.error).c_str(),
        refusal.or_out_of_memory ? " or_out_of_memory" : "", refusal.optional ? " or_success" : "");
  describe_next_call(traits_of_breach(c.test.validation_rule) | Trait::illegal);
  if (CaseReport* report = c.verdict.report) {
    report->made_illegal_call = true;
    report->rule = c.test.validation_rule;
  }
  return true;
}

bool check(const Case& c, cl_int error, const Refusal& refusal) {
  if (!c.ok() || (error == CL_SUCCESS && refusal.error == CL_SUCCESS)) return c.ok();
  if (c.stop_if_excluded()) return false;
  const CallId call = last_call().id;
  const Line text("%s returned %s", last_call().text, error_text(error).c_str());
  if (error == missing_call_error && is_extension_call(call)) {
    c.fail(Rule::extension_has_calls, "the driver reports the extension but has no %s", call_name(call));
  } else if (error == missing_call_error || is_unimplemented(error)) {
    c.skip("the driver does not implement %s", call_name(call));
  } else if (refusal.error != CL_SUCCESS) {
    check_refusal(c, error, refusal, text);
  } else if (c.verdict.may_run_out_of_memory && (is_out_of_memory(error) || error == CL_MAP_FAILURE)) {
    stop_as_out_of_memory(c, text, call);
  } else {
    check_watched_events(c);
    if (!c.ok()) return false;
    c.fail(Rule::legal_call_succeeds, "%s", text.c_str());
    c.blame(call);
    // The CL_INVALID_* codes mean that the call did nothing. Some drivers report a lost queue as invalid.
    const bool did_nothing = error <= CL_INVALID_VALUE && error != CL_INVALID_COMMAND_QUEUE;
    if (!did_nothing) c.needs_restart(Restart::before_next_case);
  }
  return false;
}

bool check_status(const Case& c, cl_int status, const char* command) {
  return check_status_of(c, status, command, c.verdict.suspect);
}

cl_int status_of(cl_event event) {
  cl_int status = CL_COMPLETE;
  const cl_int error =
      api.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return error != CL_SUCCESS ? error : status;
}

void watch_event(const Case& c, cl_event event, bool shared) {
  c.resources.watched.add({event, last_call().id, Text<160>("%s", last_call().text)});
  if (shared) api.clRetainEvent(event);
}

void check_watched_events(const Case& c) {
  // The oldest event is checked first, since a failed command also makes later ones fail.
  for (auto& [event, id, call] : c.resources.watched) {
    if (c.ok()) {
      api.clWaitForEvents(1, &event);
      check_status_of(c, status_of(event), call.c_str(), id);
    }
    api.clReleaseEvent(event);
  }
  c.resources.watched.truncate(0);
}

}  // namespace clmemtest
