// The lifetime of memory objects: each lives as long as something needs it, and is destroyed afterwards.
#include "base/system.hpp"
#include "suites/common/samples.hpp"

namespace clmemtest {
namespace {

void skip_without_callbacks(const Case& c) {
  c.skip("the driver refuses destructor callbacks; see life_destructor_callbacks");
}

// Each callback appends its digit to a number, which then shows the order in which they came.
template <u32 digit>
void CL_CALLBACK append_digit(cl_mem /*object*/, void* data) {
  std::atomic<u32>& digits = *static_cast<std::atomic<u32>*>(data);
  digits = digits * 10 + digit;
}

void destructor_callbacks(Test& test) {
  for_each_flags(test, placements, [](const Case& c, cl_mem_flags placement) {
    const Mem mem = buffer(c, 1000, placement);
    std::atomic<u32>& digits = new_callback_count();
    for (const auto callback : {append_digit<1>, append_digit<2>, append_digit<3>}) {
      if (c.ok()) check(c, api.clSetMemObjectDestructorCallback(mem.handle(), callback, &digits));
    }
    if (c.ok() && check(c, api.clRetainMemObject(mem.handle())))
      check(c, api.clReleaseMemObject(mem.handle()));
    if (digits == 0) verify(c, mem);
    if (c.ok()) trace("alive %s", mem.name().c_str());
    c.expect(digits == 0, Rule::object_lives_while_used,
             "a destructor callback came while a reference was left");
    release(c, mem);
    if (!c.ok()) return;
    trace("destroyed %s", mem.name().c_str());
    const bool all_came = await_callbacks(c, digits, 100);
    c.expect(all_came, Rule::released_object_is_destroyed, "only %u of 3 destructor callbacks came",
             digits >= 10  ? 2U
             : digits != 0 ? 1U
                           : 0U);
    c.expect(digits == 321, Rule::callbacks_come_once_in_order,
             "the destructor callbacks came in the order %u, not 321", digits.load());
  });
}

// Copies that keep a queue busy during a release. A user event cannot do that, since the specification allows
// no memory object to be released while one is unset.
struct BusyWork {
  u32 copies;
  bool gated;  // a gate holds the copies until all is enqueued, for a device that is faster than the calls
};

// Releases an operand of a command that waits behind the busy work. Returns false if that work ended before
// the release, so that the attempt has shown nothing.
bool release_behind(const Case& c, Op op, const BusyWork& work) {
  const Scope scope(c);
  SampleCommand sample(c, op, 64 * KiB);
  if (!c.ok()) return false;
  const Mem released = sample.operands()[0];
  expect_destroyed(c, released);
  const Mem load_buffer = buffer(c, min(c.budget.share(8), 4 * MiB));
  const Case busy = c.on(add_queue(c));
  cl_event work_done = nullptr;
  Gate gate(c, 0);
  gate.arm();
  for (u32 i = 0; i < work.copies; ++i) {
    EnqueueOptions options = non_blocking().after(work.gated && i == 0 ? gate.event() : nullptr);
    if (i + 1 == work.copies) options.signal(work_done);
    copy(busy, load_buffer, load_buffer.part(load_buffer.size / 2, load_buffer.size / 2), options);
  }
  sample.run(busy, non_blocking());
  gate.open();
  release(c, released);
  expect_alive(c, released, Word("the %s", op_name(op)).c_str(), work_done);
  const bool was_pending = !is_complete(c, work_done);
  // This object is likely to get the released one's memory if the driver has freed it.
  const Mem successor = similar_object(c, released);
  expect_alive(c, released, Word("the %s", op_name(op)).c_str(), work_done);
  finish(busy);
  verify(c, successor);
  if (sample.to.object != released.object) sample.verify_result(c);
  return was_pending;
}

void release_while_in_use(Test& test, Operands kind) {
  for_each_op(test, kind, [&](Op op) {
    // A mapped object must be unmapped first, and that needs its handle.
    if (op == Op::map || op == Op::unmap || op == Op::map_image) return;
    run_case(test, variation_if(op != Op::copy && op != Op::copy_image, {"%s", op_name(op)}),
             [&](const Case& c) {
               if (release_behind(c, op, {32, true})) return;
               // The device was too fast for that work, so more is tried.
               const TimingDependent retries;
               for (const BusyWork& work : {BusyWork{64, false}, {512, true}, {2048, false}}) {
                 if (release_behind(c, op, work) || !c.ok()) return;
               }
               c.skip("the driver is done with each command before an operand can be released");
             });
  });
}

// Once the callback has come, the memory is the application's again.
void host_pointer_returns(Test& test) {
  for (const Path path : all_paths) {
    run_case(test, {"by_%s", path_name(path)}, [&](const Case& c) {
      const Mem block = host(c, 20000);
      for (const u64 size : {20000, 16000, 20000}) {
        const Mem mem = create_buffer(c, size, use_host, block);
        if (!expect_destroyed(c, mem)) return skip_without_callbacks(c);
        verify(c, mem, path);
        store(c, mem, path);
        release(c, mem);
        await_destruction(c, mem);
        store(c, block);
        verify(c, buffer(c, 100));
        verify(c, block);
      }
    });
  }
}

// Creates the operands, runs the command once on a new queue, and asks for their destruction to be reported.
// Returns the size of the larger operand.
u64 use_once(const Case& outer, Op op, u64 size, cl_mem_flags placement) {
  const Case c = outer.on(add_queue(outer));
  SampleCommand sample(c, op, size, [&](u64 bytes) { return buffer(c, bytes, placement); });
  for (const Mem& mem : {sample.to, sample.from}) {
    if (mem.object != nullptr && mem.handle() != nullptr) expect_destroyed(c, mem);
  }
  cl_event done = nullptr;
  sample.run(c, c.random.one_in(2) ? default_options : non_blocking().signal(done));
  finish(c);
  sample.verify_result(c);
  return max(sample.to.size, sample.from.size);
}

void no_leak_when_small(Test& test, Operands kind) {
  for_each_op_case(test, kind, [](const Case& c, Op op) {
    for (size_t round = 0; round < 2 * count_of(placements) && c.ok(); ++round) {
      const Scope scope(c);
      use_once(c, op, 4 * KiB, placement_in_turn(round));
      if (c.test.session.driver_refuses_callbacks) return skip_without_callbacks(c);
    }
  });
}

// Like fits_in_memory(), but it keeps trying for about a second. A driver may free an object's memory some
// time after the release, and even after the destructor callback.
bool fits_in_time(const Case& c, Callback<void()> body) {
  for (const double pause : {0.01, 0.1, 1.0}) {
    if (fits_in_memory(c, body)) return true;
    sleep_for(pause);
    c.test.session.worker_status.heartbeat();
  }
  return fits_in_memory(c, body);
}

// A leak of the driver's internal memory has no callback to miss. It shows only as a failed allocation, once
// the loop has used more memory in total than the device has.
void no_leak_when_large(Test& test, Operands kind) {
  const u64 global = test.device.global_memory;
  const u64 usual_size = kind == Operands::buffers ? 34 * MiB : 9 * MiB;
  const u64 size = min(test.budget.share(4), test.settings.full ? min(global / 16, GiB) : usual_size);
  const double seconds_per_command = test.settings.full ? 3 : global <= GiB ? 2 : 0;
  // If the device's memory is used up in few rounds, the loop runs that far whatever the clock says.
  const u64 least_bytes = global / size <= 32 ? 2 * global : 1;
  bool has_fitted = false;
  u64 least_bytes_used = global;
  for_each_op_case(test, kind, [&](const Case& c, Op op) {
    // Once three such buffers have fitted, running out of memory later means a leak, in this case or an
    // earlier one.
    if (!has_fitted) {
      if_memory_allows(c, [&] {
        for (int i = 0; i < 3; ++i) buffer(c, size);
      });
    }
    has_fitted = has_fitted || c.ok();
    const double deadline = now() + seconds_per_command;
    u64 bytes_used = 0;
    for (u64 round = 0; c.ok() && bytes_used <= 4 * global && (bytes_used < least_bytes || now() < deadline);
         ++round) {
      if (fits_in_time(c, [&] { bytes_used += use_once(c, op, size, 0); })) continue;
      c.fail(Rule::freed_memory_returns,
             "memory leaks: round %llu ran out, though it holds less than fitted at first: %s", round + 1,
             c.verdict.reason.c_str());
    }
    trace_picked("bytes_used", bytes_used);
    if (c.ok()) least_bytes_used = min(least_bytes_used, bytes_used);
  });
  if (least_bytes_used == global) return;
  test.note("as little as %s of %s went through a loop, so only callbacks may show a leak",
            size_text(least_bytes_used).c_str(), size_text(global).c_str());
}

void view_does_not_leak(const Case& outer, Operands kind, cl_mem_flags placement, bool parent_first) {
  const Case c = outer.on(add_queue(outer));
  const Mem parent = buffer(c, c.device.alignment + KiB, placement);
  const Mem view = kind == Operands::buffers
                       ? sub_buffer(c, parent.from(c.device.alignment))
                       : create_image(c, format_of(CL_RGBA, CL_UNSIGNED_INT8),
                                      {CL_MEM_OBJECT_IMAGE1D_BUFFER, {64, 1, 1}}, 0, {parent});
  if (!expect_destroyed(c, parent) || !expect_destroyed(c, view)) return skip_without_callbacks(c);
  if (parent_first) release(c, parent);
  store(c, view, Path::map);
  verify(c, view);
  if (parent_first || kind != Operands::buffers) return;
  // What a driver has noted about a sub-buffer must end with it.
  verify(c, parent);
  release(c, view);
  store(c, parent);
  verify(c, parent);
}

void views_do_not_leak(Test& test, Operands kind) {
  static constexpr NamedFlags flags_list[] = {
      {"plain", 0}, {"alloc_host_ptr", alloc_host}, {"copy_host_ptr", copy_host}};
  for_each_flags(test, flags_list, [&](const Case& c, cl_mem_flags placement) {
    view_does_not_leak(c, kind, placement, false);
  });
  // The specification promises only for a sub-buffer that it keeps its parent alive.
  if (kind == Operands::buffers)
    run_case(test, "parent_first", [&](const Case& c) { view_does_not_leak(c, kind, 0, true); });
}

constexpr Row rows[] = {
    {"life_destructor_callbacks",
     "destructor callbacks come after the last release, once each, the newest first", need::nothing,
     destructor_callbacks},
    {"life_release_in_use_buffers",
     "a buffer that is released while a command on it is pending lives until that ends", need::nothing,
     with<release_while_in_use, Operands::buffers>},
    {"life_release_in_use_images",
     "an image that is released while a command on it is pending lives until that ends", need::images,
     with<release_while_in_use, Operands::images>},
    {"life_host_ptr_reuse", "a host pointer can be used for a new buffer once the old one is destroyed",
     need::nothing, host_pointer_returns},
    {"life_leak_sub_buffers", "a released sub-buffer and its parent are destroyed", need::nothing,
     with<views_do_not_leak, Operands::buffers>},
    {"life_leak_buffer_images", "a released buffer image and its buffer are destroyed",
     need::images | need::v1_2, with<views_do_not_leak, Operands::images>},
    {"life_leak_small_buffers", "no buffer command keeps its operands alive", need::nothing,
     with<no_leak_when_small, Operands::buffers>},
    {"life_leak_small_images", "no image command keeps its operands alive", need::images,
     with<no_leak_when_small, Operands::images>},
    {"life_leak_large_buffers", "no large buffer command leaks, and allocation keeps working", mark::costly,
     with<no_leak_when_large, Operands::buffers>},
    {"life_leak_large_images", "no large image command leaks, and allocation keeps working",
     need::images | mark::costly, with<no_leak_when_large, Operands::images>},
    {"life_leak_large_svm", "no large SVM command leaks, and allocation keeps working",
     need::capability(svm_coarse) | mark::costly, with<no_leak_when_large, Operands::svm>},
};

}  // namespace

extern constexpr Suite life_tests{rows, Rule::object_lives_while_used};

}  // namespace clmemtest
