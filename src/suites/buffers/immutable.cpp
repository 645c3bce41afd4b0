// cl_ext_immutable_memory_objects: buffers and images that nothing may change after their creation.
#include "suites/images/shapes.hpp"

namespace clmemtest {
namespace {

constexpr cl_mem_flags immutable = ext::memory_immutable;
constexpr NamedFlags immutable_flags[] = {{"copy_host_ptr", immutable | copy_host},
                                          {"use_host_ptr", immutable | use_host}};
constexpr Shape shape{image_2d, {33, 7, 1}};

void verify_by_all_paths(const Case& c, const Mem& mem) {
  for (const Path path : all_paths) verify(c, mem, path);
}

void buffers(Test& test) {
  for_each_flags(test, immutable_flags, [](const Case& c, cl_mem_flags flags) {
    const Mem mem = buffer(c, c.device.alignment + 5003, flags);
    verify_by_all_paths(c, mem);
    verify_by_all_paths(c, sub_buffer(c, mem.from(c.device.alignment)));
  });
}

// Each format is tried, since the extension exists for the formats that a device cannot write.
void images(Test& test) {
  for_each_image_format(test, shape.type, immutable, [&](const Format& format) {
    run_case(test, case_name(format),
             [&](const Case& c) { verify_by_all_paths(c, image(c, format, shape, immutable | copy_host)); });
  });
}

void errors(Test& test) {
  static constexpr NamedFlags illegal_flags[] = {
      {"no_data", immutable},
      {"read_write", immutable | copy_host | CL_MEM_READ_WRITE},
      {"write_only", immutable | copy_host | CL_MEM_WRITE_ONLY},
      {"host_write_only", immutable | copy_host | CL_MEM_HOST_WRITE_ONLY}};
  for_each_flags(test, illegal_flags, [](const Case& c, cl_mem_flags flags) {
    create_buffer(c, 64, flags, flags != immutable ? host(c, 64) : Mem{}, {CL_INVALID_VALUE});
  });

  enum Change : u8 { write, copy_into, map_to_write, fill_in };
  static constexpr NamedFlags changes[] = {
      {"write", write}, {"copy", copy_into}, {"map", map_to_write}, {"fill", fill_in}};
  for_each_flags(test, changes, [](const Case& c, u64 change) {
    const auto try_to_change = [&](const Mem& mem) {
      const EnqueueOptions forbidden = refused(CL_INVALID_OPERATION);
      if (change <= copy_into) copy(c, mem, host_or_buffer(c, change == write, mem.size), forbidden);
      if (change == map_to_write) map(c, mem, CL_MAP_WRITE, forbidden);
      if (change == fill_in) fill(c, mem, c.new_pattern(), 4, forbidden);
      verify(c, mem);
    };
    const Mem whole = buffer(c, 256, immutable | copy_host);
    try_to_change(whole);
    try_to_change(sub_buffer(c, whole));
    if (change != fill_in && c.device.has(Capability::images))
      try_to_change(image(c, format_of(CL_RGBA, CL_UNSIGNED_INT8), shape, immutable | copy_host));
  });
}

constexpr Needs need_immutable = need::capability(immutable_objects);

constexpr Row rows[] = {
    {"transfer_immutable", "an immutable buffer shows its initial data by every path", need_immutable,
     buffers},
    {"image_immutable", "an immutable image shows its initial pixels by every path",
     need_immutable | need::images, images},
    {"transfer_immutable_errors", "a command that would change an immutable buffer or image is refused",
     need_immutable, errors, Rule::immutable_is_enforced},
};

}  // namespace

extern constexpr Suite immutable_tests{rows, Rule::immutable_keeps_data};

}  // namespace clmemtest
