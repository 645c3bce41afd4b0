// Objects live as long as they are needed, and no longer.
#include "base/system.hpp"
#include "suites/common/samples.hpp"

namespace clmemtest {
namespace {

void skip_without_callbacks(const Case& c) {
  c.skip("the driver refuses destructor callbacks; see life_destructor_callbacks");
}

template <u32 digit>
void CL_CALLBACK append(cl_mem /*object*/, void* data) {
  std::atomic<u32>& digits = *static_cast<std::atomic<u32>*>(data);
  digits = digits * 10 + digit;
}

void destructor_callbacks(Test& test) {
  for_each(test, placements, [](const Case& c, cl_mem_flags placement) {
    const Mem mem = buffer(c, 1000, placement);
    std::atomic<u32>& digits = new_callback_count();
    for (const auto callback : {append<1>, append<2>, append<3>}) {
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

// Copies that keep the queue busy. A user event cannot: nothing may be released until that is set.
struct Ballast {
  u32 copies;
  bool gated;  // until all is enqueued, for a device that is faster than the calls
};

// False if the ballast was over before the release, so that nothing has been shown.
bool release_behind(const Case& c, Op op, const Ballast& ballast) {
  const Scope scope(c);
  Sample sample(c, op, 64 * KiB);
  if (!c.ok()) return false;
  const Mem doomed = sample.operands()[0];
  expect_destroyed(c, doomed);
  const Mem weight = buffer(c, min(c.budget.share(8), 4 * MiB));
  const Case busy = c.on(add_queue(c));
  cl_event ballast_done = nullptr;
  Gate gate(c, 0);
  gate.arm();
  for (u32 i = 0; i < ballast.copies; ++i) {
    EnqueueOptions options = non_blocking().after(ballast.gated && i == 0 ? gate.event() : nullptr);
    if (i + 1 == ballast.copies) options.signal(ballast_done);
    copy(busy, weight, weight.part(weight.size / 2, weight.size / 2), options);
  }
  sample.run(busy, non_blocking());
  gate.open();
  release(c, doomed);
  expect_alive(c, doomed, Word("the %s", op_name(op)).c_str(), ballast_done);
  const bool was_pending = !is_complete(c, ballast_done);
  // This would get the memory if it had been freed.
  const Mem successor = similar_object(c, doomed);
  expect_alive(c, doomed, Word("the %s", op_name(op)).c_str(), ballast_done);
  finish(busy);
  verify(c, successor);
  if (sample.to.object != doomed.object) sample.conclude(c);
  return was_pending;
}

void release_while_in_use(Test& test, Operands kind) {
  for_each_op(test, kind, [&](Op op) {
    // A mapped object must be unmapped first, and that needs its handle.
    if (op == Op::map || op == Op::unmap || op == Op::map_image) return;
    run_case(test, {"%s", op_name(op)}, [&](const Case& c) {
      if (release_behind(c, op, {32, true})) return;
      const TimingDependent unless_that_was_too_light;
      for (const Ballast& ballast : {Ballast{64, false}, {512, true}, {2048, false}}) {
        if (release_behind(c, op, ballast) || !c.ok()) return;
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

// Returns the size of the operands.
u64 use_once(const Case& outer, Op op, u64 size, cl_mem_flags placement) {
  const Case c = outer.on(add_queue(outer));
  Sample sample(c, op, size, [&](u64 bytes) { return buffer(c, bytes, placement); });
  for (const Mem& mem : {sample.to, sample.from}) {
    if (mem.object != nullptr && mem.handle() != nullptr) expect_destroyed(c, mem);
  }
  cl_event done = nullptr;
  sample.run(c, c.random.one_in(2) ? default_options : non_blocking().signal(done));
  finish(c);
  sample.conclude(c);
  return max(sample.to.size, sample.from.size);
}

void no_leak_when_small(Test& test, Operands kind) {
  for_each_op_case(test, kind, [](const Case& c, Op op) {
    u64 resident = 0;
    for (size_t round = 0; round < 40 && c.ok(); ++round) {
      if (round == 10) resident = resident_memory();
      const Scope scope(c);
      use_once(c, op, 4 * KiB, placement_in_turn(round));
      if (c.test.session.refuses_callbacks) return skip_without_callbacks(c);
    }
    const u64 after = resident_memory();
    if (resident != 0 && after > resident + 4 * MiB) {
      c.test.note("the process grew by %s over 30 rounds of %s", size_text(after - resident).c_str(),
                  op_name(op));
    }
  });
}

// What leaks with no handle shows only once more than the device's memory has gone through the loop.
void no_leak_when_large(Test& test, Operands kind) {
  const u64 global = test.device.global_memory;
  const u64 usual_size = kind == Operands::buffers ? 34 * MiB : 9 * MiB;
  const u64 size = min(test.budget.share(4), test.settings.full ? min(global / 16, GiB) : usual_size);
  const double seconds_per_command = test.settings.full ? 3 : global <= GiB ? 2 : 0;
  // Where that takes few rounds, the clock must not end the loop before a leak could show.
  const u64 at_least = global / size <= 32 ? 2 * global : 1;
  bool has_fitted = false;
  u64 least_through = global;
  for_each_op_case(test, kind, [&](const Case& c, Op op) {
    // After this, running out of memory is no matter of size. It may be an earlier case that leaked.
    if (!has_fitted) {
      if_memory_allows(c, [&] {
        for (int i = 0; i < 3; ++i) buffer(c, size);
      });
    }
    has_fitted = has_fitted || c.ok();
    const double deadline = now() + seconds_per_command;
    u64 through = 0;
    for (u64 round = 0; c.ok() && through <= 4 * global && (through < at_least || now() < deadline);
         ++round) {
      if (fits_in_memory(c, [&] { through += use_once(c, op, size, 0); })) continue;
      c.fail(Rule::freed_memory_returns,
             "memory leaks: round %llu ran out, though it holds less than fitted at first: %s", round + 1,
             c.verdict.reason.c_str());
    }
    if (c.ok()) least_through = min(least_through, through);
  });
  if (least_through == global) return;
  test.note("as little as %s of %s went through a loop, so only callbacks may show a leak",
            size_text(least_through).c_str(), size_text(global).c_str());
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
}

void views_do_not_leak(Test& test, Operands kind) {
  static constexpr NamedFlags variants[] = {
      {"plain", 0}, {"alloc_host_ptr", alloc_host}, {"copy_host_ptr", copy_host}};
  for_each(test, variants,
           [&](const Case& c, cl_mem_flags placement) { view_does_not_leak(c, kind, placement, false); });
  // Only a sub-buffer is promised to keep its parent.
  if (kind == Operands::buffers)
    run_case(test, "parent_first", [&](const Case& c) { view_does_not_leak(c, kind, 0, true); });
}

constexpr Row rows[] = {
    {"life_destructor_callbacks",
     "destructor callbacks come after the last release, once each, the newest first", need::nothing,
     destructor_callbacks},
    {"life_release_in_use_buffers", "a buffer released under a pending command lives until that is done",
     need::nothing, with<release_while_in_use, Operands::buffers>},
    {"life_release_in_use_images", "an image released under a pending command lives until that is done",
     need::images, with<release_while_in_use, Operands::images>},
    {"life_host_ptr_reuse", "a host pointer can serve a new buffer once the old one is gone", need::nothing,
     host_pointer_returns},
    {"life_leak_sub_buffers", "a released sub-buffer and its parent are destroyed", need::nothing,
     with<views_do_not_leak, Operands::buffers>},
    {"life_leak_buffer_images", "a released buffer image and its buffer are destroyed",
     need::images | need::v1_2, with<views_do_not_leak, Operands::images>},
    {"life_leak_small_buffers", "no buffer command keeps its operands alive", need::nothing,
     with<no_leak_when_small, Operands::buffers>},
    {"life_leak_small_images", "no image command keeps its operands alive", need::images,
     with<no_leak_when_small, Operands::images>},
    {"life_leak_large_buffers", "no large buffer command leaks, and allocation keeps working", need::nothing,
     with<no_leak_when_large, Operands::buffers>},
    {"life_leak_large_images", "no large image command leaks, and allocation keeps working", need::images,
     with<no_leak_when_large, Operands::images>},
    {"life_leak_large_svm", "no large SVM command leaks, and allocation keeps working",
     need::capability(svm_coarse), with<no_leak_when_large, Operands::svm>},
};

}  // namespace

extern constexpr Suite life_tests{rows, Rule::object_lives_while_used};

}  // namespace clmemtest
