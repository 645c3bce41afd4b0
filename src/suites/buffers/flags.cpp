// Buffer flags: what each allows, forbids and reports.
#include "suites/common/suite.hpp"

namespace clmemtest {
namespace {

constexpr cl_mem_flags read_write = CL_MEM_READ_WRITE;
constexpr cl_mem_flags write_only = CL_MEM_WRITE_ONLY;
constexpr cl_mem_flags read_only = CL_MEM_READ_ONLY;
constexpr cl_mem_flags host_read_only = CL_MEM_HOST_READ_ONLY;
constexpr cl_mem_flags host_write_only = CL_MEM_HOST_WRITE_ONLY;
constexpr cl_mem_flags host_no_access = CL_MEM_HOST_NO_ACCESS;
constexpr NamedFlags accesses[] = {
    {"default", 0}, kernel_accesses[0], kernel_accesses[1], kernel_accesses[2]};
constexpr u64 sizes[] = {1, 16, 100, 4096, 4099, 36880};

void kernel_accesses_buffer(Test& test, cl_mem_flags access, cl_mem_flags placement) {
  for (const u64 size : sizes) {
    run_case(test, variation_if(size != 4099, {"size_%llu", size}), [&](const Case& c) {
      // The initial data must be there even if a kernel is the first to use the buffer.
      const Mem mem = (placement & host_pointer_flags) != 0
                          ? create_buffer(c, size, access | placement, host(c, size), untouched)
                          : buffer(c, size, access | placement);
      // The second pass shows a device that keeps an old copy, or that loses the bytes which its kernel does
      // not write.
      for (const Path host_path : {Path::transfer, Path::map}) {
        if (access != write_only) verify(c, mem, Path::kernel);
        if (access != read_only) store(c, host_path == Path::map ? mem.from(size / 2) : mem, Path::kernel);
        verify(c, mem, host_path);
        store(c, mem, host_path);
      }
      verify(c, mem, access != write_only ? Path::kernel : Path::copy);
    });
  }
}

void host_ignores_kernel_access(Test& test, cl_mem_flags access) {
  for (const NamedFlags& placement : placements) {
    for (const Path path : {Path::transfer, Path::map, Path::copy, Path::rect}) {
      run_case(test, variation_if(placement.is_variation, {"%s.%s", placement.name, path_name(path)}),
               [&](const Case& c) {
                 const Mem mem = buffer(c, 5003, access | placement.flags);
                 verify(c, mem, path);
                 store(c, mem.part(c.random.below(100), 4000), path);
                 for (const Path out : {Path::map, Path::transfer, Path::copy, path}) verify(c, mem, out);
               });
    }
    if (test.device.version < 120) continue;
    run_case(test, variation_if(placement.is_variation, {"%s.fill", placement.name}), [&](const Case& c) {
      const Mem mem = buffer(c, 5003, access | placement.flags);
      fill(c, mem.part(64, 4000), c.new_pattern(), 4);
      verify(c, mem);
    });
  }
}

// create_buffer() overwrites the host memory as soon as the call returns.
void check_snapshot(const Case& c, cl_mem_flags placement, u64 size, u64 skew) {
  const Mem source = host(c, size, skew);
  const Mem mem = create_buffer(c, size, placement, source, untouched);
  verify(c, mem, Path::transfer);
  if (c.device.keeps_host_copy) make_resident(c, mem);
  verify(c, mem, Path::copy);
  store(c, mem, Path::map);
  store(c, mem.from(size / 2), Path::transfer);
  verify(c, mem);
  verify(c, source);
}

void copy_is_snapshot(Test& test, cl_mem_flags placement) {
  for (const u64 skew : {0, 1}) {
    for (const u64 size : {1, 4096, 65537})
      run_case(test, variation_if(size != 4096, {"size_%llu.skew_%llu", size, skew}),
               [&](const Case& c) { check_snapshot(c, placement, size, skew); });
    run_case(test, variation_if(true, {"large.skew_%llu", skew}), [&](const Case& c) {
      if_memory_allows(c, [&] {
        check_snapshot(c, placement, min(c.budget.share(1), c.budget.largest_host() / 2), skew);
      });
    });
  }
}

// Where the flags forbid the host to use `path`, store() and verify() go through a copy on the device
// instead.
void check_allowed_access(const Case& c, cl_mem_flags flags, Path path) {
  const Mem mem = buffer(c, 4112, flags);
  verify(c, mem, path);
  store(c, mem.part(c.random.below(100), 4000), path);
  if (path == Path::copy) fill(c, mem.part(128, 1024), c.new_pattern(), 8);
  // Even if the host may not read the buffer, a write map must keep the bytes that the host does not write.
  if (path == Path::map && (flags & host_write_only) != 0) {
    const Mem mapping = map(c, mem, CL_MAP_WRITE);
    store(c, shows_contents(c, CL_MAP_WRITE) ? mapping.part(500, 100) : mapping);
    unmap(c, mapping);
  }
  verify(c, mem);
}

void host_access_allows(Test& test, cl_mem_flags restriction) {
  for (const NamedFlags& placement : placements) {
    for (const NamedFlags& access : accesses) {
      for (const Path path : {Path::transfer, Path::map, Path::rect, Path::kernel, Path::copy}) {
        run_case(test,
                 variation_if(placement.flags != 0 || access.flags != 0,
                              {"%s.%s.%s", placement.name, access.name, path_name(path)}),
                 [&](const Case& c) {
                   check_allowed_access(c, restriction | access.flags | placement.flags, path);
                 });
      }
    }
  }
}

void host_access_refuses(Test& test, cl_mem_flags restriction) {
  enum CallKind : u8 { transfer, rect, mapping };
  constexpr struct {
    const char* name;
    CallKind call;
    cl_map_flags direction;
  } accesses[] = {
      {"read", transfer, CL_MAP_READ},
      {"write", transfer, CL_MAP_WRITE},
      {"read_rect", rect, CL_MAP_READ},
      {"write_rect", rect, CL_MAP_WRITE},
      {"map_read", mapping, CL_MAP_READ},
      {"map_write", mapping, CL_MAP_WRITE},
      {"map_read_write", mapping, CL_MAP_READ | CL_MAP_WRITE},
      {"map_write_invalidate", mapping, CL_MAP_WRITE_INVALIDATE_REGION},
  };
  for (const auto& access : accesses) {
    const bool reads_only = access.direction == CL_MAP_READ;
    const bool writes_only = (access.direction & CL_MAP_READ) == 0;
    if ((reads_only && restriction == host_read_only) || (writes_only && restriction == host_write_only))
      continue;
    for (const NamedFlags& placement : placements) {
      run_case(test, variation_if(placement.flags != 0, {"%s.%s", access.name, placement.name}),
               [&](const Case& c) {
                 const EnqueueOptions forbidden = refused(CL_INVALID_OPERATION);
                 const Mem mem = buffer(c, 256, restriction | placement.flags);
                 const Mem block = host(c, 256);
                 const Mem to = reads_only ? block : mem;
                 const Mem from = reads_only ? mem : block;
                 if (access.call == transfer) copy(c, to, from, forbidden);
                 if (access.call == rect) copy_rect(c, {to}, {from}, {16, 4, 1}, forbidden);
                 if (access.call == mapping) map(c, mem, access.direction, forbidden);
                 verify(c, mem);
                 verify(c, block);
               });
    }
  }
}

void queries(Test& test) {
  static constexpr NamedFlags restrictions[] = {{"", 0},
                                                {".host_read_only", host_read_only},
                                                {".host_write_only", host_write_only},
                                                {".host_no_access", host_no_access}};
  for (const NamedFlags& restriction :
       Span(restrictions, test.device.version >= 120 ? count_of(restrictions) : 1)) {
    for (const NamedFlags& access : accesses) {
      for (const NamedFlags& placement : placements) {
        run_case(test,
                 variation_if(access.is_variation && placement.flags != 0,
                              {"%s.%s%s", placement.name, access.name, restriction.name}),
                 [&](const Case& c) {
                   verify_queries(c, buffer(c, c.random.pick(sizes),
                                            restriction.flags | access.flags | placement.flags));
                 });
      }
    }
  }
}

void created_with_properties(Test& test) {
  for_each_flags(test, placements, [](const Case& c, cl_mem_flags placement) {
    const Mem pointer = (placement & host_pointer_flags) != 0 ? host(c, 4099) : Mem{};
    const Mem mem = create_buffer(c, 4099, read_only | placement, pointer, {{}, Creation::with_properties});
    if (pointer.object == nullptr) store(c, mem);
    verify_queries(c, mem);
    verify(c, mem);
    store(c, mem.from(2000));
    verify(c, mem, Path::map);
  });
}

void creation_errors(Test& test) {
  constexpr struct {
    const char* name;
    cl_mem_flags flags;
    bool has_pointer;
    u32 size;
    cl_int error;
    u32 since;  // the OpenCL version that makes the call illegal
  } cases[] = {
      {"read_write.write_only", read_write | write_only, false, 64, CL_INVALID_VALUE, 110},
      {"read_write.read_only", read_write | read_only, false, 64, CL_INVALID_VALUE, 110},
      {"write_only.read_only", write_only | read_only, false, 64, CL_INVALID_VALUE, 110},
      {"use_host_ptr.alloc_host_ptr", use_host | alloc_host, true, 64, CL_INVALID_VALUE, 100},
      {"use_host_ptr.copy_host_ptr", use_host | copy_host, true, 64, CL_INVALID_VALUE, 100},
      {"host_read_only.host_write_only", host_read_only | host_write_only, false, 64, CL_INVALID_VALUE, 120},
      {"host_read_only.host_no_access", host_read_only | host_no_access, false, 64, CL_INVALID_VALUE, 120},
      {"host_write_only.host_no_access", host_write_only | host_no_access, false, 64, CL_INVALID_VALUE, 120},
      {"no_pointer.use_host_ptr", use_host, false, 64, CL_INVALID_HOST_PTR, 100},
      {"no_pointer.copy_host_ptr", copy_host, false, 64, CL_INVALID_HOST_PTR, 100},
      {"no_pointer.alloc_copy_host_ptr", alloc_host | copy_host, false, 64, CL_INVALID_HOST_PTR, 100},
      {"pointer.plain", read_write, true, 64, CL_INVALID_HOST_PTR, 100},
      {"pointer.alloc_host_ptr", alloc_host, true, 64, CL_INVALID_HOST_PTR, 100},
      {"size_0", read_write, false, 0, CL_INVALID_BUFFER_SIZE, 100},
  };
  for (const auto& call : cases) {
    // The host access flags exist if the device has the calls of 1.2. The other errors depend on the version
    // that it claims.
    if ((call.since == 120 ? test.device.version : test.device.claimed_version) < call.since) continue;
    run_case(test, {"%s", call.name}, [&](const Case& c) {
      create_buffer(c, call.size, call.flags, call.has_pointer ? host(c, 64) : Mem{}, {call.error});
    });
  }
}

// clang-format off
#define KERNEL_ROWS(name, access, verb, flag) \
  {"flags_" name "_plain", "a kernel " verb " a " flag " buffer with no host pointer", \
   need::kernels, with<kernel_accesses_buffer, access, 0>}, \
  {"flags_" name "_use_host_ptr", "a kernel " verb " a " flag "|USE_HOST_PTR buffer", \
   need::kernels, with<kernel_accesses_buffer, access, use_host>}, \
  {"flags_" name "_alloc_host_ptr", "a kernel " verb " a " flag "|ALLOC_HOST_PTR buffer", \
   need::kernels, with<kernel_accesses_buffer, access, alloc_host>}, \
  {"flags_" name "_copy_host_ptr", "a kernel " verb " a " flag "|COPY_HOST_PTR buffer", \
   need::kernels, with<kernel_accesses_buffer, access, copy_host>}, \
  {"flags_" name "_alloc_copy_host_ptr", "a kernel " verb " a " flag "|ALLOC_|COPY_HOST_PTR buffer", \
   need::kernels | mark::variation, with<kernel_accesses_buffer, access, alloc_host | copy_host>}
// clang-format on

constexpr Row rows[] = {
    KERNEL_ROWS("read_write", read_write, "reads and writes", "READ_WRITE"),
    KERNEL_ROWS("write_only", write_only, "writes", "WRITE_ONLY"),
    KERNEL_ROWS("read_only", read_only, "reads", "READ_ONLY"),
    {"flags_write_only_transfers", "WRITE_ONLY does not restrict the host, copies or fills", need::nothing,
     with<host_ignores_kernel_access, write_only>},
    {"flags_read_only_transfers", "READ_ONLY does not restrict the host, copies or fills", need::nothing,
     with<host_ignores_kernel_access, read_only>},
    {"flags_copy_snapshot", "COPY_HOST_PTR copies at creation, and ignores the host memory afterwards",
     need::nothing, with<copy_is_snapshot, copy_host>},
    {"flags_alloc_copy_snapshot",
     "ALLOC_|COPY_HOST_PTR copies at creation, and ignores the host memory afterwards", need::nothing,
     with<copy_is_snapshot, alloc_host | copy_host>},
    {"flags_host_read_only", "HOST_READ_ONLY allows reads, copies, fills and kernels", need::v1_2,
     with<host_access_allows, host_read_only>},
    {"flags_host_write_only", "HOST_WRITE_ONLY allows writes, copies, fills and kernels", need::v1_2,
     with<host_access_allows, host_write_only>},
    {"flags_host_no_access", "HOST_NO_ACCESS allows copies, fills and kernels", need::v1_2,
     with<host_access_allows, host_no_access>},
    {"flags_host_read_only_errors", "HOST_READ_ONLY refuses writes and write maps", need::v1_2,
     with<host_access_refuses, host_read_only>, Rule::host_access_is_enforced},
    {"flags_host_write_only_errors", "HOST_WRITE_ONLY refuses reads and read maps", need::v1_2,
     with<host_access_refuses, host_write_only>, Rule::host_access_is_enforced},
    {"flags_host_no_access_errors", "HOST_NO_ACCESS refuses reads, writes and maps", need::v1_2,
     with<host_access_refuses, host_no_access>, Rule::host_access_is_enforced},
    {"flags_queries", "a buffer reports the flags, size and pointer that it was made with", need::nothing,
     queries},
    {"flags_with_properties", "clCreateBufferWithProperties makes buffers as clCreateBuffer does",
     need::version(300), created_with_properties},
    {"flags_errors", "a buffer with illegal flags, pointer or size is refused with the right error",
     need::nothing, creation_errors, Rule::flags_are_checked},
};

}  // namespace

extern constexpr Suite flags_tests{rows, Rule::flags_keep_data};

}  // namespace clmemtest
