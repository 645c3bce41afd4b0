// The mistakes that an implementer could make with a command. Any of them can be planted in any call.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <list>
#include <set>
#include <thread>
#include <utility>

#include "command.hpp"

namespace faulty {
namespace {

using Change = void (*)(Command&);
using Replacement = cl_int (*)(Command&);

size_t size_of(cl_mem mem) { return mem_info<size_t>(mem, CL_MEM_SIZE); }
bool is_sub(cl_mem mem) {
  return mem != nullptr && mem_info<cl_mem>(mem, CL_MEM_ASSOCIATED_MEMOBJECT) != nullptr;
}
cl_mem subject(const Command& c) { return c.to.mem != nullptr ? c.to.mem : c.from.mem; }

bool on_second_device(const Command& c) {
  cl_device_id devices[16] = {};
  real.clGetDeviceIDs(real_platform, CL_DEVICE_TYPE_ALL, 16, devices, nullptr);
  return queue_info<cl_device_id>(c.queue, CL_QUEUE_DEVICE) != devices[0];
}

// A copy of the buffer as it was when this was first asked.
cl_mem stale_copy(cl_command_queue queue, cl_mem mem) {
  cl_mem& stale = state_of(mem).stale;
  if (stale != nullptr) return stale;
  stale = real.clCreateBuffer(mem_info<cl_context>(mem, CL_MEM_CONTEXT), 0, size_of(mem), nullptr, nullptr);
  real.clEnqueueCopyBuffer(queue, mem, stale, 0, 0, size_of(mem), 0, nullptr, nullptr);
  real.clFinish(queue);
  return stale;
}

// Lets `change` work on the first bytes of a buffer, or on one pixel of an image, once the queue is idle.
void edit(cl_command_queue queue, cl_mem mem, size_t size, const std::function<void(char*)>& change) {
  std::vector<char> bytes(std::max<size_t>(size, 16));
  const size_t origin[3] = {};
  const size_t pixel[] = {1, 1, 1};
  const bool image = mem_info<cl_mem_object_type>(mem, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER;
  // Through a copy, which no host restriction forbids.
  cl_mem copy =
      real.clCreateBuffer(mem_info<cl_context>(mem, CL_MEM_CONTEXT), 0, bytes.size(), nullptr, nullptr);
  image ? real.clEnqueueCopyImageToBuffer(queue, mem, copy, origin, pixel, 0, 0, nullptr, nullptr)
        : real.clEnqueueCopyBuffer(queue, mem, copy, 0, 0, size, 0, nullptr, nullptr);
  real.clEnqueueReadBuffer(queue, copy, CL_TRUE, 0, bytes.size(), bytes.data(), 0, nullptr, nullptr);
  change(bytes.data());
  real.clEnqueueWriteBuffer(queue, copy, CL_TRUE, 0, bytes.size(), bytes.data(), 0, nullptr, nullptr);
  image ? real.clEnqueueCopyBufferToImage(queue, copy, mem, 0, origin, pixel, 0, nullptr, nullptr)
        : real.clEnqueueCopyBuffer(queue, copy, mem, 0, 0, size, 0, nullptr, nullptr);
  real.clFinish(queue);
  real.clReleaseMemObject(copy);
}

// Flips one bit of what the command worked on.
cl_int corrupt(Command& c) {
  const cl_int error = execute(c);
  if (error != CL_SUCCESS) return error;
  real.clFinish(c.queue);
  if (c.mapped != nullptr || c.to.mem == nullptr) {
    *static_cast<char*>(c.mapped != nullptr ? c.mapped : address(c.to)) ^= 4;
  } else {
    edit(c.queue, c.to.mem, 1, [](char* bytes) { *bytes ^= 4; });
  }
  return error;
}

// Bad memory cells in the first pages of every large buffer, applied after each command that may have written
// it.
cl_int with_bad_cells(Command& c, const std::function<void(char*)>& change) {
  const cl_int error = execute(c);
  if (c.to.mem != nullptr && size_of(c.to.mem) >= MiB) edit(c.queue, c.to.mem, 64 * KiB, change);
  return error;
}

// The words at 0x1230 and 0x9230 are one cell: whichever was written last, the higher one in a tie, shows in
// both.
void alias_cells(char* bytes) {
  static int cell = 0;
  int low = 0;
  int high = 0;
  memcpy(&low, bytes + 0x1230, 4);
  memcpy(&high, bytes + 0x9230, 4);
  cell = high != cell ? high : low;
  for (const int offset : {0x1230, 0x9230}) memcpy(bytes + offset, &cell, 4);
}

// Reports a command as complete whatever it waits for.
cl_int complete_early(Command& c) {
  const cl_int error = execute(c);
  if (c.event == nullptr || error != CL_SUCCESS) return error;
  *c.event = real.clCreateUserEvent(queue_info<cl_context>(c.queue, CL_QUEUE_CONTEXT), nullptr);
  return real.clSetUserEventStatus(*c.event, CL_COMPLETE);
}

bool is_running(pid_t thread) {
  std::string stat;
  std::getline(std::ifstream("/proc/self/task/" + std::to_string(thread) + "/stat"), stat);
  return stat.find(") R ") != std::string::npos;
}

// A blocking call does not wait. Its command starts once the caller sleeps, however busy the host is.
cl_int return_early(Command& c) {
  if (c.blocking == CL_FALSE) return execute(c);
  cl_event delay = real.clCreateUserEvent(queue_info<cl_context>(c.queue, CL_QUEUE_CONTEXT), nullptr);
  c.waits.push_back(delay);
  c.blocking = CL_FALSE;
  const cl_int error = execute(c);
  std::thread([delay, caller = gettid()] {
    do usleep(3000);
    while (is_running(caller));
    real.clSetUserEventStatus(delay, CL_COMPLETE);
  }).detach();
  return error;
}

// Stands for a busy host, which holds up the first call that has a wait list.
cl_int stall_once_and_return_early(Command& c) {
  static bool stalled = false;
  if (!c.waits.empty() && !std::exchange(stalled, true)) usleep(500000);
  return return_early(c);
}

cl_int refuse_exact_fit(Command& c) {
  for (const Operand& side : {c.to, c.from}) {
    const size_t row = side.row != 0 ? side.row : c.region[0];
    const size_t slice = side.slice != 0 ? side.slice : row * c.region[1];
    if (side.mem != nullptr && side.origin[1] + side.origin[2] == 0 &&
        c.region[2] * slice > size_of(side.mem))
      return CL_INVALID_VALUE;
  }
  return execute(c);
}

// Reads the pattern, the region and the list only when the command runs.
cl_int borrow_arguments(Command& c) {
  if (c.waits.empty()) return execute(c);
  for (cl_event event : c.waits) real.clRetainEvent(event);
  return do_out_of_order(c, 1, [waiting = c] {
    Command late = waiting;
    real.clWaitForEvents(late.wait_count(), late.wait_list());
    if (!late.pattern.empty()) memcpy(late.pattern.data(), late.given_pattern, late.pattern.size());
    if (late.given_region != nullptr) late.region = triple(late.given_region);
    if (late.given_list != nullptr && *late.given_list == nullptr) misbehave("crash");
    late.queue = real.clCreateCommandQueue(queue_info<cl_context>(late.queue, CL_QUEUE_CONTEXT),
                                           queue_info<cl_device_id>(late.queue, CL_QUEUE_DEVICE), 0, nullptr);
    late.event = nullptr;
    execute(late);
    real.clFinish(late.queue);
    real.clReleaseCommandQueue(late.queue);
    for (cl_event event : late.waits) real.clReleaseEvent(event);
  });
}

// Each thread counts its own calls, so that the scheduler does not choose which of them go wrong.
cl_int race_between_threads(Command& c) {
  static std::set<std::thread::id> threads;
  thread_local int calls = 0;
  const cl_int error = execute(c);
  const Guard guard(lock);
  threads.insert(std::this_thread::get_id());
  if (++calls % 97 == 0 && threads.size() > 1)
    *static_cast<char*>(c.mapped != nullptr ? c.mapped : c.to.pointer) ^= 1;
  return error;
}

// SIGRTMIN stands for a reset of the device, which leaves a context useless.
cl_int lose_after_reset(Command& c) {
  static volatile sig_atomic_t was_reset = 0;
  signal(SIGRTMIN, [](int) { was_reset = 1; });
  return was_reset != 0 ? skip(c) : execute(c);
}

// After one operation of 2 GiB, later ones are lost.
cl_int break_after_2_gib(Command& c) {
  static bool broken = false;
  const bool lost = broken && c.region[0] < 2000;
  broken = broken || c.region[0] >= 2 * GiB;
  return lost ? skip(c) : execute(c);
}

bool is_user_event(cl_event event) {
  cl_command_type type = 0;
  real.clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr);
  return type == CL_COMMAND_USER;
}

bool is_profiled(const Command& c) {
  return (queue_info<cl_command_queue_properties>(c.queue, CL_QUEUE_PROPERTIES) &
          CL_QUEUE_PROFILING_ENABLE) != 0;
}

// Keeps a small block of the heap, unless it has `most` already.
void keep_heap(size_t most) {
  static auto& kept = *new std::list<std::array<char, 64>>;
  const Guard guard(lock);
  if (kept.size() < most) kept.emplace_back();
}

// A shared mapping is never merged with its neighbours.
void keep_mapping() { static_cast<void>(mmap(nullptr, 1, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)); }

bool all_same(const char* bytes, size_t size) {
  return std::all_of(bytes, bytes + size, [&](char byte) { return byte == *bytes; });
}

// clang-format off
const std::map<std::string, Change> changes = {
    {"to_x_dropped", [](Command& c) { c.to.origin[0] = 0; }},
    {"to_y_dropped", [](Command& c) { c.to.origin[1] = 0; }},
    {"to_z_dropped", [](Command& c) { c.to.origin[2] = 0; }},
    {"from_x_dropped", [](Command& c) { c.from.origin[0] = 0; }},
    {"from_y_dropped", [](Command& c) { c.from.origin[1] = 0; }},
    {"from_z_dropped", [](Command& c) { c.from.origin[2] = 0; }},
    {"origins_swapped", [](Command& c) { std::swap(c.to.origin, c.from.origin); }},
    {"offsets_aligned_down", [](Command& c) { for (Operand* s : {&c.to, &c.from}) s->origin[0] &= ~size_t{3}; }},
    {"offsets_16_bits", [](Command& c) { for (Operand* s : {&c.to, &c.from}) s->origin[0] &= 0xffff; }},
    {"offsets_24_bits", [](Command& c) { for (Operand* s : {&c.to, &c.from}) s->origin[0] &= 0xffffff; }},
    {"offsets_32_bits", [](Command& c) { for (Operand* s : {&c.to, &c.from}) s->origin[0] &= 0xffffffff; }},
    {"origins_10_bits", [](Command& c) { for (size_t& value : c.to.origin) value &= 0x3ff; }},
    {"sub_origin_dropped", [](Command& c) {
       for (Operand* s : {&c.to, &c.from}) {
         if (is_sub(s->mem)) s->mem = mem_info<cl_mem>(s->mem, CL_MEM_ASSOCIATED_MEMOBJECT);
       }
     }},
    {"source_sub_origin_for_target", [](Command& c) {
       if (is_sub(c.to.mem)) c.to.mem = mem_info<cl_mem>(c.to.mem, CL_MEM_ASSOCIATED_MEMOBJECT);
       c.to.origin[0] += mem_info<size_t>(c.from.mem, CL_MEM_OFFSET);
     }},
    {"one_short", [](Command& c) { c.region[0] -= c.region[0] > c.pattern.size() + 1 ? std::max<size_t>(1, c.pattern.size()) : 0; }},
    {"one_long", [](Command& c) {
       const Operand& side = c.to.mem != nullptr ? c.to : c.from;
       const size_t step = std::max<size_t>(1, c.pattern.size());
       if (side.origin[0] + c.region[0] + step <= size_of(side.mem)) c.region[0] += step;
     }},
    {"tail_dropped", [](Command& c) { c.region[0] -= c.region[0] > 16 ? c.region[0] % 4 : 0; }},
    {"last_pixel_dropped", [](Command& c) { c.region[0] -= c.region[0] > 1 ? 1 : 0; }},
    {"last_row_dropped", [](Command& c) { c.region[1] -= c.region[1] > 1 ? 1 : 0; }},
    {"one_slice_only", [](Command& c) { c.region[2] = 1; }},
    {"rows_12_bits", [](Command& c) { c.region[1] = std::min<size_t>(c.region[1], 4096); }},
    {"size_4_mib", [](Command& c) { c.region[0] = std::min<size_t>(c.region[0], 4 * MiB); }},
    {"size_31_bits", [](Command& c) { c.region[0] &= 0x7fffffff; }},
    {"size_32_bits", [](Command& c) { c.region[0] &= 0xffffffff; }},
    {"to_pitches_dropped", [](Command& c) { c.to.row = c.to.slice = 0; }},
    {"from_pitches_dropped", [](Command& c) { c.from.row = c.from.slice = 0; }},
    {"to_slice_dropped", [](Command& c) { c.to.slice = 0; }},
    {"from_slice_dropped", [](Command& c) { c.from.slice = 0; }},
    {"zero_pitch_from_other_side", [](Command& c) { if (c.to.row == 0 && c.to.slice == 0) c.to.row = c.from.row; }},
    {"zero_slice_ignores_row", [](Command& c) { if (c.from.slice == 0 && c.region[2] > 1) c.from.row = 0; }},
    {"zero_pitch_is_image_width", [](Command& c) {
       if (c.to.row == 0 && c.region[1] <= 4 && c.region[2] == 1) c.to.row = image_info(c.from.mem, CL_IMAGE_ROW_PITCH);
     }},
    {"pattern_halved", [](Command& c) { c.pattern.resize(std::max<size_t>(1, c.pattern.size() / 2)); }},
    {"pattern_zeroed", [](Command& c) { std::fill(c.pattern.begin(), c.pattern.end(), 0); }},
    {"pattern_looks_uniform", [](Command& c) { if (c.pattern.size() > 16 && all_same(c.pattern.data(), 16)) c.pattern.resize(1); }},
    {"red_and_blue_swapped", [](Command& c) { std::swap_ranges(&c.pattern[0], &c.pattern[4], &c.pattern[8]); }},
    {"old_copy", [](Command& c) { c.from.mem = stale_copy(c.queue, c.from.mem); }},
    {"old_sub_on_second_device", [](Command& c) { if (is_sub(c.from.mem) && on_second_device(c)) c.from.mem = stale_copy(c.queue, c.from.mem); }},
    {"waits_dropped", [](Command& c) { c.waits.clear(); }},
    {"first_wait_only", [](Command& c) { c.waits.resize(std::min<size_t>(1, c.waits.size())); }},
    {"last_wait_only", [](Command& c) { if (!c.waits.empty()) c.waits = {c.waits.back()}; }},
    {"eight_waits_only", [](Command& c) { c.waits.resize(std::min<size_t>(8, c.waits.size())); }},
    {"512_waits_only", [](Command& c) { c.waits.resize(std::min<size_t>(512, c.waits.size())); }},
    {"user_events_dropped", [](Command& c) { c.waits.erase(std::remove_if(c.waits.begin(), c.waits.end(), is_user_event), c.waits.end()); }},
    {"width_11_bits", [](Command& c) { c.region[0] = std::min<size_t>(c.region[0], 2040); }},
    {"leaks_heap", [](Command&) { keep_heap(SIZE_MAX); }},
    {"caches_3000", [](Command&) { keep_heap(3000); }},
    {"caches_20000", [](Command&) { keep_heap(20000); }},
    {"caches_ever_less", [](Command&) { static int calls = 0; ++calls; if (calls % (calls / 1500 + 1) == 0) keep_heap(SIZE_MAX); }},
    {"leaks_descriptor", [](Command&) { fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0); }},
    {"leaks_mapping", [](Command&) { keep_mapping(); }},
    {"leaks", [](Command& c) { real.clRetainMemObject(subject(c)); }},
    {"leaks_when_large", [](Command& c) { if (size_of(subject(c)) > MiB) real.clRetainMemObject(subject(c)); }},
    {"leaks_staging", [](Command& c) { leak(size_of(subject(c)) / 2); }},
    {"aborts_when_large", [](Command& c) { if (size_of(subject(c)) > 8 * MiB) abort(); }},
};

const std::map<std::string, Replacement> replacements = {
    {"lost", skip},
    {"unimplemented", [](Command&) { return -20; }},
    {"lost_rarely", [](Command& c) { static int calls = 0; return ++calls % 997 == 0 ? skip(c) : execute(c); }},
    {"lost_if_profiled_by_thread", [](Command& c) { return is_profiled(c) && gettid() != getpid() ? skip(c) : execute(c); }},
    {"lost_if_far_by_thread", [](Command& c) { return c.to.origin[0] >= 64 * KiB && gettid() != getpid() ? skip(c) : execute(c); }},
    {"lost_on_second_device", [](Command& c) { return on_second_device(c) ? skip(c) : execute(c); }},
    {"lost_if_zero", [](Command& c) { return c.region[0] > 4 * KiB && all_same(c.from.pointer, 4 * KiB) ? skip(c) : execute(c); }},
    {"lost_within_one_object", [](Command& c) { return c.to.mem == c.from.mem ? skip(c) : execute(c); }},
    {"lost_to_own_pointer", [](Command& c) {
       return state_of(c.to.mem).shadowed + c.to.origin[0] == c.from.pointer ? skip(c) : execute(c);
     }},
    {"corrupts", corrupt},
    {"corrupts_when_large", [](Command& c) { return size_of(subject(c)) > 2 * MiB ? corrupt(c) : execute(c); }},
    {"restores_old_data", [](Command& c) {
       const cl_int error = execute(c);
       real.clFinish(c.queue);
       real.clEnqueueCopyBuffer(c.queue, stale_copy(c.queue, c.to.mem), c.to.mem, 0, 0, size_of(c.to.mem), 0, nullptr, nullptr);
       real.clFinish(c.queue);
       return error;
     }},
    {"invalidates", [](Command& c) {
       const cl_int error = execute(c);
       if (c.flags != CL_MAP_READ && real.clFinish(c.queue) == CL_SUCCESS) memset(c.mapped, 0, c.region[0]);
       return error;
     }},
    {"invalidates_all", [](Command& c) {
       if (c.flags == CL_MAP_WRITE_INVALIDATE_REGION) edit(c.queue, c.from.mem, 1, [](char* bytes) { *bytes ^= 1; });
       return execute(c);
     }},
    {"tight_pitch_reported", [](Command& c) {
       const cl_int error = execute(c);
       c.to.row = c.region[0] * image_info(c.from.mem, CL_IMAGE_ELEMENT_SIZE);
       return error;
     }},
    {"stuck_bit", [](Command& c) { return with_bad_cells(c, [](char* bytes) { bytes[0x1231] |= 0x10; }); }},
    {"aliased_cells", [](Command& c) { return with_bad_cells(c, alias_cells); }},
    {"blocks", [](Command& c) {
       const cl_int error = execute(c);
       real.clFinish(c.queue);
       return error;
     }},
    {"completes_early", complete_early},
    {"returns_early", return_early},
    {"stalls_once_returns_early", stall_once_and_return_early},
    {"exact_fit_refused", refuse_exact_fit},
    {"long_sides_refused", [](Command& c) { return std::max({c.region[0], c.region[1], c.region[2]}) > 65535 ? CL_OUT_OF_RESOURCES : execute(c); }},
    {"2_to_8_mib_refused", [](Command& c) { return c.region[0] >= 2 * MiB && c.region[0] <= 8 * MiB ? CL_OUT_OF_RESOURCES : execute(c); }},
    {"pattern_borrowed", borrow_arguments},
    {"region_borrowed", borrow_arguments},
    {"list_borrowed", borrow_arguments},
    {"races", race_between_threads},
    {"lost_after_reset", lose_after_reset},
    {"breaks_after_2_gib", break_after_2_gib},
    {"error_swallowed", [](Command& c) { return execute(c) == CL_SUCCESS ? CL_SUCCESS : skip(c); }},
    {"writes_before_refusing", [](Command& c) {
       const cl_int error = execute(c);
       if (error != CL_SUCCESS) edit(c.queue, c.to.mem, 1, [](char* bytes) { *bytes ^= 1; });
       return error;
     }},
};
// clang-format on

}  // namespace

bool is_command_mistake(const std::string& name) {
  return changes.count(name) + replacements.count(name) != 0;
}

cl_int submit(Command& command) {
  wait_if_held(command.call);
  std::string mistake = mistake_of(command.call);
  if (mistake.empty()) mistake = mistake_of("any");
  misbehave(mistake);
  free_idle_sub_buffers();
  if (changes.count(mistake) != 0) changes.at(mistake)(command);
  note_in_flight(command);
  note_in_caches(command);
  note_in_dependencies(command);
  map_through_copy(command);
  delay_on_slow_board(command);
  const Replacement carry_out = replacements.count(mistake) != 0 ? replacements.at(mistake) : execute;
  if (on("starts_at_flush")) return start_at_flush(command, carry_out);
  return simulates_card() ? execute_on_card(command, carry_out) : carry_out(command);
}

}  // namespace faulty
