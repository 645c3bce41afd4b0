// Objects live as long as they are needed, and no longer.
#include "base/system.hpp"
#include "suites/jobs.hpp"

namespace clmemtest {
namespace {

// Each callback appends its number as a decimal digit. Static, since one may come after the test has ended.
std::atomic<u32> callback_digits;
std::atomic<u32> callbacks;
u32 numbers[] = {1, 2, 3};

void CL_CALLBACK append_number(cl_mem /*object*/, void* number) {
  callback_digits = callback_digits * 10 + *static_cast<u32*>(number);
  ++callbacks;
}

void destructor_callbacks(Test& t) {
  for (const cl_mem_flags placement : placements) {
    const Scope scope(t);
    const Mem mem = buffer(t, 1000, placement);
    callback_digits = callbacks = 0;
    for (u32& number : numbers) {
      if (t.call("clSetMemObjectDestructorCallback(%s)", mem.name().c_str()))
        t.check(api.clSetMemObjectDestructorCallback(mem.handle(), append_number, &number));
    }
    if (t.call("clRetainMemObject and clReleaseMemObject(%s)", mem.name().c_str()) &&
        t.check(api.clRetainMemObject(mem.handle()))) {
      t.check(api.clReleaseMemObject(mem.handle()));
    }
    t.expect(callbacks == 0, "a destructor callback came while a reference was left");
    verify(t, mem);
    release(t, mem);
    if (t.ok())
      t.expect(await_callbacks(t, callbacks, count_of(numbers)), "only %u of 3 destructor callbacks came",
               callbacks.load());
    t.expect(callback_digits == 321, "the destructor callbacks came in the order %u, not 321",
             callback_digits.load());
  }
}

void release_while_in_use(Test& t, Object::Kind kind) {
  for_each_op(t, kind, [&](Op op) {
    Job job(t, op, 64 * KiB);
    // A mapped object must be unmapped first, and that needs its handle.
    if (job.to.object == nullptr || job.operands().empty()) return;
    const Mem doomed = job.operands()[0];
    expect_destroyed(t, doomed);
    Queue* other_queue = t.queue;
    t.queue = add_queue(t);
    Gate& gate = add_gate(t, 0.025);
    job.run(non_blocking().after(gate.event));
    release(t, doomed);
    sleep_for(0.001);
    if (t.ok())
      t.expect(*doomed.object->destroyed == 0 || gate.opening,
               "%s was destroyed while the %s still needed it", doomed.description().c_str(), op_name(op));
    // This would get the memory if it had been freed.
    Queue* held_queue = t.queue;
    t.queue = other_queue;
    const Mem successor = twin(t, doomed);
    t.queue = held_queue;
    open(t, gate);
    finish(t);
    verify(t, successor);
    if (job.to.object != doomed.object) job.conclude();
  });
}

// Once the callback has come, the memory is the application's again.
void host_pointer_returns(Test& t) {
  for (const Route route : all_routes) {
    const Scope scope(t);
    const Mem block = host(t, 20000);
    for (int life = 0; life < 3; ++life) {
      const Mem mem = create_buffer(t, block.size - life * 4000 % 8000, use_host, block);
      verify(t, mem, route);
      store(t, mem, route);
      release(t, mem);
      if (t.ok())
        t.expect(await_callbacks(t, *mem.object->destroyed, 1), "the destructor callback of %s never came",
                 mem.description().c_str());
      store(t, block);
      verify(t, buffer(t, 100));
      verify(t, block);
    }
  }
}

// Returns the size of the operands.
u64 use_once(Test& t, Op op, u64 size, cl_mem_flags placement) {
  t.queue = add_queue(t);
  Job job(t, op, size, [&](u64 bytes) { return buffer(t, bytes, placement); });
  for (const Mem& mem : {job.to, job.from}) {
    if (mem.object != nullptr && mem.handle() != nullptr) expect_destroyed(t, mem);
  }
  cl_event done = nullptr;
  job.run(t.random.one_in(2) ? plainly : non_blocking().signal(done));
  finish(t);
  job.conclude();
  return max(job.to.size, job.from.size);
}

void no_leak_when_small(Test& t, Object::Kind kind) {
  for_each_op(t, kind, [&](Op op) {
    u64 resident = 0;
    for (size_t round = 0; round < 40 && t.ok(); ++round) {
      if (round == 10) resident = resident_memory();
      const Scope scope(t);
      use_once(t, op, 4 * KiB, placements[round % count_of(placements)]);
    }
    const u64 after = resident_memory();
    if (after > resident + 4 * MiB)
      t.note("the process grew by %s over 30 rounds of %s", size_text(after - resident).c_str(), op_name(op));
  });
}

// What leaks with no handle shows only once more than the device's memory has gone through the loop.
void no_leak_when_large(Test& t, Object::Kind kind) {
  const u64 global = t.device.global_memory;
  const u64 size = min(t.share(4), t.settings.full          ? min(global / 16, GiB)
                                   : kind == Object::buffer ? 34 * MiB
                                                            : 9 * MiB);
  const double seconds_per_command = t.settings.full ? 3 : global <= GiB ? 2 : 0;
  // From here on, running out of memory is no matter of size.
  if_memory_allows(t, [&] {
    for (int i = 0; i < 3; ++i) buffer(t, size);
  });
  u64 least_through = global;
  for_each_op(t, kind, [&](Op op) {
    const double deadline = now() + seconds_per_command;
    u64 through = 0;
    for (u64 round = 0; t.ok() && through < 4 * global && (round == 0 || now() < deadline); ++round) {
      if (t.attempt([&] { through += use_once(t, op, size, 0); })) continue;

      t.fail("memory leaks: round %llu ran out, though it holds less than fitted at first: %s", round + 1,
             t.why_exhausted());
    }
    least_through = min(least_through, through);
  });
  if (least_through == global) return;
  t.note("as little as %s of %s went through a loop, so only callbacks may show a leak",
         size_text(least_through).c_str(), size_text(global).c_str());
}

void views_do_not_leak(Test& t, Object::Kind kind) {
  for (const cl_mem_flags placement : {cl_mem_flags{0}, alloc_host, copy_host}) {
    const Scope scope(t);
    t.queue = add_queue(t);
    const Mem parent = buffer(t, t.device.alignment + KiB, placement);
    const Mem view = kind == Object::buffer
                         ? sub_buffer(t, parent.from(t.device.alignment))
                         : create_image(t, format_of(CL_RGBA, CL_UNSIGNED_INT8),
                                        {CL_MEM_OBJECT_IMAGE1D_BUFFER, {64, 1, 1}}, 0, {parent});
    expect_destroyed(t, parent);
    expect_destroyed(t, view);
    store(t, view, Route::map);
    verify(t, view);
  }
}

constexpr Needs svm_needs = need::feature(svm_coarse);

constexpr Row rows[] = {
    {"life_destructor_callbacks", "callbacks come after the last release, once each, the newest first",
     need::nothing, destructor_callbacks},
    {"life_release_in_use_buffers", "a buffer released under a pending command lives until that is done",
     need::nothing, with<release_while_in_use, Object::buffer>},
    {"life_release_in_use_images", "so does an image", need::images,
     with<release_while_in_use, Object::image>},
    {"life_host_ptr_reuse", "a host pointer can serve a new buffer once the old one is gone", need::nothing,
     host_pointer_returns},
    {"life_leak_sub_buffers", "a sub-buffer is destroyed, and then its parent", need::nothing,
     with<views_do_not_leak, Object::buffer>},
    {"life_leak_buffer_images", "so are a buffer image and its buffer", need::images | need::v1_2,
     with<views_do_not_leak, Object::image>},
    {"life_leak_small_buffers", "no command keeps its operands alive", need::nothing,
     with<no_leak_when_small, Object::buffer>},
    {"life_leak_small_images", "no command keeps its operands alive", need::images,
     with<no_leak_when_small, Object::image>},
    {"life_leak_large_buffers", "no large command leaks, and allocation keeps working", need::nothing,
     with<no_leak_when_large, Object::buffer>},
    {"life_leak_large_images", "no large command leaks, and allocation keeps working", need::images,
     with<no_leak_when_large, Object::image>},
    {"life_leak_large_svm", "no large command leaks, and allocation keeps working", svm_needs,
     with<no_leak_when_large, Object::svm>},
};

}  // namespace

constexpr Family life_tests = rows;

}  // namespace clmemtest
