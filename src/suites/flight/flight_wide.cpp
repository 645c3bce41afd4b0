// Many things at once: commands that are ready, events in a wait list, queues and objects. Each count is just
// past a power of two, where a table of the driver may end.
//
// A driver may refuse more for lack of resources. The case then goes on with what it has got, so these tests
// call the driver directly.
#include "suites/common/load.hpp"

namespace clmemtest {
namespace {

constexpr u64 slot = 16;  // the bytes that each command moves
constexpr u64 least_count = 17;
constexpr u64 longest_wait_list = 1025;

void for_each_count(Test& test, const char* prefix, u64 most, Callback<void(const Case&, u64)> body) {
  for (u64 count = least_count; count <= most; count = 2 * count - 1)
    run_case(test, variation_if(count != min(most, 257), {"%s%llu", prefix, count}),
             [&](const Case& c) { body(c, count); });
}

// Whether the call has added one more to the `count` so far. Our policy is that a few must be possible.
bool got_another(const Case& c, cl_int error, u64 count, const char* things) {
  if (!is_out_of_memory(error) || count < least_count - 1) return check(c, error);
  c.test.note("the driver has no resources for more than %llu %s: %s", count, things,
              error_text(error).c_str());
  return false;
}

// Reads slot `index` of `from` to the same place in `to`. It is the only command that may run at the same
// time as others on one buffer.
cl_int read_slot(const Case& c, const Mem& to, const Mem& from, u64 index, cl_event after, cl_event* event) {
  c.queue->last_use = ++c.resources.clock;
  c.verdict.suspect = CallId::clEnqueueReadBuffer;
  const cl_int error = api.clEnqueueReadBuffer(
      c.queue->handle, from.handle(), CL_FALSE, narrow(index * slot), slot, to.from(index * slot).pointer(),
      after != nullptr ? 1 : 0, after != nullptr ? &after : nullptr, event);
  if (error != CL_SUCCESS) return error;
  if (event != nullptr) own(c, *event);
  track_copy(c, to.from(index * slot), from.part(index * slot, slot));
  return error;
}

Queue* widest_queue(const Case& c) {
  return add_queue(c, 0, c.device.has(out_of_order_queues) ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
}

// All reads wait for one write behind a gate, and so become ready at the same moment.
void ready_at_once(const Case& c, u64 count, bool out_of_order) {
  const Mem from = buffer(c, count * slot);
  const Mem to = host(c, from.size);
  const Mem news = host(c, from.size);
  const Case reader = c.on(out_of_order ? widest_queue(c) : add_queue(c));
  // The host waits for some of the reads on the way, which shows the supervisor that a slow device makes
  // progress.
  constexpr u64 between_waits = 128;
  List<cl_event, 64> milestones;
  {
    Gate gate(c, 0);
    cl_event written = gate.event();
    copy(c, from, news, chained(written));
    for (u64 i = 0; i < count && c.ok(); ++i) {
      cl_event* event = i % between_waits == 0 ? &milestones.add(nullptr) : nullptr;
      if (!got_another(c, read_slot(reader, to, from, i, written, event), i, "commands in a queue")) break;
    }
    flush(reader);
  }
  for (cl_event& event : milestones) wait_for(c, event);
  finish_behind_marker(reader);
  verify(c, to);
}

void commands(Test& test) {
  for (const bool out_of_order : {false, true}) {
    if (out_of_order && !test.device.has(out_of_order_queues)) continue;
    for_each_count(test, out_of_order ? "out_of_order." : "in_order.", 4097,
                   [&](const Case& c, u64 count) { ready_at_once(c, count, out_of_order); });
  }
}

// The last read waits for many pending reads, and for one write that is held back for longer than those.
void long_wait_list(const Case& c, u64 count, bool write_is_first) {
  const Mem others = buffer(c, count * slot);
  const Mem to = host(c, others.size);
  const Mem changed = buffer(c, slot);
  const Mem news = host(c, slot);
  const Mem result = host(c, slot);
  const Case reader = c.on(widest_queue(c));
  const Case waiter = c.on(add_queue(c));
  const double seconds = seconds_to_run(waiter, [&] { copy(waiter, result, changed, non_blocking()); });
  List<cl_event, longest_wait_list> events;
  Gate of_write(c, seconds);
  Gate of_reads(c, seconds);
  cl_event written = of_write.event();
  copy(c, changed, news, chained(written));
  if (write_is_first) events.add(written);
  for (u64 i = 0; i + 1 < count && c.ok(); ++i) {
    cl_event event = nullptr;
    if (!got_another(c, read_slot(reader, to, others, i, of_reads.event(), &event), i, "events")) break;
    events.add(event);
  }
  flush(reader);
  const size_t reads = events.size() - (write_is_first ? 1 : 0);
  if (!write_is_first) events.add(written);

  cl_event last = nullptr;
  const bool enqueued = submit(waiter, non_blocking().signal(last), [&](Command command) {
    command.wait_count = events.size();
    command.waits = events.begin();
    return buffer_kind.copy(command, result, changed);
  });
  if (enqueued) track_copy(c, result, changed);
  flush(waiter);
  of_reads.open();
  if (c.ok()) check(c, api.clWaitForEvents(reads, &events[write_is_first ? 1 : 0]));
  verify(c, to);
  of_write.expect_waiting_then_open(last, "read with a long wait list");
  verify(c, result);
}

void wait_lists(Test& test) {
  for (const bool first : {false, true}) {
    for_each_count(test, first ? "first_of_" : "last_of_", longest_wait_list,
                   [&](const Case& c, u64 count) { long_wait_list(c, count, first); });
  }
}

// One command on each queue, each waiting for that of the queue before, and all for a gate.
void many_queues(const Case& c, u64 count) {
  const Mem from = buffer(c, count * slot);
  const Mem to = host(c, from.size);
  const Mem news = host(c, from.size);
  List<Queue, 257> queues;
  while (queues.size() < count && c.ok()) {
    cl_int error = CL_SUCCESS;
    name_next_result(new_name("new_queue"));
    cl_command_queue handle = api.clCreateCommandQueue(c.queue->context->handle, c.queue->device, 0, &error);
    if (!got_another(c, error, queues.size(), "queues")) break;
    own(c, handle, [](void* it) { return api.clReleaseCommandQueue(static_cast<cl_command_queue>(it)); });
    queues.add({handle, c.queue->device, c.queue->context});
  }
  {
    Gate gate(c, 0);
    cl_event last = gate.event();
    copy(c, from, news, chained(last));
    for (size_t i = 0; i < queues.size(); ++i)
      copy(c.on(&queues[i]), to.from(i * slot), from.part(i * slot, slot), chained(last));
  }
  // The scope does not know these queues, so they are finished here, also after a failure.
  for (Queue& queue : queues) {
    finish_behind_marker(c.on(&queue));
    if (!c.ok()) api.clFinish(queue.handle);
  }
  verify(c, to);
}

void queues(Test& test) { for_each_count(test, "count_", test.settings.full ? 257 : 65, &many_queues); }

enum class Live : u8 { buffers, sub_buffers, images };

u64 stride_of(const Case& c) { return max(c.device.alignment, slot); }

cl_mem create_small(const Case& c, Live kind, const Mem& parent, u64 index, cl_int* error) {
  const Context& context = *c.queue->context;
  if (kind == Live::buffers)
    return create_buffer_in(context, nullptr, CL_MEM_READ_WRITE, slot, nullptr, error);
  const cl_buffer_region region{narrow(index * stride_of(c)), slot};
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT32};
  return kind == Live::sub_buffers
             ? api.clCreateSubBuffer(parent.handle(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, error)
             : api.clCreateImage2D(context.handle, CL_MEM_READ_WRITE, &format, 1, 1, 0, nullptr, error);
}

// A blocking write or read, so that a lack of memory shows at once.
cl_int transfer(const Case& c, Live kind, cl_mem object, const Mem& bytes, bool writes) {
  constexpr size_t origin[3] = {};
  constexpr size_t pixel[] = {1, 1, 1};
  const Command command{c.queue->handle, CL_TRUE, 0, nullptr, nullptr, nullptr, c.test.session.arena};
  const auto move = [&](auto& of_buffer, auto& of_image) {
    return kind == Live::images
               ? command.enqueue(of_image, object, CL_TRUE, origin, pixel, 0, 0, bytes.pointer())
               : command.enqueue(of_buffer, object, CL_TRUE, 0, slot, bytes.pointer());
  };
  c.queue->last_use = ++c.resources.clock;
  return writes ? move(api.clEnqueueWriteBuffer, api.clEnqueueWriteImage)
                : move(api.clEnqueueReadBuffer, api.clEnqueueReadImage);
}

// All objects are written before any is read.
void many_objects(const Case& c, Live kind, u64 count) {
  if (kind == Live::sub_buffers) count = min(count, c.budget.share(1) / stride_of(c));
  const Mem parent = kind == Live::sub_buffers ? blank_buffer(c, count * stride_of(c)) : Mem{};
  const Mem from = host(c, count * slot);
  const Mem to = host(c, from.size);
  List<cl_mem, 4097> objects;
  while (objects.size() < count && c.ok()) {
    cl_int error = CL_SUCCESS;
    name_next_result(new_name("small"));
    cl_mem object = create_small(c, kind, parent, objects.size(), &error);
    if (error == CL_SUCCESS) {
      own(c, object, [](void* it) { return api.clReleaseMemObject(static_cast<cl_mem>(it)); });
      error = transfer(c, kind, object, from.from(objects.size() * slot), true);
    }
    if (!got_another(c, error, objects.size(), "objects")) break;
    objects.add(object);
  }
  for (size_t i = 0; i < objects.size() && c.ok(); ++i)
    check(c, transfer(c, kind, objects[i], to.from(i * slot), false));
  c.verdict.suspect = last_call().id;
  track_copy(c, to, from.part(0, objects.size() * slot));
  verify(c, to);
}

// Objects come one by one, so the largest count passes all smaller ones. The driver may give each a page or
// more.
void objects(Test& test) {
  const auto run = [&](const CaseName& name, Live kind, u64 count) {
    run_case(test, name, [&](const Case& c) {
      many_objects(c, kind,
                   min(count, power_of_two_below(c.budget.share(2) / max(4 * KiB, stride_of(c))) + 1));
    });
  };
  run("buffers", Live::buffers, 4097);
  if (test.device.version >= 110) run(variation_if(true, "sub_buffers"), Live::sub_buffers, 1025);
  if (test.device.has(images)) run(variation_if(true, "images"), Live::images, 1025);
}

constexpr Row rows[] = {
    {"flight_wide_commands", "up to 4097 commands become ready at the same moment", need::version(110),
     commands},
    {"flight_wide_wait_lists", "a command waits for each of up to 1025 events", need::version(110),
     wait_lists},
    {"flight_wide_queues", "a chain of commands runs through many queues", need::version(110), queues},
    {"flight_wide_objects", "thousands of objects are alive at once, and each keeps its data", need::nothing,
     objects, Rule::memory_holds_data},
};

}  // namespace

extern constexpr Suite flight_wide_tests{rows, Rule::commands_keep_order};

}  // namespace clmemtest
