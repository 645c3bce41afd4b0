// A kernel's loads, stores and atomic functions.
#include "embedded.hpp"
#include "suites/common/launches.hpp"

namespace clmemtest {
namespace {

constexpr KernelFile widths_file{embedded::widths, "", false};
// Under a name of its own, since the time to compile at the first launch is granted by name.
constexpr KernelFile loose_file{embedded::widths, "-DLOOSELY -Dmove_values=move_loosely", false};
constexpr KernelFile atomics_file{embedded::atomics, "", false};
constexpr KernelId move_values{&widths_file, "move_values"};
constexpr KernelId move_loosely{&loose_file, "move_loosely"};
constexpr KernelId draw_tickets{&atomics_file, "draw_tickets"};

// The numbers are those of kernels/widths.cl.
struct Named {
  const char* name;
  u32 number;
};
enum Space : u32 { in_global, in_constant, in_local, in_private };
constexpr Named spaces[] = {
    {"global", in_global}, {"constant", in_constant}, {"local", in_local}, {"private", in_private}};
constexpr Named lane_sizes[] = {{"char", 1}, {"short", 2}, {"int", 4}, {"long", 8}};

// Each work-item moves `size` bytes at the start of its `stride`.
void move_at_stride(const Case& c, const KernelId& id, u32 space, u32 type, u32 size, u32 stride) {
  constexpr u64 margin = 128;
  constexpr u64 items = 32;
  Kernel kernel(c, id, c.device.has(long_integers) ? " -DLONG" : "");
  const u64 group = power_of_two_below(min(items / 2, kernel.largest_group()));
  const Mem to = buffer(c, 2 * margin + items * stride);
  const Mem from = buffer(c, to.size);
  const u64 shared = space == in_local ? margin + 2 * group * stride : margin;
  const auto limit = space == in_local ? CL_DEVICE_LOCAL_MEM_SIZE : CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE;
  if ((space == in_local || space == in_constant) && to.size > device_value<cl_ulong>(c.queue->device, limit))
    c.skip("the address space is too small for this type");
  kernel.arg(to).arg(from).arg(space == in_constant ? from : blank_buffer(c, margin)).local(narrow(shared));
  kernel.arg(space).arg(type).arg(stride).in_groups_of(group).exactly(items).launch();
  for (u64 at = margin; at < margin + items * stride; at += stride)
    track_copy(c, to.from(at), from.part(at, size));
  verify_written(c, to);
}

// `loosely` is by vloadn and vstoren, which ask only for the alignment of a lane.
void widths(Test& test, bool loosely) {
  for (const Named& space : spaces) {
    for (const Named& lane : lane_sizes) {
      for (const u32 lanes : {1, 2, 3, 4, 8, 16}) {
        // A plain store of three lanes may write a fourth.
        if (lanes == (loosely ? 1 : 3) || (lane.number == 8 && !test.device.has(long_integers))) continue;
        run_case(test, {"%s.%s%.0u", space.name, lane.name, lanes == 1 ? 0 : lanes}, [&](const Case& c) {
          const KernelId& id = loosely ? move_loosely : move_values;
          const u32 type = 100 * lane.number + lanes;
          const u32 size = lane.number * lanes;
          // With gaps that must stay, at each alignment in turn; then side by side with other items' stores.
          const u32 gap = !loosely ? (size < 128 ? 2 : 1) * size : lanes == 3 ? 2 * lane.number : lane.number;
          move_at_stride(c, id, space.number, type, size, size + gap);
          move_at_stride(c, id, space.number, type, size, size);
        });
      }
    }
  }
}

// In the order of kernels/atomics.cl.
constexpr const char* functions[] = {"inc",     "dec", "add", "sub",  "xchg",
                                     "cmpxchg", "max", "min", "bits", "add_long"};

void draw(const Case& c, u32 function, bool in_groups) {
  constexpr u64 groups = 32;
  if (function == count_of(functions) - 1 && !c.device.has(long_atomics))
    return c.skip("%s", lack_text(long_atomics));
  Kernel kernel(c, draw_tickets);
  const u64 group = min(64, kernel.largest_group());
  // A CPU's few threads must run for a while to meet. Elsewhere thousands of items retry at once.
  const auto rounds = static_cast<u32>(c.device.cpu && !in_groups ? clamp(c.budget.total() / MiB, 2, 64) : 2);
  const Pattern data = c.fresh();
  const Mem marks = buffer_with(c, groups * group * rounds + (in_groups ? groups : 1), {data});
  const Mem cells = buffer_with(c, groups * group / 8 + 8, repeated(0));
  kernel.arg(marks).arg(cells).local(narrow(8 * group)).arg(function).arg(rounds).arg(u32{in_groups}).arg(0U);
  kernel.in_groups_of(group).exactly(groups * group).launch();
  if (!in_groups) kernel.at(6).arg(1U).launch();
  verify_written(c, marks, {data.inverted()});
}

void atomics(Test& test) {
  for (const bool in_groups : {false, true}) {
    for (u32 function = 0; function < count_of(functions); ++function) {
      run_case(test, {"%s.%s", in_groups ? "local" : "global", functions[function]},
               [&](const Case& c) { draw(c, function, in_groups); });
    }
  }
}

// Before OpenCL 1.1 atomics, stores of bytes and three lanes are extensions.
constexpr Row rows[] = {
    {"kernel_widths", "loads and stores of each type in each address space leave their neighbours alone",
     need::kernel(move_values) | need::rules(110), with<widths, false>},
    {"kernel_vload_vstore", "vloadn and vstoren of each type at each alignment in each address space",
     need::kernel(move_values) | need::rules(110), with<widths, true>},
    {"kernel_atomics", "contending work-items lose no update by any atomic function",
     need::kernel(draw_tickets) | need::rules(110), atomics, Rule::atomic_is_indivisible},
};

}  // namespace

extern constexpr Suite kernel_access_tests{rows, Rule::access_has_its_width};

}  // namespace clmemtest
