// Local, constant, private and program-scope memory, up to the sizes that the device advertises.
#include "embedded.hpp"
#include "suites/common/launches.hpp"
#include "suites/common/sizes.hpp"

namespace clmemtest {
namespace {

constexpr KernelFile spaces_file{embedded::spaces};
// A program is built once in a context, so each size of the local array needs a KernelFile of its own. Their
// kernel has another name, so that the one in a kernel binary, with its small array, is not taken for it.
constexpr KernelFile large_array_files[] = {
    {embedded::spaces, "-Dthrough_local_v1=through_local_large_array", false},
    {embedded::spaces, "-Dthrough_local_v1=through_local_half_array", false},
    {embedded::spaces, "-Dthrough_local_v1=through_local_quarter_array", false}};
constexpr KernelFile variables_file{embedded::variables, "", false};
constexpr KernelFile async_file{embedded::async, "", false};
constexpr KernelId through_local{&spaces_file, "through_local_v1"};
constexpr KernelId through_large_arrays[] = {{&large_array_files[0], "through_local_large_array"},
                                             {&large_array_files[1], "through_local_half_array"},
                                             {&large_array_files[2], "through_local_quarter_array"}};
constexpr KernelId through_private{&spaces_file, "through_private_v1"};
constexpr KernelId from_constant{&spaces_file, "from_constant_v1"};
constexpr KernelId async_copies{&async_file, "async_copies"};
constexpr KernelId keep{&variables_file, "keep"};
constexpr KernelId recall{&variables_file, "recall"};

constexpr u64 word = sizeof(u32);
constexpr u64 usual_group = 64;

// Runs a kernel that stores the complement of its second argument's data in its first, and verifies that.
void run_inverting(const Case& c, Kernel& kernel, u64 size) {
  const Pattern data = c.new_pattern();
  const Mem to = buffer(c, size + word);
  kernel.at(0).arg(to).arg(buffer_with(c, size, {data})).launch();
  verify_written(c, to.part(0, size), {data.inverted()});
}

u64 local_limit(const Case& c) { return device_value<cl_ulong>(c.queue->device, CL_DEVICE_LOCAL_MEM_SIZE); }

// The size for an array that a kernel's source declares. The program is built only once, so the size must not
// depend on how much memory the host has free just now.
u64 array_size_for(const Case& c, u64 limit) {
  return round_down(min(min(limit, c.test.settings.memory_limit() / 4), 64 * MiB), word);
}

// Runs more work-groups than the device can run at once. Each has `bytes` of local memory, of which
// `argument_bytes` are a kernel argument and the rest is a declared array.
void run_local_kernel(const Case& c, Kernel& kernel, u64 bytes, u64 argument_bytes, u64 group) {
  const u64 groups = clamp(c.budget.share(4) / max(bytes, 1), 1, 2 * c.device.compute_units + 3);
  group = min(group, kernel.largest_group());
  kernel.at(2)
      .arg(static_cast<u32>(bytes / word))
      .local(narrow(argument_bytes))
      .in_groups_of(group)
      .with_work_items(groups * group);
  run_inverting(c, kernel, groups * bytes);
}

void local_argument(const Case& c, u64 wanted, u64 group) {
  constexpr u64 declared = 16 * word;
  Kernel kernel(c, through_local);
  // The driver may need some local memory for itself, and may align the argument behind that.
  const u64 used = round_up(kernel.at(3).local(word).local_memory(), 128);
  if (used >= local_limit(c)) return c.skip("the kernel alone takes all local memory");
  const u64 argument_bytes = min(wanted, round_down(min(local_limit(c) - used, c.budget.share(4)), word));
  with_most_resources(
      c, argument_bytes / word, min(argument_bytes, local_limit(c) / 4) / word, "words of local memory",
      [&](u64 words) { run_local_kernel(c, kernel, declared + words * word, words * word, group); });
}

void local_array(const Case& c) {
  if (!can_run(c, through_large_arrays[0])) return c.skip("a kernel binary has no array of this size");
  const u64 most_words = array_size_for(c, local_limit(c) - 256) / word;
  const KernelId* id = through_large_arrays;
  with_most_resources(c, most_words, most_words / 4, "words of local memory", [&](u64 words) {
    Kernel kernel(c, *id++, Word(" -DDECLARED_WORDS=%llu", words).c_str());
    if (kernel.at(3).local(word).local_memory() > local_limit(c))
      return c.skip("the driver needs more than 252 bytes of local memory for itself");
    run_local_kernel(c, kernel, (words + 1) * word, word, usual_group);
  });
}

void local_memory(Test& test) {
  for (const u64 size : {4, 500, 4100}) {
    run_case(test, {"size_%llu", size}, [&](const Case& c) { local_argument(c, size, usual_group); });
  }
  run_case(test, "largest_argument", [](const Case& c) { local_argument(c, unlimited, usual_group); });
  run_case(test, variation_if(true, "largest_group"),
           [](const Case& c) { local_argument(c, 32 * KiB, 8192); });
  run_case(test, variation_if(true, "largest_array"), [](const Case& c) { local_array(c); });
  if (!test.settings.full) return;
  for (const u64 group : {1, 3, 33, 100}) {
    run_case(test, {"group_%llu", group}, [&](const Case& c) { local_argument(c, 4100, group); });
  }
}

void private_memory(const Case& c) {
  constexpr u64 bytes = 512 * word;
  Kernel kernel(c, through_private);
  const u64 largest_group = min(usual_group / 2, kernel.largest_group());
  const u64 most_groups =
      clamp(c.budget.share(4) / (largest_group * bytes), 1, 2 * c.device.compute_units + 3);
  kernel.at(2).arg(static_cast<u32>(c.random.below(512)));
  // No query tells how much private memory a device has.
  with_most_resources(c, most_groups * largest_group, 1, "work-items", [&](u64 items) {
    const u64 group = max(1, items / most_groups);
    const u64 groups = items / group;
    kernel.in_groups_of(group).with_work_items(groups * group);
    run_inverting(c, kernel, groups * group * bytes);
  });
}

// Reads twice, with a change in between, since a device may keep constants in a cache or a memory of their
// own. The first `table_words` come from the program's own constant table.
void read_constants(const Case& c, const Mem& from, u32 table_words) {
  const Mem to = buffer(c, from.size);
  Kernel kernel(c, from_constant);
  kernel.arg(to).arg(from).range(from.size / word).arg(table_words);
  for (const Path path : {Path::map, Path::copy}) {
    store(c, from, path);
    kernel.launch();
    track_copy(c, to, from);
    if (table_words != 0) track(c, to.part(0, table_words * word), counting);
    verify_written(c, to);
  }
}

void constant_memory(Test& test) {
  for_each_flags(test, lasting_placements, [](const Case& c, cl_mem_flags flags) {
    read_constants(c, buffer(c, 500, CL_MEM_READ_ONLY | flags), 0);
  });
  run_case(test, "program_scope", [](const Case& c) { read_constants(c, buffer(c, 500), 64); });
  run_case(test, "sub_buffer", [](const Case& c) {
    // The parent is larger than the 64 KiB that a constant argument may be limited to. Only the sub-buffer's
    // size counts.
    const u64 origin = round_up(68 * KiB, c.device.alignment);
    read_constants(c, sub_buffer(c, blank_buffer(c, origin + 500).from(origin)), 0);
  });
  run_case(test, "largest", [](const Case& c) {
    const u64 limit = device_value<cl_ulong>(c.queue->device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
    // The program's own table, or the driver, may take a part of the limit.
    const u64 most_words = min(c.budget.fit(2 * limit) / 2, c.budget.share(4)) / word;
    with_most_resources(c, most_words, min(most_words, limit / 4 / word), "words of constant memory",
                        [&](u64 words) { read_constants(c, blank_buffer(c, words * word), 0); });
  });
}

void variables(Test& test) {
  for (const bool initial : {true, false}) {
    run_case(test, {initial ? "initial_values" : "largest"}, [&](const Case& c) {
      const u64 limit = device_value<size_t>(c.queue->device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE);
      const u64 words = array_size_for(c, limit) / word;
      if (!can_hold(c, 3, words * word)) return;
      const Word options("%s -DWORDS=%llu", opencl_c_2_option(c), words);
      const Mem to = buffer(c, (initial ? 8 : words) * word);
      if (initial) {
        track(c, to, repeated(0));
        track(c, to.part(0, 4 * word), counting);
      } else {
        // The variable must outlive the launch, the kernel object and the buffer, which end with this scope.
        const Scope scope(c);
        const Mem from = buffer(c, to.size);
        Kernel(c, keep, options.c_str()).arg(from).range(words).launch();
        track_copy(c, to, from);
      }
      Kernel(c, recall, options.c_str()).arg(to).range(to.size / word).arg(u32{initial}).launch();
      verify_written(c, to);
    });
  }
}

void copy_in_groups(const Case& c, u32 size, u32 count, u32 from_stride, u32 to_stride) {
  constexpr u64 groups = 3;
  // The first element is left out, so that the copies start at an address with no more than the element's
  // alignment.
  const u64 end = 1 + groups * count;
  const Pattern data = c.new_pattern();
  const Mem to = buffer(c, end * size * max(from_stride, to_stride));
  Kernel kernel(c, async_copies);
  const u64 group = min(usual_group / 4, kernel.largest_group());
  kernel.arg(to)
      .arg(buffer_with(c, to.size, {data}))
      .arg(size, count, from_stride, to_stride)
      .local(size_t{size} * count);
  kernel.in_groups_of(group).with_work_items(groups * group).launch();
  for (u64 i = 1; i < end; ++i)
    track(c, to.part(i * to_stride * size, size), {data.inverted(), i * from_stride * size});
  verify_written(c, to);
}

void async_layouts(Test& test) {
  static constexpr struct {
    const char* name;
    u32 from_stride;
    u32 to_stride;
  } layouts[] = {{"dense", 1, 1}, {"gather", 3, 1}, {"scatter", 1, 5}};
  for (const auto& layout : layouts) {
    for (const u32 size : {1, 2, 4, 16}) {
      // One count is below the size of the work-group, and one above.
      for (const u32 count : {5, 59}) {
        run_case(test, {"%s.size_%u.count_%u", layout.name, size, count}, [&](const Case& c) {
          copy_in_groups(c, size, count, layout.from_stride, layout.to_stride);
        });
      }
    }
  }
}

constexpr Row rows[] = {
    {"kernel_local", "each work-group has its own local memory, up to the advertised size, across barriers",
     need::kernel(through_local), local_memory},
    {"kernel_constant", "constant memory has current data, up to the advertised size",
     need::kernel(from_constant) | need::version(110), constant_memory},
    {"kernel_private", "each work-item keeps 2 KiB of private memory across a barrier",
     need::kernel(through_private), private_memory},
    {"kernel_variables", "program-scope variables start as declared, and last from kernel to kernel",
     need::capability(program_variables) | need::kernel(keep) | mark::costly, variables},
    {"kernel_async_copies", "a work-group's dense and strided copies to and from local memory",
     need::kernel(async_copies) | mark::costly, async_layouts, Rule::access_has_its_width},
};

}  // namespace

extern constexpr Suite kernel_spaces_tests{rows, Rule::address_space_holds_data};

}  // namespace clmemtest
