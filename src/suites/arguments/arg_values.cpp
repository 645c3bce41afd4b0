// Kernel arguments of each type by value, and as many and as large arguments as the device takes.
#include "embedded.hpp"
#include "suites/common/launches.hpp"

namespace clmemtest {
namespace {

constexpr KernelFile values_file{embedded::values, "", false};
constexpr KernelFile struct_file{embedded::limits, "", false};
constexpr KernelFile pairs_file{embedded::limits, "-DPAIRS", false};
constexpr KernelFile constants_file{embedded::limits, "-DCONSTANTS", false};
constexpr KernelId narrow_values{&values_file, "narrow_values"};
constexpr KernelId wide_values{&values_file, "wide_values"};
constexpr KernelId largest_struct{&struct_file, "largest_struct"};
constexpr KernelId most_arguments{&pairs_file, "most_arguments"};
constexpr KernelId most_constants{&constants_file, "most_constants"};

u64 parameter_limit(const Case& c) {
  return device_value<size_t>(c.queue->device, CL_DEVICE_MAX_PARAMETER_SIZE);
}

void skip_if_parameters_are_small(const Case& c) {
  if (parameter_limit(c) < KiB) c.skip("a kernel's arguments may have less than 1 KiB");
}

// Sets the next argument to `size` fresh bytes, and overwrites them afterwards. The kernel is expected to
// store those from `first` on in `to`.
void pass_by_value(const Case& c, Kernel& kernel, const Mem& to, u64 size, u64 first = 0) {
  const Mem bytes = host(c, size, 0, normal_floats);
  kernel.bytes(bytes.pointer(), narrow(size));
  track_copy(c, to, bytes.part(first, to.size));
  store(c, bytes);
}

void launch_into(const Case& c, Kernel& kernel, const Mem& to) {
  kernel.launch(c, one_work_item);
  mark_written(c, to, Path::kernel);
}

// The kernel of kernels/values.cl stores each argument in a slot of its own. `wide` chooses the one for
// 64-bit types.
void by_value(const Case& c, bool wide) {
  constexpr u64 slot = 128;
  static constexpr u8 narrow_sizes[] = {sizeof(cl_char), sizeof(cl_short), sizeof(cl_int), sizeof(cl_float)};
  static constexpr u8 wide_sizes[] = {sizeof(cl_long), sizeof(cl_double)};
  skip_if_parameters_are_small(c);
  Kernel kernel(c, wide ? wide_values : narrow_values, c.device.has(long_integers) ? " -DLONG" : "");
  const Mem slots = buffer(c, 32 * slot);
  kernel.arg(slots);
  Mem rest = slots;
  const auto next = [&](u64 size) {
    const Mem part = rest.part(0, size);
    rest = rest.from(slot);
    return part;
  };
  for (const u64 size : wide ? Span<const u8>(wide_sizes) : narrow_sizes) {
    pass_by_value(c, kernel, next(size), size);
    const Mem byte = buffer(c, 1);
    kernel.arg(byte);
    track_copy(c, next(1), byte);
    for (const u64 components : {2, 3, 4, 8, 16}) {
      const Mem to = next(components * size);
      pass_by_value(c, kernel, to, (components == 3 ? 4 : components) * size);
      // A vector of three is passed with the size of four. The kernel stores it as .xyzz.
      if (components == 3) track_copy(c, to.from(3 * size), to.from(2 * size));
    }
  }
  if (!wide) {
    pass_by_value(c, kernel, next(3), 3);        // struct Odd
    pass_by_value(c, kernel, next(12), 12);      // struct Mixed
    pass_by_value(c, kernel, next(16), 32, 16);  // struct Padded
  }
  launch_into(c, kernel, slots);
  verify(c, slots);
}

void values(Test& test) {
  run_case(test, "char_short_int_float_struct", [](const Case& c) { by_value(c, false); });
  if (test.device.has(long_integers)) run_case(test, "long_double", [](const Case& c) { by_value(c, true); });
}

void largest_struct_argument(const Case& c) {
  // The kernel's other argument, a pointer, takes 8 bytes. The size is capped at 5 KiB, which is what a trace
  // line can hold.
  const u64 size = round_down(clamp(parameter_limit(c), 16, 5 * KiB) - 8, 8);
  Kernel kernel(c, largest_struct, Word(" -DSTRUCT_WORDS=%llu", size / 4).c_str());
  const Mem results[] = {buffer(c, size), buffer(c, size)};
  for (const Mem& to : results) {
    pass_by_value(c, kernel.at(0).arg(to), to, size);
    launch_into(c, kernel, to);
  }
  for (const Mem& to : results) verify(c, to);
}

// The specification promises 128 arguments on a device that has 1 KiB for them.
void most_arguments_at_once(const Case& c) {
  skip_if_parameters_are_small(c);
  Kernel kernel(c, most_arguments);
  Mem results[64];
  for (Mem& to : results) {
    to = buffer(c, 8);
    pass_by_value(c, kernel.arg(to), to.part(0, 4), 4);
  }
  kernel.launch(c, one_work_item);
  for (const Mem& to : results) {
    verify_written(c, to);
  }
}

void most_constant_arguments(const Case& c) {
  constexpr u32 count = 8;
  constexpr u32 index = 17;
  if (device_value<cl_uint>(c.queue->device, CL_DEVICE_MAX_CONSTANT_ARGS) < count)
    c.skip("fewer than 8 constant arguments");
  Kernel kernel(c, most_constants);
  const Mem to = buffer(c, count * sizeof(u32));
  kernel.arg(to).arg(index);
  for (u64 i = 0; i < count; ++i) {
    const Mem from = buffer(c, 100, CL_MEM_READ_ONLY | placement_in_turn(i));
    kernel.arg(from);
    track_copy(c, to.from(i * sizeof(u32)), from.part(index * sizeof(u32), sizeof(u32)));
  }
  launch_into(c, kernel, to);
  verify(c, to);
}

void limits(Test& test) {
  run_case(test, "largest_struct", [](const Case& c) { largest_struct_argument(c); });
  run_case(test, "128_arguments", [](const Case& c) { most_arguments_at_once(c); });
  run_case(test, "8_constants", [](const Case& c) { most_constant_arguments(c); });
}

constexpr Row rows[] = {
    {"arg_values", "arguments of each scalar and vector type, and structs, arrive intact between pointers",
     need::kernel(narrow_values) | mark::costly, values},
    {"arg_limits", "a kernel takes as many and as large arguments as the device promises",
     need::kernel(largest_struct) | mark::costly, limits},
};

}  // namespace

extern constexpr Suite arg_values_tests{rows, Rule::argument_arrives_whole};

}  // namespace clmemtest
