// Host pointers of every origin.
#include "harness/objects/pages.hpp"
#include "suites/common/sites.hpp"

namespace clmemtest {
namespace {

struct Origin {
  const char* name;
  Pages pages;
  enum Extent : u8 { all, second_half, both_ends, stack } extent = all;

  bool writable() const { return pages != Pages::read_only && pages != Pages::read_only_file; }
};
constexpr Origin origins[] = {
    {"untouched", Pages::untouched},
    {"read_only", Pages::read_only},
    {"read_only_file", Pages::read_only_file},
    {"private_file", Pages::private_file},
    {"shared_file", Pages::shared_file},
    {"two_mappings", Pages::shared_file, Origin::second_half},
    {"between_holes", Pages::no_access, Origin::both_ends},
    {"stack", Pages::untouched, Origin::stack},
};

struct Use {
  const char* name;
  enum Call : u8 { write, copy_host_ptr, read, use_host_ptr } call;
  Site site = Site::buffer;
  Way way = Way::copy;
};
constexpr Use uses[] = {
    {"write", Use::write},
    {"read", Use::read},
    {"use_host_ptr", Use::use_host_ptr},
    {"copy_host_ptr", Use::copy_host_ptr},
    {"write_rect", Use::write, Site::buffer, Way::rect},
    {"read_rect", Use::read, Site::buffer, Way::rect},
    {"write_image", Use::write, Site::image},
    {"read_image", Use::read, Site::image},
    {"to_svm", Use::write, Site::coarse_svm},
    {"from_svm", Use::read, Site::coarse_svm},
};
constexpr u64 small = 16 * KiB;

// Unlike create_buffer(), it does not overwrite the source afterwards.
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

void exercise(const Case& c, const Use& use, const Mem& pointer, bool blocks) {
  const Scope scope(c);
  if (use.call == Use::copy_host_ptr) return verify(c, buffer_copied_from(c, pointer));
  if (use.call == Use::use_host_ptr) {
    const Mem mem = create_buffer(c, pointer.size, use_host, pointer);
    verify(c, mem, Path::copy);
    store(c, mem, Path::copy);
    return verify(c, mem, Path::map);
  }
  const bool rect = use.way == Way::rect;
  const Mem mem = memory_in(c, use.site, (rect ? 2 : 1) * pointer.size);
  const bool reads = use.call == Use::read;
  complete(c, blocks, [&](const EnqueueOptions& options) {
    if (!rect) return copy(c, reads ? pointer : mem, reads ? mem : pointer, options);
    // A driver that cannot pin the pages goes row by row, as the buffer has gaps between them.
    const Vec3 region{pointer.size / 16, 4, 4};
    const Window tight{pointer, {}, region.x, 4 * region.x};
    const Window padded{mem, {}, 2 * region.x, 8 * region.x};
    copy_rect(c, reads ? tight : padded, reads ? padded : tight, region, options);
  });
  verify(c, pointer);
  if (!reads) verify(c, mem, Path::transfer);
}

void on_stack(const Case& c, const Use& use) {
  alignas(128) u8 array[small];
  const Scope scope(c);
  const Mem pointer = blank_local(c, array);
  for (const bool blocks : {true, false}) exercise(c, use, filled(c, pointer), blocks);
}

// The second time other pages lie at the same address, which a driver that keeps them pinned must notice.
void on_pages(const Case& c, const Use& use, const Origin& origin, u64 size) {
  const u64 page = page_size();
  const u64 count = divide_up(size, page) + 2;
  const Mem block = blank_pages(c, count);
  const Mem pointer =
      block.part(origin.extent == Origin::both_ends ? block.size - page - size : page + 48, size);
  for (const bool blocks : {true, false}) {
    replace_pages(c, block, Pages::untouched);
    if (origin.pages != Pages::untouched) store(c, block);
    if (origin.extent == Origin::both_ends) {
      for (const u64 end : {u64{0}, block.size - page}) replace_pages(c, block.part(end, page), origin.pages);
    } else if (origin.pages != Pages::untouched) {
      replace_pages(c, block.from(origin.extent == Origin::all ? 0 : count / 2 * page), origin.pages);
    }
    exercise(c, use, pointer, blocks);
    if (origin.extent == Origin::both_ends) continue;
    verify(c, block.part(0, pointer.offset - block.offset));
    verify(c, block.from(pointer.offset - block.offset + size));
  }
  replace_pages(c, block, Pages::untouched);
}

// Drivers copy small transfers through memory of their own, and pin the pages of large ones.
void host_pointers(Test& test, bool large) {
  for (const Origin& origin : origins) {
    for (const Use& use : Span(uses, large && !test.settings.full ? 3 : count_of(uses))) {
      if ((use.call >= Use::read && !origin.writable()) || (large && origin.extent == Origin::stack))
        continue;
      run_case(test, {"%s.%s", origin.name, use.name}, [&](const Case& c) {
        const u64 most = min(min(c.budget.share(4), c.budget.largest_host() / 2),
                             c.test.settings.full ? 32 * MiB : 2 * MiB);
        origin.extent == Origin::stack ? on_stack(c, use)
                                       : on_pages(c, use, origin, large ? power_of_two_below(most) : small);
      });
    }
  }
}

constexpr Row rows[] = {
    {"flight_host_small", "host pointers into files, the stack, and read-only or untouched pages",
     need::nothing, with<host_pointers, false>},
    {"flight_host_large", "megabytes from and to files, and read-only or untouched pages", need::nothing,
     with<host_pointers, true>},
};

}  // namespace

extern constexpr Suite flight_host_tests{rows, Rule::any_host_pointer_works};

}  // namespace clmemtest
