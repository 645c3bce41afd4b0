// Host pointers into memory that is not from the heap: files, the stack, and read-only or untouched pages.
#include "harness/objects/pages.hpp"
#include "suites/common/sizes.hpp"
#include "suites/flight/memory_kinds.hpp"

namespace clmemtest {
namespace {

struct HostMemory {
  const char* name;
  Pages pages;
  // Which pages of the block are of that kind; the others are ordinary. `stack` takes no block at all.
  enum Extent : u8 { all, second_half, both_ends, stack } extent = all;

  bool is_file() const {
    return pages == Pages::read_only_file || pages == Pages::private_file || pages == Pages::shared_file;
  }
  bool writable() const { return pages != Pages::read_only && pages != Pages::read_only_file; }
};
constexpr HostMemory host_memories[] = {
    {"untouched", Pages::untouched},
    {"read_only", Pages::read_only},
    {"read_only_file", Pages::read_only_file},
    {"private_file", Pages::private_file},
    {"shared_file", Pages::shared_file},
    {"two_mappings", Pages::shared_file, HostMemory::second_half},
    {"between_holes", Pages::no_access, HostMemory::both_ends},
    {"stack", Pages::untouched, HostMemory::stack},
};

struct HostPointerUse {
  const char* name;
  enum Call : u8 { write, copy_host_ptr, read, use_host_ptr } call;
  MemoryKind kind = MemoryKind::buffer;
  CopyMethod method = CopyMethod::command;
};
constexpr HostPointerUse uses[] = {
    {"write", HostPointerUse::write},
    {"read", HostPointerUse::read},
    {"use_host_ptr", HostPointerUse::use_host_ptr},
    {"copy_host_ptr", HostPointerUse::copy_host_ptr},
    {"write_rect", HostPointerUse::write, MemoryKind::buffer, CopyMethod::rect},
    {"read_rect", HostPointerUse::read, MemoryKind::buffer, CopyMethod::rect},
    {"write_image", HostPointerUse::write, MemoryKind::image},
    {"read_image", HostPointerUse::read, MemoryKind::image},
    {"to_svm", HostPointerUse::write, MemoryKind::coarse_svm},
    {"from_svm", HostPointerUse::read, MemoryKind::coarse_svm},
};
constexpr u64 small_size = 16 * KiB;

// Unlike create_buffer(), this does not overwrite the source afterwards, which may be read-only.
Mem buffer_copied_from(const Case& c, const Mem& source) {
  const Mem mem = add_object(c, buffer_kind, source.size, copy_host);
  create_memory_object(c, mem, {}, [&](cl_int* error) {
    return create_buffer_in(*c.queue->context, nullptr, copy_host, narrow(mem.size), source.pointer(), error);
  });
  c.verdict.suspect = CallId::clCreateBuffer;
  track_copy(c, mem, source);
  if (c.device.keeps_host_copy) make_resident(c, mem);
  return mem;
}

void use_pointer(const Case& c, const HostPointerUse& use, const Mem& pointer, bool blocks) {
  const Scope scope(c);
  if (use.call == HostPointerUse::copy_host_ptr) return verify(c, buffer_copied_from(c, pointer));
  if (use.call == HostPointerUse::use_host_ptr) {
    const Mem mem = create_buffer(c, pointer.size, use_host, pointer);
    verify(c, mem, Path::copy);
    store(c, mem, Path::copy);
    return verify(c, mem, Path::map);
  }
  const bool rect = use.method == CopyMethod::rect;
  const Mem mem = make_memory(c, use.kind, (rect ? 2 : 1) * pointer.size);
  const bool reads = use.call == HostPointerUse::read;
  enqueue_and_wait(c, blocks, [&](const EnqueueOptions& options) {
    if (!rect) return copy(c, reads ? pointer : mem, reads ? mem : pointer, options);
    // The buffer has gaps between its rows, so a driver that cannot pin the pages has to copy row by row.
    const Vec3 region{pointer.size / 16, 4, 4};
    const Window host_window{pointer, {}, region.x, 4 * region.x};
    const Window buffer_window{mem, {}, 2 * region.x, 8 * region.x};
    copy_rect(c, reads ? host_window : buffer_window, reads ? buffer_window : host_window, region, options);
  });
  verify(c, pointer);
  if (!reads) verify(c, mem, Path::transfer);
}

void on_stack(const Case& c, const HostPointerUse& use) {
  alignas(128) u8 array[small_size];
  const Scope scope(c);
  const Mem pointer = blank_stack_array(c, array);
  for (const bool blocks : {true, false}) use_pointer(c, use, filled(c, pointer), blocks);
}

// In the second pass other pages lie at the same address, which a driver that keeps pages pinned must notice.
void on_pages(const Case& c, const HostPointerUse& use, const HostMemory& memory, u64 size) {
  const u64 page = page_size();
  const u64 count = divide_up(size, page) + 2;
  const Mem block = blank_pages(c, count);
  const Mem pointer =
      block.part(memory.extent == HostMemory::both_ends ? block.size - page - size : page + 48, size);
  for (const bool blocks : {true, false}) {
    replace_pages(c, block, Pages::untouched);
    if (memory.pages != Pages::untouched) store(c, block);
    if (memory.extent == HostMemory::both_ends) {
      for (const u64 end : {u64{0}, block.size - page}) replace_pages(c, block.part(end, page), memory.pages);
    } else if (memory.pages != Pages::untouched) {
      replace_pages(c, block.from(memory.extent == HostMemory::all ? 0 : count / 2 * page), memory.pages);
    }
    use_pointer(c, use, pointer, blocks);
    if (memory.extent == HostMemory::both_ends) continue;
    verify(c, block.part(0, pointer.offset - block.offset));
    verify(c, block.from(pointer.offset - block.offset + size));
  }
  replace_pages(c, block, Pages::untouched);
}

// A driver may be unable to pin the pages of a file for CL_MEM_USE_HOST_PTR, and the specification lets it
// answer that it is out of resources. Smaller sizes are tried then, down to a page. The cases on anonymous
// pages get no such allowance.
void on_file_pages_as_buffer(const Case& c, const HostPointerUse& use, const HostMemory& memory, u64 size) {
  const auto attempt = [&](u64 bytes) { on_pages(c, use, memory, bytes); };
  if (!try_smaller_sizes(c, size, min(size, page_size()), "bytes", attempt))
    c.skip("the driver lacks the resources for CL_MEM_USE_HOST_PTR on the pages of a file");
}

// Drivers typically copy a small transfer through a staging buffer, and pin the pages of a large one.
void host_pointers(Test& test, bool large) {
  for (const HostMemory& memory : host_memories) {
    for (const HostPointerUse& use : Span(uses, large && !test.settings.full ? 3 : count_of(uses))) {
      if ((use.call >= HostPointerUse::read && !memory.writable()) ||
          (large && memory.extent == HostMemory::stack))
        continue;
      run_case(test,
               variation_if(large ? use.call != HostPointerUse::write : use.kind != MemoryKind::buffer,
                            {"%s.%s", memory.name, use.name}),
               [&](const Case& c) {
                 const u64 most = min(min(c.budget.share(4), c.budget.largest_host() / 2),
                                      c.test.settings.full ? 32 * MiB : 2 * MiB);
                 const u64 size = large ? power_of_two_below(most) : small_size;
                 if (memory.extent == HostMemory::stack) return on_stack(c, use);
                 const bool pins_file = use.call == HostPointerUse::use_host_ptr && memory.is_file();
                 (pins_file ? on_file_pages_as_buffer : on_pages)(c, use, memory, size);
               });
    }
  }
}

constexpr Row rows[] = {
    {"flight_host_small", "host pointers into files, the stack, and read-only or untouched pages",
     need::nothing, with<host_pointers, false>},
    {"flight_host_large", "transfers of megabytes to and from files, and read-only or untouched pages",
     need::nothing, with<host_pointers, true>},
};

}  // namespace

extern constexpr Suite flight_host_tests{rows, Rule::any_host_pointer_works};

}  // namespace clmemtest
