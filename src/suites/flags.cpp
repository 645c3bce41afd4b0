// Buffer flags: what each allows, forbids and reports.
#include "suites/suite.hpp"

namespace clmemtest {
namespace {

constexpr cl_mem_flags read_write = CL_MEM_READ_WRITE;
constexpr cl_mem_flags write_only = CL_MEM_WRITE_ONLY;
constexpr cl_mem_flags read_only = CL_MEM_READ_ONLY;
constexpr cl_mem_flags kernel_access[] = {0, read_write, write_only, read_only};
constexpr u64 sizes[] = {1, 16, 100, 4096, 4099, 36880};

void kernel_uses(Test& t, cl_mem_flags access, cl_mem_flags placement) {
  for (const u64 size : sizes) {
    const Scope scope(t);
    const Mem mem = buffer(t, size, access | placement);
    // The second round shows a device that keeps an old copy, or that drops what its kernel does not write.
    for (const Route host_route : {Route::transfer, Route::map}) {
      if (access != write_only) verify(t, mem, Route::kernel);
      if (access != read_only) store(t, host_route == Route::map ? mem.from(size / 2) : mem, Route::kernel);
      verify(t, mem, host_route);
      store(t, mem, host_route);
    }
    verify(t, mem, access != write_only ? Route::kernel : Route::copy);
  }
}

void host_ignores_access(Test& t, cl_mem_flags access) {
  for (const cl_mem_flags placement : placements) {
    const Scope scope(t);
    const Mem mem = buffer(t, 5003, access | placement);
    verify(t, mem);
    for (const Route in : {Route::transfer, Route::map, Route::copy, Route::rect}) {
      store(t, mem.part(t.random.below(100), 4000), in);
      for (const Route out : {Route::map, Route::transfer, Route::copy, Route::rect}) verify(t, mem, out);
    }
    if (t.device.version >= 120) fill(t, mem.part(64, 4000), t.fresh(), 4);
    verify(t, mem);
  }
}

// Creation overwrites the host block as soon as the call returns.
void copy_is_snapshot(Test& t, cl_mem_flags placement) {
  for (const u64 size : {u64{1}, u64{4096}, u64{65537}, min(t.share(1), largest_host(t) / 2)}) {
    for (const u64 skew : {0, 1}) {
      large_case(t, [&] {
        const Mem source = host(t, size, skew);
        const Mem mem = create_buffer(t, size, placement, source);
        verify(t, mem);
        store(t, mem, Route::map);
        store(t, mem.from(size / 2), Route::transfer);
        verify(t, mem);
        verify(t, source);
      });
    }
  }
}

void host_access_allows(Test& t, cl_mem_flags restriction) {
  for (const cl_mem_flags placement : placements) {
    for (const cl_mem_flags access : kernel_access) {
      const Scope scope(t);
      const Mem mem = buffer(t, 4112, restriction | access | placement);
      // What the restriction forbids goes by a copy instead.
      for (const Route route : {Route::transfer, Route::map, Route::rect, Route::kernel}) {
        verify(t, mem, route);
        store(t, mem.part(t.random.below(100), 4000), route);
      }
      fill(t, mem.part(128, 1024), t.fresh(), 8);
      // A map that the host may not read must still keep what the host does not write.
      if (restriction == CL_MEM_HOST_WRITE_ONLY) {
        const Mem mapping = map(t, mem, CL_MAP_WRITE);
        store(t, mapping.part(500, 100));
        unmap(t, mapping);
      }
      verify(t, mem);
    }
  }
}

void host_access_refuses(Test& t, cl_mem_flags restriction) {
  const How forbidden = refused(CL_INVALID_OPERATION);
  for (const cl_mem_flags placement : placements) {
    t.separately([&] {
      const Mem mem = buffer(t, 256, restriction | placement);
      const Mem block = host(t, 256);
      if (restriction != CL_MEM_HOST_READ_ONLY) {
        copy(t, block, mem, forbidden);
        copy_rect(t, {block}, {mem}, {16, 4, 1}, forbidden);
        map(t, mem, CL_MAP_READ, forbidden);
      }
      if (restriction != CL_MEM_HOST_WRITE_ONLY) {
        copy(t, mem, block, forbidden);
        copy_rect(t, {mem}, {block}, {16, 4, 1}, forbidden);
        map(t, mem, CL_MAP_WRITE, forbidden);
        map(t, mem, CL_MAP_WRITE_INVALIDATE_REGION, forbidden);
      }
      map(t, mem, CL_MAP_READ | CL_MAP_WRITE, forbidden);
      verify(t, mem);
      verify(t, block);
    });
  }
}

void queries(Test& t) {
  constexpr cl_mem_flags restrictions[] = {0, CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY,
                                           CL_MEM_HOST_NO_ACCESS};
  for (const cl_mem_flags restriction :
       Span(restrictions, t.device.version >= 120 ? count_of(restrictions) : 1)) {
    for (const cl_mem_flags access : kernel_access) {
      for (const cl_mem_flags placement : placements) {
        const Scope scope(t);
        verify_queries(t, buffer(t, t.random.pick(sizes), restriction | access | placement));
      }
    }
  }
}

void created_with_properties(Test& t) {
  for (const cl_mem_flags placement : placements) {
    const Scope scope(t);
    const Mem pointer = (placement & (use_host | copy_host)) != 0 ? host(t, 4099) : Mem{};
    const Mem mem =
        create_buffer(t, 4099, read_only | placement, pointer, {CL_SUCCESS, Creation::with_properties});
    verify_queries(t, mem);
    verify(t, mem);
    store(t, mem.from(2000));
    verify(t, mem, Route::map);
  }
}

void creation_errors(Test& t) {
  constexpr struct {
    cl_mem_flags flags;
    bool pointer;
    u32 size;
    cl_int error;
    u32 since;
  } cases[] = {
      {read_write | write_only, false, 64, CL_INVALID_VALUE, 110},
      {read_write | read_only, false, 64, CL_INVALID_VALUE, 110},
      {write_only | read_only, false, 64, CL_INVALID_VALUE, 110},
      {use_host | alloc_host, true, 64, CL_INVALID_VALUE, 110},
      {use_host | copy_host, true, 64, CL_INVALID_VALUE, 110},
      {CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY, false, 64, CL_INVALID_VALUE, 120},
      {CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, false, 64, CL_INVALID_VALUE, 120},
      {CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS, false, 64, CL_INVALID_VALUE, 120},
      {use_host, false, 64, CL_INVALID_HOST_PTR, 110},
      {copy_host, false, 64, CL_INVALID_HOST_PTR, 110},
      {alloc_host | copy_host, false, 64, CL_INVALID_HOST_PTR, 110},
      {read_write, true, 64, CL_INVALID_HOST_PTR, 110},
      {alloc_host, true, 64, CL_INVALID_HOST_PTR, 110},
      {read_write, false, 0, CL_INVALID_BUFFER_SIZE, 110},
  };
  for (const auto& illegal : cases) {
    if (t.device.version < illegal.since) continue;
    t.separately([&] {
      create_buffer(t, illegal.size, illegal.flags, illegal.pointer ? host(t, 64) : Mem{}, {illegal.error});
    });
  }
}

// clang-format off
#define KERNEL_ROWS(name, access, verb) \
  {"flags_" name "_plain", "a kernel " verb " a buffer with no host pointer", \
   need::kernels, with<kernel_uses, access, 0>}, \
  {"flags_" name "_use_host_ptr", "a kernel " verb " a USE_HOST_PTR buffer", \
   need::kernels, with<kernel_uses, access, use_host>}, \
  {"flags_" name "_alloc_host_ptr", "a kernel " verb " an ALLOC_HOST_PTR buffer", \
   need::kernels, with<kernel_uses, access, alloc_host>}, \
  {"flags_" name "_copy_host_ptr", "a kernel " verb " a COPY_HOST_PTR buffer", \
   need::kernels, with<kernel_uses, access, copy_host>}, \
  {"flags_" name "_alloc_copy_host_ptr", "a kernel " verb " an ALLOC_|COPY_HOST_PTR buffer", \
   need::kernels, with<kernel_uses, access, alloc_host | copy_host>}
// clang-format on

constexpr Row rows[] = {
    KERNEL_ROWS("read_write", read_write, "reads and writes"),
    KERNEL_ROWS("write_only", write_only, "writes"),
    KERNEL_ROWS("read_only", read_only, "reads"),
    {"flags_write_only_transfers", "WRITE_ONLY does not restrict the host, copies or fills", need::nothing,
     with<host_ignores_access, write_only>},
    {"flags_read_only_transfers", "READ_ONLY does not restrict the host, copies or fills", need::nothing,
     with<host_ignores_access, read_only>},
    {"flags_copy_snapshot", "COPY_HOST_PTR copies at once and keeps no tie", need::nothing,
     with<copy_is_snapshot, copy_host>},
    {"flags_alloc_copy_snapshot", "so does ALLOC_|COPY_HOST_PTR", need::nothing,
     with<copy_is_snapshot, alloc_host | copy_host>},
    {"flags_host_read_only", "HOST_READ_ONLY allows reads, copies, fills and kernels", need::v1_2,
     with<host_access_allows, CL_MEM_HOST_READ_ONLY>},
    {"flags_host_write_only", "HOST_WRITE_ONLY allows writes, copies, fills and kernels", need::v1_2,
     with<host_access_allows, CL_MEM_HOST_WRITE_ONLY>},
    {"flags_host_no_access", "HOST_NO_ACCESS allows copies, fills and kernels", need::v1_2,
     with<host_access_allows, CL_MEM_HOST_NO_ACCESS>},
    {"flags_host_read_only_errors", "HOST_READ_ONLY refuses writes and write maps", need::v1_2,
     with<host_access_refuses, CL_MEM_HOST_READ_ONLY>},
    {"flags_host_write_only_errors", "HOST_WRITE_ONLY refuses reads and read maps", need::v1_2,
     with<host_access_refuses, CL_MEM_HOST_WRITE_ONLY>},
    {"flags_host_no_access_errors", "HOST_NO_ACCESS refuses reads, writes and maps", need::v1_2,
     with<host_access_refuses, CL_MEM_HOST_NO_ACCESS>},
    {"flags_queries", "a buffer reports the flags, size and pointer that it was made with", need::nothing,
     queries},
    {"flags_with_properties", "clCreateBufferWithProperties makes the same buffers", need::version(300),
     created_with_properties},
    {"flags_errors", "illegal flags, pointers and sizes are refused with the right error", need::nothing,
     creation_errors},
};

}  // namespace

constexpr Family flags_tests = rows;

}  // namespace clmemtest
