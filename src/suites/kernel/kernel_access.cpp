// A kernel's loads, stores and atomic functions.
#include "embedded.hpp"
#include "suites/common/launches.hpp"

namespace clmemtest {
namespace {

constexpr KernelFile widths_file{embedded::widths, "", false};
// The same source with vloadn and vstoren. The kernel gets another name, since the harness allows extra time
// for the first launch of each name.
constexpr KernelFile vload_file{embedded::widths, "-DBY_VLOAD -Dmove_values=move_values_by_vload", false};
constexpr KernelFile atomics_file{embedded::atomics, "", false};
constexpr KernelId move_values{&widths_file, "move_values"};
constexpr KernelId move_values_by_vload{&vload_file, "move_values_by_vload"};
constexpr KernelId draw_tickets{&atomics_file, "draw_tickets"};

// An address space or a scalar type, with the number that kernels/widths.cl knows it by.
struct NumberedName {
  const char* name;
  u32 number;
};
enum Space : u32 { in_global, in_constant, in_local, in_private };
constexpr NumberedName spaces[] = {
    {"global", in_global}, {"constant", in_constant}, {"local", in_local}, {"private", in_private}};
constexpr NumberedName component_types[] = {{"char", 1}, {"short", 2}, {"int", 4}, {"long", 8}};

// Each work-item copies one value of `size` bytes, and the values are `stride` bytes apart.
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
  kernel.arg(space).arg(type).arg(stride).in_groups_of(group).with_work_items(items).launch();
  for (u64 at = margin; at < margin + items * stride; at += stride)
    track_copy(c, to.from(at), from.part(at, size));
  verify_written(c, to);
}

// With `by_vload` the kernel uses vloadn and vstoren, which need only the alignment of one component.
void widths(Test& test, bool by_vload) {
  for (const NumberedName& space : spaces) {
    for (const NumberedName& component : component_types) {
      for (const u32 components : {1, 2, 3, 4, 8, 16}) {
        // vloadn has no scalar form, and a plain store of three components may write a fourth.
        if (components == (by_vload ? 1 : 3) || (component.number == 8 && !test.device.has(long_integers)))
          continue;
        run_case(test, {"%s.%s%.0u", space.name, component.name, components == 1 ? 0 : components},
                 [&](const Case& c) {
                   const KernelId& id = by_vload ? move_values_by_vload : move_values;
                   const u32 type = 100 * component.number + components;
                   const u32 size = component.number * components;
                   // First with gaps, which must stay unchanged and give the values each alignment. Then with
                   // the stores of different work-items side by side.
                   const u32 gap = !by_vload         ? (size < 128 ? 2 : 1) * size
                                   : components == 3 ? 2 * component.number
                                                     : component.number;
                   move_at_stride(c, id, space.number, type, size, size + gap);
                   move_at_stride(c, id, space.number, type, size, size);
                 });
      }
    }
  }
}

// The atomic functions, in the order of the enum in kernels/atomics.cl.
constexpr const char* functions[] = {"inc",     "dec", "add", "sub",  "xchg",
                                     "cmpxchg", "max", "min", "bits", "add_long"};

// Work-items draw tickets from a counter with one atomic function; see kernels/atomics.cl.
void draw_with_function(const Case& c, u32 function, bool in_local_memory) {
  constexpr u64 groups = 32;
  if (function == count_of(functions) - 1 && !c.device.has(long_atomics))
    return c.skip("%s", missing_capability_text(long_atomics));
  Kernel kernel(c, draw_tickets);
  const u64 group = min(64, kernel.largest_group());
  // The few threads of a CPU must run for a while before they contend. On other devices thousands of
  // work-items do so at once.
  const auto rounds =
      static_cast<u32>(c.device.cpu && !in_local_memory ? clamp(c.budget.total() / MiB, 2, 64) : 2);
  const Pattern data = c.new_pattern();
  const Mem marks = buffer_with(c, groups * group * rounds + (in_local_memory ? groups : 1), {data});
  const Mem counters = buffer_with(c, groups * group / 8 + 8, repeated(0));
  kernel.arg(marks)
      .arg(counters)
      .local(narrow(8 * group))
      .arg(function)
      .arg(rounds)
      .arg(u32{in_local_memory})
      .arg(0U);
  kernel.in_groups_of(group).with_work_items(groups * group).launch();
  if (!in_local_memory) kernel.at(6).arg(1U).launch();
  verify_written(c, marks, {data.inverted()});
}

void atomics(Test& test) {
  for (const bool in_local_memory : {false, true}) {
    for (u32 function = 0; function < count_of(functions); ++function) {
      run_case(test, {"%s.%s", in_local_memory ? "local" : "global", functions[function]},
               [&](const Case& c) { draw_with_function(c, function, in_local_memory); });
    }
  }
}

// Atomic functions, stores of single bytes and vectors of three came with OpenCL 1.1.
constexpr Row rows[] = {
    {"kernel_widths", "loads and stores of each type in each address space leave their neighbours alone",
     need::kernel(move_values) | need::rules(110) | mark::costly, with<widths, false>},
    {"kernel_vload_vstore", "vloadn and vstoren of each type at each alignment in each address space",
     need::kernel(move_values) | need::rules(110) | mark::costly, with<widths, true>},
    {"kernel_atomics", "contending work-items lose no update by any atomic function",
     need::kernel(draw_tickets) | need::rules(110) | need::capability(int32_atomics) | mark::costly, atomics,
     Rule::atomic_is_indivisible},
};

}  // namespace

extern constexpr Suite kernel_access_tests{rows, Rule::access_has_its_width};

}  // namespace clmemtest
