#include "harness/test.hpp"

#include <cstdio>
#include <cstring>

#include "base/system.hpp"
#include "harness/events.hpp"

// Formats the variable arguments of the enclosing function into `text`.
#define FORMAT_INTO(text, format)     \
  va_list arguments;                  \
  va_start(arguments, format);        \
  (text).add_list(format, arguments); \
  va_end(arguments)

namespace clmemtest {
namespace {

constexpr u32 most_reported_failures = 8;

u64 key_of(u64 seed, const char* name, u64 round) {
  return scramble(scramble(scramble(seed) + crc32(name, strlen(name))) + round);
}

}  // namespace

Test::Test(Session& session, const char* name, u64 round, Context& context, const Devices& devices)
    : session(session),
      settings(session.settings),
      context(context),
      device(context.facts),
      devices(devices),
      random(key_of(settings.seed, name, round)),
      name_(name),
      round_(round),
      data_key_(random.next()) {
  session.pulse.permille = 0;
}

void Test::say(Remark kind, const Line& text) const {
  const bool repeats_itself = round_ > 0 && (kind == Remark::note || kind == Remark::measure);
  if (!quiet_ && !repeats_itself) session.reporter.remark(kind, text.c_str());
}

void Test::fail_with(const Line& text) {
  state_ = State::failed;
  if (quiet_) return;
  say(Remark::failure, text);
  if (session.pulse.step[0] != '\0') explain("case: %s", session.pulse.step);
  if (++failures_ > 1) return;
  for (u64 i = trail_length_ - min(trail_length_, count_of(trail_)); i < trail_length_; ++i) {
    const char* call = trail_[i % count_of(trail_)].c_str();
    if (i + 1 < trail_length_ || after_prefix(text.c_str(), call) == nullptr) explain("after: %s", call);
  }
}

void Test::fail(const char* format, ...) {
  Line text;
  FORMAT_INTO(text, format);
  if (ok()) fail_with(text);
}

void Test::expect(bool holds, const char* otherwise, ...) {
  ++checks;
  if (holds || !ok()) return;
  Line text;
  FORMAT_INTO(text, otherwise);
  fail_with(text);
}

void Test::skip(const char* format, ...) {
  if (!ok()) return;
  state_ = State::skipped;
  reason_ = {};
  FORMAT_INTO(reason_, format);
}

void Test::explain(const char* format, ...) {
  Line text;
  FORMAT_INTO(text, format);
  say(Remark::detail, text);
}

void Test::note(const char* format, ...) {
  Line text;
  FORMAT_INTO(text, format);
  if (ok()) say(Remark::note, text);
}

void Test::measure(const char* key, double value, const char* unit) {
  const int decimals = value == static_cast<double>(static_cast<u64>(value)) ? 0 : value < 0.1 ? 6 : 3;
  if (ok()) say(Remark::measure, Line("%s %s %.*f %s", name_, key, decimals, value, unit));
}

void Test::measure_rate(const char* key, u64 bytes, double seconds) {
  if (seconds > 0) measure(key, static_cast<double>(bytes) / seconds / 1e9, "GB/s");
}

void Test::step(const char* format, ...) {
  Phrase text;
  FORMAT_INTO(text, format);
  if (ok()) memcpy(session.pulse.step, text.c_str(), text.size() + 1);
}

void Test::progress(u64 done, u64 total) {
  session.pulse.permille = static_cast<u32>(min(done, total) * 1000 / max(1, total));
}

bool Test::call(const char* format, ...) {
  if (!ok()) return false;
  Phrase text;
  FORMAT_INTO(text, format);
  memcpy(session.pulse.call, text.c_str(), text.size() + 1);
  session.pulse.beat();
  if (nesting_ != 0) return true;
  if (aloud_) session.reporter.remark(Remark::detail, Line("    %s", text.c_str()).c_str());
  if (!quiet_) trail_[trail_length_++ % count_of(trail_)] = text;
  return true;
}

bool Test::check(cl_int error, cl_int expected) {
  if (!ok()) return false;
  if (expected != CL_SUCCESS) ++checks;
  if (error == expected) return error == CL_SUCCESS;
  const Line text("%s returned %s", session.pulse.call, error_text(error).c_str());
  if (expected != CL_SUCCESS) {
    fail("%s, not %s", text.c_str(), error_text(expected).c_str());
  } else if (attempting_ && (is_out_of_memory(error) || error == CL_MAP_FAILURE)) {
    state_ = State::exhausted;
    reason_ = text;
  } else {
    audit_events(*this);
    fail("%s", text.c_str());
  }
  return false;
}

bool Test::check_status(cl_int status, const char* command) {
  if (status >= 0 || !ok()) return ok();
  reason_ = Line("%s ended with the status %s", command, error_text(status).c_str());
  if (attempting_ && is_out_of_memory(status)) {
    state_ = State::exhausted;
  } else {
    fail("%s", reason_.c_str());
  }
  return false;
}

size_t Test::narrow(u64 value) {
  if (value > SIZE_MAX) fail("%llu does not fit this host's size_t", value);
  return static_cast<size_t>(value);
}

void Test::separately(Callback<void()> body) {
  if (!ok()) return;
  {
    const Scope scope(*this);
    body();
  }
  if (state_ == State::failed && failures_ < most_reported_failures && !quiet_) state_ = State::running;
}

bool Test::attempt(Callback<void()> body) {
  if (!ok()) return true;
  attempting_ = true;
  {
    const Scope scope(*this);
    body();
  }
  attempting_ = false;
  if (!exhausted()) return true;
  // A destructor callback comes before the memory is freed.
  sleep_for(0.005);
  state_ = State::running;
  return false;
}

bool Test::passes_quietly(Callback<void()> body) {
  const State state = state_;
  const bool quiet = quiet_;
  state_ = State::running;
  quiet_ = true;
  {
    const Scope scope(*this);
    body();
  }
  const bool passed = ok();
  state_ = state;
  quiet_ = quiet;
  return passed;
}

void Test::replay_aloud(Callback<void()> body) {
  aloud_ = true;
  passes_quietly(body);
  aloud_ = false;
}

Pattern Test::fresh(Mask mask) { return Pattern::from_key(scramble(data_key_ + patterns_made_++), mask); }

bool Test::made(u32 first, u32 second) const {
  for (u64 i = patterns_made_ - min(patterns_made_, 100000); i < patterns_made_; ++i) {
    const Pattern pattern = Pattern::from_key(scramble(data_key_ + i));
    if (pattern.word(pattern.index_of(first, 0) + 1) == second) return true;
  }
  return false;
}

u64 Test::budget() {
  if (host_bound_ == 0) {
    // A third stays free for the driver's own copies and for everyone else on the board.
    const u64 available = device.shares_host_memory ? free_host_memory() : unlimited;
    host_bound_ = max(MiB, (available - min(available, session.arena.size())) / 3 * 2);
  }
  return min(settings.memory_limit(), host_bound_);
}

u64 Test::fit(u64 wanted) {
  if (wanted > budget() && !told_budget_) {
    const char* cause = host_bound_ < settings.memory_limit() ? "the host's free memory"
                        : settings.max_memory != 0            ? "--max-memory"
                                                              : "the default budget (--full lifts it)";
    note("limited to %s of %s by %s", size_text(budget()).c_str(), size_text(wanted).c_str(), cause);
    told_budget_ = true;
  }
  return min(wanted, budget());
}

u64 Test::share(u64 objects) {
  return min(min(budget(), device.global_memory / 2) / objects,
             min(device.max_alloc, SIZE_MAX / 4 / objects));
}

}  // namespace clmemtest
