// The flags and paths that several families go through, with their names for cases.
#pragma once

#include "harness/enqueue/options.hpp"

namespace clmemtest {

struct NamedFlags {
  const char* name;
  cl_mem_flags flags;
};

constexpr cl_mem_flags use_host = CL_MEM_USE_HOST_PTR;
constexpr cl_mem_flags alloc_host = CL_MEM_ALLOC_HOST_PTR;
constexpr cl_mem_flags copy_host = CL_MEM_COPY_HOST_PTR;

// One for each way in which a buffer can relate to host memory.
inline constexpr NamedFlags placements[] = {{"plain", 0},
                                            {"use_host_ptr", use_host},
                                            {"alloc_host_ptr", alloc_host},
                                            {"copy_host_ptr", copy_host},
                                            {"alloc_copy_host_ptr", alloc_host | copy_host}};
// Those that differ after creation.
constexpr Span<const NamedFlags> lasting_placements(placements, 3);
inline constexpr NamedFlags kernel_accesses[] = {
    {"read_write", CL_MEM_READ_WRITE}, {"read_only", CL_MEM_READ_ONLY}, {"write_only", CL_MEM_WRITE_ONLY}};

// A case for each, with its name.
void for_each(Test& test, Span<const NamedFlags> list, Callback<void(const Case&, cl_mem_flags)> body);
inline cl_mem_flags placement_in_turn(size_t turn) { return placements[turn % count_of(placements)].flags; }

// A loop that is to leave by each path in turn. Rectangles are left to the cases about them.
inline constexpr Path all_paths[] = {Path::transfer, Path::map, Path::copy, Path::kernel};
// Those that need no kernel.
inline Path host_path(size_t turn) { return all_paths[turn % 3]; }

struct Direction {
  const char* name;
  bool to_host;
  bool from_host;
};
inline constexpr Direction writing{"write", false, true};
inline constexpr Direction reading{"read", true, false};
inline constexpr Direction copying{"copy", false, false};
inline constexpr const Direction* directions[] = {&writing, &reading, &copying};

// Host memory or a buffer, with fresh data.
Mem host_or_buffer(const Case& c, bool on_host, u64 size, cl_mem_flags flags = 0);

// The map flags that the device has, in turn.
cl_map_flags map_flags_in_turn(const Case& c, size_t turn);
// Checks what a mapping shows and writes to it, as far as its flags allow. Only `part` is written where the
// rest must survive that.
void use_mapping(const Case& c, const Mem& mapping, const Mem& part);

// Of a fill's pattern, and of the alignment of SVM.
inline u32 largest_type(const Facts& device) { return device.has(long_integers) ? 128 : 64; }

}  // namespace clmemtest
