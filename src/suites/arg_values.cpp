// Arguments of each type, and as many and as large as the device takes.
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

// Every float and double is a normal number.
constexpr Mask normal{0x9fffffff, 0x20000000};

u64 parameter_limit(const Case& c) {
  return device_value<size_t>(c.queue->device, CL_DEVICE_MAX_PARAMETER_SIZE);
}

void need_full_parameters(const Case& c) {
  if (parameter_limit(c) < KiB) c.skip("a kernel's arguments may have less than 1 KiB");
}

// Passes `size` bytes by value, of which the kernel puts those from `first` on into `to`.
void pass(const Case& c, Kernel& kernel, const Mem& to, u64 size, u64 first = 0) {
  const Mem bytes = host(c, size, 0, normal);
  kernel.bytes(bytes.pointer(), narrow(size));
  track_copy(c, to, bytes.part(first, to.size));
  store(c, bytes);
}

void launch_into(const Case& c, Kernel& kernel, const Mem& to) {
  kernel.launch(c, one_item);
  mark_written(c, to, Path::kernel);
}

// See kernels/values.cl.
void by_value(const Case& c, bool wide) {
  constexpr u64 slot = 128;
  static constexpr u8 narrow_sizes[] = {sizeof(cl_char), sizeof(cl_short), sizeof(cl_int), sizeof(cl_float)};
  static constexpr u8 wide_sizes[] = {sizeof(cl_long), sizeof(cl_double)};
  need_full_parameters(c);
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
    pass(c, kernel, next(size), size);
    const Mem byte = buffer(c, 1);
    kernel.arg(byte);
    track_copy(c, next(1), byte);
    for (const u64 lanes : {2, 3, 4, 8, 16}) {
      const Mem to = next(lanes * size);
      pass(c, kernel, to, (lanes == 3 ? 4 : lanes) * size);
      // Three lanes are passed as four, and the kernel stores the last of them twice.
      if (lanes == 3) track_copy(c, to.from(3 * size), to.from(2 * size));
    }
  }
  if (!wide) {
    pass(c, kernel, next(3), 3);        // Odd
    pass(c, kernel, next(12), 12);      // Mixed
    pass(c, kernel, next(16), 32, 16);  // Padded
  }
  launch_into(c, kernel, slots);
  verify(c, slots);
}

void values(Test& test) {
  run_case(test, "char_short_int_float_struct", [](const Case& c) { by_value(c, false); });
  if (test.device.has(long_integers)) run_case(test, "long_double", [](const Case& c) { by_value(c, true); });
}

void largest(const Case& c) {
  // Beside it there is a pointer. A line of the trace has room for 5 KiB.
  const u64 size = round_down(clamp(parameter_limit(c), 16, 5 * KiB) - 8, 8);
  Kernel kernel(c, largest_struct, Word(" -DSTRUCT_WORDS=%llu", size / 4).c_str());
  const Mem results[] = {buffer(c, size), buffer(c, size)};
  for (const Mem& to : results) {
    pass(c, kernel.at(0).arg(to), to, size);
    launch_into(c, kernel, to);
  }
  for (const Mem& to : results) verify(c, to);
}

// Every device with 1 KiB for them takes 128 arguments.
void most(const Case& c) {
  need_full_parameters(c);
  Kernel kernel(c, most_arguments);
  Mem results[64];
  for (Mem& to : results) {
    to = buffer(c, 8);
    pass(c, kernel.arg(to), to.part(0, 4), 4);
  }
  kernel.launch(c, one_item);
  for (const Mem& to : results) {
    verify_written(c, to);
  }
}

void constants(const Case& c) {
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
  run_case(test, "largest_struct", [](const Case& c) { largest(c); });
  run_case(test, "128_arguments", [](const Case& c) { most(c); });
  run_case(test, "8_constants", [](const Case& c) { constants(c); });
}

constexpr Row rows[] = {
    {"arg_values", "each scalar and vector, and structs, arrive by value among pointers",
     need::kernel(narrow_values), values},
    {"arg_limits", "a kernel takes as many and as large arguments as the device promises",
     need::kernel(largest_struct), limits},
};

}  // namespace

extern constexpr Suite arg_values_tests{rows, Rule::argument_arrives_whole};

}  // namespace clmemtest
