// Waiting for commands on a busy device: by each method that the host has, and by wait lists.
#include <atomic>

#include "base/system.hpp"
#include "suites/common/load.hpp"
#include "suites/common/samples.hpp"
#include "suites/flight/memory_kinds.hpp"

namespace clmemtest {
namespace {

enum class WaitMethod : u8 {
  finish,
  flush_finish,
  event,
  event_list,
  marker,
  other_queue,
  later_read,
  polling,
  callback
};
constexpr const char* wait_names[] = {"finish",      "flush_finish", "event",   "event_list", "marker",
                                      "other_queue", "later_read",   "polling", "callback"};

// Polls with pauses that keep growing. The supervisor counts calls as progress, so only this lets it report a
// wait that never ends as a hang.
void sleep_until(const Case& c, Callback<bool()> done) {
  const TimingDependent timing_dependent;
  for (double pause = 10e-6; c.ok() && !done(); pause *= 1.25) sleep_for(pause);
}

void await_callback(const Case& c, cl_event event) {
  if (!c.ok()) return;
  std::atomic<u32>& calls = new_callback_count();
  const auto count_call = [](cl_event, cl_int, void* count) { ++*static_cast<std::atomic<u32>*>(count); };
  check(c, api.clSetEventCallback(event, CL_COMPLETE, count_call, &calls));
  flush(c);
  trace("called %s", name_of_handle(event).text().c_str());
  sleep_until(c, [&] { return calls != 0; });
}

// What some wait methods need: the operands of an unrelated read, a second queue, and an event that is
// already complete.
struct WaitAids {
  Mem to;
  Mem from;
  Queue* other_queue = nullptr;
  cl_event complete_event = nullptr;
};

void wait_by(const Case& c, WaitMethod wait, cl_event done, const WaitAids& aids) {
  cl_event second = nullptr;
  switch (wait) {
    case WaitMethod::flush_finish: flush(c); [[fallthrough]];
    case WaitMethod::finish: return finish(c);
    case WaitMethod::event: return wait_for(c, done);
    case WaitMethod::event_list: {
      const cl_event list[] = {aids.complete_event, done, aids.complete_event};
      if (c.ok()) check(c, api.clWaitForEvents(count_of(list), list));
      return;
    }
    case WaitMethod::marker: marker(c, non_blocking().signal(second)); return wait_for(c, second);
    case WaitMethod::other_queue:
      flush(c);
      copy(c.on(aids.other_queue), aids.to, aids.from, non_blocking().after(done));
      return finish(c.on(aids.other_queue));
    case WaitMethod::later_read: return copy(c, aids.to, aids.from);
    case WaitMethod::polling:
      flush(c);
      trace("poll %s", name_of_handle(done).text().c_str());
      sleep_until(c, [&] { return is_complete(c, done); });
      // A status of CL_COMPLETE is not a synchronization point, so the data is owed only after a wait. A
      // driver may take a shorter path in that wait, since the event is complete.
      return wait_for(c, done);
    case WaitMethod::callback: return await_callback(c, done);
  }
}

// The command that is waited for. With `maps` it is a map of the copy's destination.
struct DataTransfer {
  const char* name;
  MemoryKind to;
  MemoryKind from;
  CopyMethod method = CopyMethod::command;
  bool maps = false;
};
constexpr DataTransfer transfers[] = {
    {"read", MemoryKind::host, MemoryKind::buffer},
    {"read_image", MemoryKind::host, MemoryKind::image},
    {"write", MemoryKind::buffer, MemoryKind::host},
    {"map", MemoryKind::buffer, MemoryKind::buffer, CopyMethod::command, true},
    {"map_use_host_ptr", MemoryKind::use_host_buffer, MemoryKind::buffer, CopyMethod::command, true},
    {"kernel_to_fine_svm", MemoryKind::fine_svm, MemoryKind::buffer, CopyMethod::kernel},
};

void transfer_and_wait(const Case& c, const DataTransfer& transfer, WaitMethod wait) {
  constexpr u64 size = 4 * KiB;
  WaitAids aids{host(c, 16), buffer(c, 16)};
  if (wait == WaitMethod::other_queue) aids.other_queue = add_queue(c);
  copy(c, aids.to, aids.from, blocking().signal(aids.complete_event));
  on_busy_and_idle_device(c, [&](BackgroundLoad& load) {
    Mem to = make_memory(c, transfer.to, size);
    const Mem from = make_memory(c, transfer.from, size);
    cl_event done = nullptr;
    EnqueueOptions options = non_blocking();
    // The command gets an event only if the wait needs one, since a driver may take a cheaper path without
    // it.
    if (wait > WaitMethod::flush_finish && wait != WaitMethod::marker && wait != WaitMethod::later_read)
      options.signal(done);
    load.behind([&] {
      copy_by(c, transfer.method, to, from, transfer.maps ? non_blocking() : options);
      if (transfer.maps) to = map(c, to, CL_MAP_READ, options);
    });
    wait_by(c, wait, done, aids);
    // Once a write is complete, the host may overwrite its source.
    if (from.on_host()) store(c, from);
    verify(c, from.on_host() ? to : seen_by_host(c, to));
  });
}

void waits(Test& test) {
  for (size_t i = 0; i < count_of(wait_names); ++i) {
    const auto wait = static_cast<WaitMethod>(i);
    for (const DataTransfer& transfer : transfers) {
      if (wait != WaitMethod::marker || test.device.version >= 120)
        run_case(test,
                 variation_if(&transfer != transfers && wait != WaitMethod::event,
                              {"%s.%s", wait_names[i], transfer.name}),
                 [&](const Case& c) { transfer_and_wait(c, transfer, wait); });
    }
  }
}

// A driver may hold back a command that waits for a user event, but hand one that waits for running work to
// the device. The order_ tests cover the first path, and this covers the second: when the command's event is
// complete, so is the copy that it waited for, and a third queue must see that copy's data.
void wait_for_running_work(const Case& c, Op op) {
  const Case other = c.on(add_queue(c));
  const Case reader = c.on(add_queue(c));
  on_busy_and_idle_device(c, [&](BackgroundLoad& load) {
    SampleCommand sample(c, op, 4 * KiB);
    const Mem& operand = sample.from.object != nullptr && !sample.from.on_host() ? sample.from : sample.to;
    const Mem destination = similar_object(c, operand);
    const Mem source = similar_object(c, operand);
    load.behind([&] {
      cl_event last = nullptr;
      copy(c, destination, source, chained(last));
      sample.run(other, chained(last));
      const CallId call = c.verdict.suspect;
      wait_for(other, last);
      if (!c.ok()) return;
      verify(reader, destination, Path::transfer);
      if (c.verdict.wrong_data) c.blame(call);
    });
    sample.verify_result(other);
  });
}

void wait_lists(Test& test) {
  for_each_op_case(test, Operands::buffers, &wait_for_running_work);
  if (test.device.has(images)) for_each_op_case(test, Operands::images, &wait_for_running_work);
  if (test.device.has(svm_coarse)) for_each_op_case(test, Operands::svm, &wait_for_running_work);
}

constexpr Row rows[] = {
    {"flight_waits", "after each method of waiting for a busy device, the data has arrived", need::nothing,
     waits},
    {"flight_wait_lists", "no command ends before one that it waits for on a busy device", need::nothing,
     wait_lists, Rule::commands_keep_order},
};

}  // namespace

extern constexpr Suite flight_waits_tests{rows, Rule::wait_delivers_data};

}  // namespace clmemtest
