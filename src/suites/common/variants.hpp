// The flags, paths and directions that several families of tests go through, with their names for cases.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

struct NamedFlags {
  const char* name;
  cl_mem_flags flags;
  bool is_variation = false;  // for variation_if()
};

constexpr cl_mem_flags use_host = CL_MEM_USE_HOST_PTR;
constexpr cl_mem_flags alloc_host = CL_MEM_ALLOC_HOST_PTR;
constexpr cl_mem_flags copy_host = CL_MEM_COPY_HOST_PTR;

// A buffer's placement: the flags that say how it relates to host memory. A buffer of the driver's own and a
// buffer on the application's memory are the two basic cases.
inline constexpr NamedFlags placements[] = {{"plain", 0},
                                            {"use_host_ptr", use_host},
                                            {"alloc_host_ptr", alloc_host, true},
                                            {"copy_host_ptr", copy_host, true},
                                            {"alloc_copy_host_ptr", alloc_host | copy_host, true}};
// Without CL_MEM_COPY_HOST_PTR, which matters only while a buffer is created.
constexpr Span<const NamedFlags> lasting_placements(placements, 3);
inline constexpr NamedFlags kernel_accesses[] = {{"read_write", CL_MEM_READ_WRITE},
                                                 {"read_only", CL_MEM_READ_ONLY, true},
                                                 {"write_only", CL_MEM_WRITE_ONLY, true}};

// Runs a case for each entry of the list, under the entry's name.
void for_each_flags(Test& test, Span<const NamedFlags> list, Callback<void(const Case&, cl_mem_flags)> body);
// The functions named *_in_turn cycle through their choices as `turn` counts up.
inline cl_mem_flags placement_in_turn(size_t turn) { return placements[turn % count_of(placements)].flags; }

// For a loop over the paths into or out of an object. Path::rect is left to the tests of rectangles.
inline constexpr Path all_paths[] = {Path::transfer, Path::map, Path::copy, Path::kernel};
// The paths that need no kernel.
inline Path host_path_in_turn(size_t turn) { return all_paths[turn % 3]; }

// Whether a command is a write, a read or a copy on the device.
struct Direction {
  const char* name;
  bool to_host;
  bool host_pointer_flags;
};
inline constexpr Direction writing{"write", false, true};
inline constexpr Direction reading{"read", true, false};
inline constexpr Direction copying{"copy", false, false};
inline constexpr const Direction* directions[] = {&writing, &reading, &copying};

// Host memory or a buffer, filled with fresh data.
Mem host_or_buffer(const Case& c, bool on_host, u64 size, cl_mem_flags flags = 0);

// The map flags that the device's version has.
cl_map_flags map_flags_in_turn(const Case& c, size_t turn);
// Verifies a mapping and writes fresh data to it, as far as its flags allow. If the map has to preserve the
// old contents, only `part` is written, so that a later check shows whether it did.
void check_and_write_mapping(const Case& c, const Mem& mapping, const Mem& part);

// The size of the largest OpenCL C type. It is the longest pattern of a fill, and the default alignment of
// SVM.
inline u32 largest_type_size(const DeviceFacts& device) { return device.has(long_integers) ? 128 : 64; }

}  // namespace clmemtest
