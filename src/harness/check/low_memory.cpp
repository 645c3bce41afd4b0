#include "harness/check/low_memory.hpp"

#include "base/system.hpp"
#include "harness/check/verify.hpp"
#include "harness/objects/buffer.hpp"
#include "harness/objects/scope.hpp"

namespace clmemtest {
namespace {

bool is_device_memory(const Object& object) { return object.parent == nullptr && !object.in_arena; }

// Writes a few bytes, since a driver may allocate the memory only at its first use.
void touch(const Case& c, const Mem& mem) { store(c, first_piece(mem, 16), Path::transfer); }

// Checks the driver's claim that memory ran out, by allocating more. The failed attempt still holds its
// objects, which start at index `first`.
bool memory_is_short(const Case& c, size_t first) {
  const Span<Object> held(c.resources.objects.begin() + first, c.resources.objects.size() - first);
  const Object* largest = nullptr;
  for (const Object& object : held) {
    if (!is_device_memory(object)) continue;
    // A large allocation that failed is believed. Images and SVM may come from pools of their own, so a probe
    // with a buffer would prove nothing.
    if (!object.live && object.handle == nullptr && object.data == nullptr && object.size >= MiB) return true;
    if (largest == nullptr || object.size > largest->size) largest = &object;
  }
  // A driver may need a staging copy of an operand, in device or in host memory. Our own staging takes a
  // chunk.
  const u64 size = largest != nullptr ? largest->size : c.budget.chunk();
  if (size > free_host_memory() / 2 || size > SIZE_MAX / 16) return true;
  for (const cl_mem_flags placement : {0, CL_MEM_ALLOC_HOST_PTR}) {
    const bool had_room = passes_quietly(c, [&](const Case& quiet) {
      for (Object& object : held) {
        if (object.live && is_device_memory(object)) touch(quiet.on(object.queue), Mem{&object}.whole());
      }
      const Case there = quiet.on(largest != nullptr ? largest->queue : c.queue);
      for (const u64 bytes : {size, min(size, c.budget.chunk())})
        touch(there, blank_buffer(there, bytes, placement, largest != nullptr ? largest->bank : nullptr));
    });
    if (!had_room) return true;
  }
  return false;
}

enum class Fit : u8 {
  fitted,
  too_large,
  refused_with_room,  // the driver reported that memory ran out, but more could still be allocated
};

Fit attempt(const Case& c, Callback<void()> body) {
  Verdict& verdict = c.verdict;
  bool had_room = false;
  verdict.may_run_out_of_memory = true;
  trace("attempt");
  {
    const Scope scope(c);
    const size_t first = c.resources.objects.size();
    body();
    check_watched_events(c);
    had_room = verdict.state == Verdict::out_of_memory && !memory_is_short(c, first);
  }
  verdict.may_run_out_of_memory = false;
  if (verdict.state != Verdict::out_of_memory) return Fit::fitted;
  // A destructor callback comes before the memory is freed, so give the driver a moment to free it.
  sleep_for(0.005);
  verdict.state = Verdict::running;
  return had_room ? Fit::refused_with_room : Fit::too_large;
}

}  // namespace

bool fits_in_memory(const Case& c, Callback<void()> body) {
  if (!c.ok()) return true;
  const Random choices = c.random;
  Fit fit = attempt(c, body);
  // The memory may have become free only after the error, since drivers free objects late. So try once more.
  if (fit == Fit::refused_with_room) {
    trace("out_of_memory");
    c.random = choices;
    fit = attempt(c, body);
  }
  if (fit == Fit::too_large) trace("out_of_memory");
  if (fit != Fit::refused_with_room) return fit == Fit::fitted;
  c.test.session.worker_status.calls.case_start = c.test.session.worker_status.calls.count;
  c.fail(Rule::legal_call_succeeds, "%s, though memory is not short", c.verdict.reason.c_str());
  c.blame(c.verdict.suspect);
  c.needs_restart(Restart::before_next_test);
  return true;
}

bool runs_within_resources(const Case& c, Callback<void()> body) {
  if (!c.ok() || attempt(c, body) == Fit::fitted) return true;
  trace("out_of_memory");
  return false;
}

void if_memory_allows(const Case& c, Callback<void()> body) {
  if (!fits_in_memory(c, body)) c.skip("out of memory: %s", c.verdict.reason.c_str());
}

u64 with_largest_size_that_fits(const Case& c, u64 target, u64 unit, Callback<void(u64)> body) {
  for (u64 sixteenths = 16; sixteenths > 2; --sixteenths) {
    const u64 size = max(unit, round_down(target * sixteenths / 16, unit));
    if (fits_in_memory(c, [&] { body(size); })) return size;
    if (sixteenths == 16)
      c.test.note("out of memory at %s, so trying less: %s", size_text(size).c_str(),
                  c.verdict.reason.c_str());
  }
  c.fail(Rule::memory_can_be_used, "the driver cannot hold more than an eighth of %s: %s",
         size_text(target).c_str(), c.verdict.reason.c_str());
  c.blame(c.verdict.suspect);
  c.needs_restart(Restart::before_next_test);
  return 0;
}

bool can_hold(const Case& c, u64 objects, u64 size) {
  if (size <= c.budget.share(objects)) return true;
  const bool device_could =
      size <= c.device.max_alloc && objects * size <= min(c.device.global_memory / 2, SIZE_MAX / 4);
  const char* bound = "the host has free";
  if (!device_could) {
    bound = "the device or the address space can hold";
  } else if (objects * size > c.test.settings.memory_limit()) {
    bound = "the budget; see --full and --max-memory";
  }
  c.skip("%llu x %s is more than %s", objects, size_text(size).c_str(), bound);
  return false;
}

}  // namespace clmemtest
